"""Computing groups of features, each at a price that does not depend on what came before."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple, Protocol

import numpy as np

from l2o_envs.core.errors import choose, whole_number
from l2o_envs.core.problem import Instance
from l2o_envs.scenarios.menu import FeatureGroup
from l2o_envs.scenarios.selection import Measurement


class _Survey(Protocol):
    @property
    def ticks(self) -> int: ...


class _Ledger[SurveyT](NamedTuple):
    """The groups measured on one instance."""

    instance: Instance
    survey: SurveyT
    measured: dict[str, Measurement]


class FeatureSet[InstanceT: Instance, SurveyT: _Survey]:
    """A problem's features.

    Parameters
    ----------
    survey
        Begins the work that the groups share on an instance, which counts its ``ticks``.
    functions
        For each group, what reads its features from a survey.
    """

    def __init__(
        self,
        survey: Callable[[InstanceT], SurveyT],
        functions: Mapping[FeatureGroup, Callable[[SurveyT], Mapping[str, float]]],
    ) -> None:
        self.groups = tuple(functions)
        self._survey, self._functions = survey, functions
        self._by_name = {group.name: group for group in functions}
        self._latest: _Ledger[SurveyT] | None = None

    def measure(self, instance: InstanceT, group: int) -> Measurement:
        """The features of ``groups[group]``, and their ticks beyond those of the groups required.

        The work on the latest instance is kept for the next call.
        """
        group = whole_number("group", group, 0, len(self.groups) - 1)
        ledger, self._latest = self._latest, None  # work that is interrupted must not be built on
        # Equal instances will not do: those with one matrix may show their cities in other places.
        if ledger is None or ledger.instance is not instance:
            ledger = _Ledger(instance, self._survey(instance), {})
        measurement, self._latest = self._enter(ledger, self.groups[group]), ledger
        return measurement

    def describe(
        self, instance: InstanceT, groups: Iterable[str] | None = None
    ) -> dict[str, float]:
        """An instance's features by name.

        Parameters
        ----------
        groups
            The names of some of the groups, or of one. By default, all.
        """
        known = self._by_name
        names = known if groups is None else [groups] if isinstance(groups, str) else groups
        chosen = [choose("feature group", name, known) for name in names]
        ledger = _Ledger(instance, self._survey(instance), {})
        features: dict[str, float] = {}
        for group in chosen:
            features |= zip(group.features, self._enter(ledger, group).values.tolist(), strict=True)
        return features

    def covering(self, instance: InstanceT, names: Collection[str] | None) -> dict[str, float]:
        """The features of those groups that have one of the names, or with ``None`` of all."""
        wanted = (x for x in self.groups if names is None or not {*names}.isdisjoint(x.features))
        return self.describe(instance, [group.name for group in wanted])

    def _enter(self, ledger: _Ledger[SurveyT], group: FeatureGroup) -> Measurement:
        _, survey, measured = ledger
        if group.name not in measured:
            for name in group.requires:
                self._enter(ledger, self._by_name[name])
            before = survey.ticks
            features = self._functions[group](survey)
            values = np.array([features[name] for name in group.features], float)
            values.flags.writeable = False
            measured[group.name] = Measurement(values, float(survey.ticks - before))
        return measured[group.name]
