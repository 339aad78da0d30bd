"""Computing groups of features, each at a price that does not depend on what came before."""

from collections.abc import Iterable

import numpy as np

from l2o_envs.core.errors import choose, whole_number
from l2o_envs.problems.tsp.instance import TSPInstance
from l2o_envs.scenarios.menu import FeatureGroup
from l2o_envs.scenarios.selection import Measurement
from l2o_envs.scenarios.tsp.features.groups import FUNCTIONS, GROUPS
from l2o_envs.scenarios.tsp.features.survey import Survey

_BY_NAME = {group.name: group for group in GROUPS}


class _Ledger:
    """The groups measured on one instance."""

    def __init__(self, instance: TSPInstance) -> None:
        self.survey = Survey(instance)
        self.measured: dict[str, Measurement] = {}

    def measure(self, group: FeatureGroup) -> Measurement:
        if group.name not in self.measured:
            for name in group.requires:
                self.measure(_BY_NAME[name])
            before = self.survey.ticks
            features = FUNCTIONS[group](self.survey)
            values = np.array([features[name] for name in group.features], float)
            values.flags.writeable = False
            self.measured[group.name] = Measurement(values, float(self.survey.ticks - before))
        return self.measured[group.name]


_latest: _Ledger | None = None


def measure(instance: TSPInstance, group: int) -> Measurement:
    """The features of ``GROUPS[group]``, and their ticks beyond those of the groups required.

    The work on the latest instance is kept for the next call.
    """
    global _latest
    group = whole_number("group", group, 0, len(GROUPS) - 1)
    ledger, _latest = _latest, None  # work that is interrupted must not be built on
    # Equal instances will not do: those with one matrix may show their cities in other places.
    if ledger is None or ledger.survey.instance is not instance:
        ledger = _Ledger(instance)
    measurement, _latest = ledger.measure(GROUPS[group]), ledger
    return measurement


def tsp_features(instance: TSPInstance, groups: Iterable[str] | None = None) -> dict[str, float]:
    """An instance's features by name.

    Parameters
    ----------
    groups
        The names of some of the ``GROUPS``, or of one. By default, all.
    """
    names = _BY_NAME if groups is None else [groups] if isinstance(groups, str) else groups
    ledger, chosen = _Ledger(instance), [choose("feature group", name, _BY_NAME) for name in names]
    return {
        name: value
        for group in chosen
        for name, value in zip(group.features, ledger.measure(group).values.tolist(), strict=True)
    }
