"""Recording a live scenario as a table that comes with the package."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import ArrayLike

from l2o_envs.core.arrays import Array
from l2o_envs.core.files import write_atomically, write_lines
from l2o_envs.core.parallel import Workers
from l2o_envs.scenarios.menu import Menu
from l2o_envs.scenarios.selection import LiveScenario
from l2o_envs.scenarios.table import RunTable

FOLDS = 4


@dataclass(frozen=True)
class Recording:
    """A scenario's instances, how its runs are made, and where they are kept.

    Attributes
    ----------
    names
        Those of the instances, fold after fold.
    record_runs
        Gives an instance's ``ticks`` by solver and repetition, infinite for a timeout, and whatever
        else is to be stored with them.
    """

    live: type[LiveScenario]
    menu: Menu
    names: Sequence[str]
    record_runs: Callable[[Any], Mapping[str, ArrayLike]]
    stored: Path

    @cached_property
    def table(self) -> RunTable:
        """What is stored."""
        arrays, count = safetensors.numpy.load_file(self.stored), len(self.names)
        return RunTable(
            self.live.problem.name,
            self.menu,
            self.names,
            np.where(arrays["ticks"] < 0, np.inf, arrays["ticks"]),
            arrays["features"].astype(float),
            arrays["feature_ticks"].astype(float),
            np.zeros((count, len(self.menu.groups)), bool),
            1 + np.arange(count) * FOLDS // count,
            self.live,
        )

    def record(self, journal: Path, jobs: int = 1, watch: Callable[[int], object] = print) -> None:
        """Make all runs and features again, and replace the stored ones.

        Each instance's runs are a line of the journal, from which a stopped recording goes on.
        """
        lines = journal.read_text().split("\n")[:-1] if journal.exists() else []
        pending = map(self.live.recorded_instance, self.names[len(lines) :])
        for runs in Workers(jobs).map(self.record_runs, pending):
            lines.append(json.dumps(runs, default=np.ndarray.tolist))
            write_lines(journal, lines)
            watch(len(lines))
        write_atomically(self.stored, safetensors.numpy.save(self._runs(lines) | self._features()))

    @staticmethod
    def _runs(journal: list[str]) -> dict[str, Array]:
        rows = list(map(json.loads, journal))
        arrays = {key: np.array([row[key] for row in rows]) for key in rows[0]}
        return arrays | {"ticks": np.nan_to_num(arrays["ticks"], posinf=-1).astype(np.int32)}

    def _features(self) -> dict[str, Array]:
        values, costs = [], []
        for name in self.names:
            live = self.live(self.menu, [self.live.recorded_instance(name)])
            groups = [live.measure(0, group) for group in range(len(self.menu.groups))]
            values.append(np.concatenate([group.values for group in groups]))
            costs.append([group.cost for group in groups])
        return {"features": np.array(values, "f4"), "feature_ticks": np.array(costs, np.int32)}
