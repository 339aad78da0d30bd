"""What a tuning run found, and where its budget went."""

import json
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from l2o_agents.selection.selector import Selector
from l2o_envs.core.files import write_atomically
from l2o_envs.core.parallel import Workers
from l2o_envs.core.pictures import save_picture
from l2o_envs.scenarios.tuning.log import Log
from l2o_envs.scenarios.tuning.space import Values
from l2o_envs.scenarios.tuning.target import FAILED, Target
from l2o_leaderboards.statistics import ratio_interval
from l2o_leaderboards.tuning.importance import Change, changes
from l2o_leaderboards.tuning.members import Member, members_of, selected_cost

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RESULT, RESULTS, PLOT = "result.json", "results.jsonl", "tuning.png"


class Sitting(NamedTuple):
    """Who tuned, and how it went. ``start`` is on the monotonic clock."""

    agent: str
    settings: dict[str, Any]
    seed: int
    resumed_runs: int
    interrupted: bool
    start: float


@dataclass(frozen=True)
class Report:
    """The default and the tuned configuration on the test instances, with fresh seeds.

    Attributes
    ----------
    default_cost, tuned_cost
        PAR10, or the mean quality. A test run without a result counts as 1e30 of quality lost.
    gain, gain_interval
        For a runtime the default's cost over the tuned one, and for a quality the mean
        improvement, with a 95% bootstrap interval over the test instances.
    default_unfinished, tuned_unfinished
        Of the ``test_runs`` of each, those that failed or reached the cutoff.
    configurations
        The incumbent: one configuration for each slot.
    changes
        The parameters that differ from the default, those that mattered most first. A portfolio
        has ``members`` instead.
    selected_cost
        Where there is a selector, the cost of running only the member that it chooses.
    edits, edit_work
        How many training instances the builder has made, and the work that this took.
    spending
        The shares of the work spent on each kind of run.
    failures
        The first report of each kind of failure, and how many runs ended that way.
    reduction
        Where a study has shrunk the space: its ``summary`` and its ``groups`` of tied parameters.
    resumed_runs
        How many runs the history held at the start.
    """

    target: str
    agent: str
    settings: dict[str, Any]
    seed: int
    unit: str
    default_cost: float
    tuned_cost: float
    gain: float
    gain_interval: tuple[float, float]
    test_runs: int
    default_unfinished: int
    tuned_unfinished: int
    configurations: list[Values]
    changes: list[Change]
    members: list[Member]
    selected_cost: float | None
    edits: int
    edit_work: float
    budget: float
    spent: float
    runs: int
    tried: int
    spending: dict[str, float]
    failures: dict[str, int]
    reduction: dict[str, Any] | None
    resumed_runs: int
    interrupted: bool
    seconds: float
    log: Log
    maximize: bool

    def figures(self) -> dict[str, Any]:
        """All but the log."""
        figures = {key: value for key, value in vars(self).items() if key != "log"}
        lists = "changes", "members"
        return figures | {key: [row._asdict() for row in figures[key]] for key in lists}

    def draw(self, axes: Axes) -> None:
        """The runs and the incumbent over the budget."""
        self.log.draw(axes, -1 if self.maximize else 1)
        axes.set_ylabel(self.unit if self.log.brief.cutoff else "quality", parse_math=False)

    def save(self, folder: Path) -> None:
        """Write the figures and the plot. The figures of earlier sittings are kept too."""
        with (folder / RESULTS).open("a") as earlier:
            print(json.dumps(self.figures()), file=earlier)
        write_atomically(folder / RESULT, f"{json.dumps(self.figures(), indent=2)}\n".encode())
        costs = f"default {self.default_cost:.4g}, tuned {self.tuned_cost:.4g}"
        save_picture(folder / PLOT, self.draw, f"{self.target}\non the test runs: {costs}")


def report_on(
    target: Target, sitting: Sitting, log: Log, workers: Workers, selector: Selector | None = None
) -> Report:
    """Run the test instances, and sum an episode up."""
    default = target.test_costs([target.space.default_values], workers)
    tuned = target.test_costs(log.incumbents, workers)
    # A lone test instance leaves only its seeds to draw from.
    rows = len(target.test) if len(target.test) > 1 else len(default)
    before, after = (costs.reshape(rows, -1).mean(axis=1) for costs in (default, tuned))
    above, below = (before, after) if target.cutoff else (before - after, np.ones(rows))
    below = np.maximum(below, np.finfo(float).eps * (target.cutoff or 0))
    sign, worst = -1 if target.maximize else 1, target.cutoff or FAILED / 2
    return Report(
        target=target.name,
        agent=sitting.agent,
        settings=sitting.settings,
        seed=sitting.seed,
        unit=target.unit if target.cutoff else "runs",
        default_cost=sign * float(default.mean()),
        tuned_cost=sign * float(tuned.mean()),
        gain=float(above.sum() / below.sum()),
        gain_interval=ratio_interval(above, below),
        test_runs=len(default),
        default_unfinished=int((default > worst).sum()),
        tuned_unfinished=int((tuned > worst).sum()),
        configurations=log.incumbents,
        changes=changes(log) if log.brief.slots == 1 else [],
        members=members_of(target, log.incumbents, workers),
        selected_cost=selected_cost(target, log.incumbents, selector, workers),
        edits=log.edits,
        edit_work=log.edit_work,
        budget=log.brief.budget,
        spent=log.spent,
        runs=len(log.entries),
        tried=len({tuple(entry.values.items()) for entry in log.entries}),
        spending=_spending(log),
        failures=_failures(target, log),
        reduction=target.reduction.figures() if target.reduction else None,
        resumed_runs=sitting.resumed_runs,
        interrupted=sitting.interrupted,
        seconds=time.monotonic() - sitting.start,
        log=log,
        maximize=target.maximize,
    )


def _spending(log: Log) -> dict[str, float]:
    earlier = {tuple(values.items()) for _, _, values in log.promotions}
    work = {"new instances": log.edit_work / log.spent} if log.edits else {}
    for entry in log.entries:
        if entry.failed:
            kind = "failed runs"
        elif entry.values in log.incumbents:
            kind = "the final incumbent"
        elif tuple(entry.values.items()) in earlier:
            kind = "earlier incumbents"
        elif entry.censored:
            kind = "capped runs" if entry.capped else "timeouts"
        else:
            kind = "other finished runs"
        work[kind] = work.get(kind, 0) + entry.work / log.spent
    return dict(sorted(work.items(), key=lambda item: -item[1]))


def _failures(target: Target, log: Log) -> dict[str, int]:
    """Failures are of one kind if their first lines are the same. Those of test runs come first."""
    reports = [entry.outcome.failure for entry in log.entries if not entry.capped]
    default = [target.space.default_values]
    judged = [default] if log.incumbents == default else [default, log.incumbents]
    failures = (outcome.failure for each in judged for outcome in target.test_outcomes(each))
    reports[:0] = [f"In the test, {failure}" for failure in failures if failure]
    kinds = Counter(report.partition("\n")[0] for report in reports if report)
    first = {report.partition("\n")[0]: report for report in reversed(reports)}
    return {first[kind]: count for kind, count in kinds.items()}
