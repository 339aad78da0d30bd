"""What to draw of a submission, for each kind of task."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from l2o_envs.core.problem import Problem
from l2o_envs.core.spelling import format_number
from l2o_envs.envs.feasibility_pump import Outcome, Pumping
from l2o_envs.problems.mip.problem import MIP
from l2o_envs.scenarios.attempt import Trial
from l2o_envs.scenarios.hardening.case import Hardening
from l2o_envs.scenarios.table import RunTable
from l2o_envs.scenarios.tuning.catalog import load_target
from l2o_envs.solvers.mip.heuristics import ACTIONS
from l2o_leaderboards.agents import load_agent
from l2o_leaderboards.benchmark import Benchmark
from l2o_leaderboards.submission import Episode, Submission

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Draws into a figure and returns the caption. It loads no more cases than it shows.
Sketch = Callable[["Figure", Benchmark, Submission], str]

_BLUE, _PALE, _GRAY = "#2563eb", "#bfdbfe", "#d1d5db"
#: No more labels than these can be read on a phone.
_ROWS = 20


def sketch_for(benchmark: Benchmark) -> Sketch | None:
    """A problem draws its own solutions. Any other task needs a row in ``SKETCHES``."""
    own = _solution if isinstance(benchmark.problem, Problem) else None
    return SKETCHES.get(benchmark.problem_name, own)


def _solution(figure: Figure, benchmark: Benchmark, submission: Submission) -> str:
    (case,), episode = benchmark.cases(limit=1), submission.episodes[0]
    problem = cast(Problem[Any], benchmark.problem)
    problem.draw(figure.subplots(), case.instance, np.asarray(episode.solution))
    return (
        f"Its solution of the first instance, {case.name}, "
        f"with the objective {format_number(episode.objective)}."
    )


def _hardest(figure: Figure, benchmark: Benchmark, submission: Submission) -> str:
    place, episode = max(enumerate(submission.episodes), key=lambda pair: pair[1].objective)
    case = cast(Hardening, benchmark.cases(limit=place + 1)[place].instance)
    problem = case.gauge.editor.problem
    pair = [case.starts[0], case.instances(episode.solution)[0]]
    answers = load_agent("auto", problem.name).solve(pair)
    figure.set_figheight(3.2)
    panels = zip(figure.subplots(1, 2), ("start", "hardened"), pair, answers, strict=True)
    for axes, title, instance, answer in panels:
        problem.draw(axes, instance, answer.solution)
        axes.set_title(title)
    return (
        f"Its hardest instance, made by {len(episode.solution)} edits in episode "
        f"{episode.instance}, and the start of that episode. Both are solved by auto."
    )


def _solvers_run(figure: Figure, benchmark: Benchmark, submission: Submission) -> str:
    runs = defaultdict[str, Counter[tuple[str, str]]](Counter)
    for case, episode in zip(benchmark.cases(), submission.episodes, strict=True):
        scenario = cast(RunTable, cast(Trial, case.instance).scenario)
        for action in cast(list[int], episode.solution):
            kind, subject, _ = scenario.menu.decisions[action]
            if kind != "buy":
                runs[scenario.name][scenario.menu.solvers[subject], kind] += 1
    name, counts = max(runs.items(), key=lambda pair: len(pair[1]))
    totals = Counter(solver for solver, _ in counts.elements())
    solvers = [solver for solver, _ in totals.most_common(_ROWS)]
    committed, tried = ([counts[x, kind] for x in solvers] for kind in ("commit", "try"))
    figure.set_figheight(1.6 + 0.22 * len(solvers))
    axes = figure.subplots()
    axes.barh(solvers, committed, color=_BLUE, label="to the end")
    axes.barh(solvers, tried, left=committed, color=_PALE, label="for a slice of the time")
    axes.set(xlabel="runs", ylim=(len(solvers) - 0.4, -0.6))
    axes.set_yticks(solvers, [x if len(x) < 25 else f"{x[:23]}…" for x in solvers])
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return f"The solvers that it ran most in the scenario {name}, and how often."


def _configurations(figure: Figure, benchmark: Benchmark, submission: Submission) -> str:
    episode = submission.episodes[0]
    # A case would run the default configuration on every test instance, for its baseline.
    space = load_target(episode.instance.rpartition("#")[0]).space
    members = cast(list[dict[str, Any]], episode.solution)
    columns = [space.default_values, *members]
    points = np.array([space.encode(values) for values in columns])
    moved = np.abs(points - points[0]).sum(axis=0)
    shown = np.sort(np.argsort(-moved, kind="stable")[: min(_ROWS, np.count_nonzero(moved))])
    names = [space.names[k] for k in shown]
    titles = [f"member {k}" for k in range(1, len(columns))] if len(members) > 1 else ["tuned"]
    figure.set_figheight(0.6 + 0.24 * len(names))
    axes = figure.subplots()
    for x, (values, point) in enumerate(zip(columns, points, strict=True)):
        for y, (name, k) in enumerate(zip(names, shown, strict=True)):
            if name in values:
                axes.barh(y, 0.92 * point[k], left=x, color=_PALE if x else _GRAY)
                axes.text(x + 0.03, y, _brief(values[name]), va="center", size=8.5, in_layout=False)
    axes.set_xticks(np.arange(len(columns)) + 0.03, ["default", *titles], ha="left", size=8.5)
    axes.set_yticks(range(len(names)), names, size=8.5)
    axes.set(xlim=(0, len(columns)), ylim=(len(names) - 0.4, -0.6), frame_on=False)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    return (
        f"What it made of episode {episode.instance}: the {len(names)} parameters that moved most. "
        "A bar is a value's place in its range, and a blank is an inactive parameter."
    )


def _brief(value: object) -> str:
    text = f"{value:.3g}" if isinstance(value, float) else str(value)
    return text if len(text) < 12 else f"{text[:10]}…"


def _heuristics(figure: Figure, benchmark: Benchmark, submission: Submission) -> str:
    episode = _typical(submission)
    _decisions(figure, episode, range(len(ACTIONS)), ACTIONS)
    return f"The heuristic that it chose at each node, on the program {episode.instance}."


def _branchings(figure: Figure, benchmark: Benchmark, submission: Submission) -> str:
    episode = _typical(submission)
    counts = Counter(cast(list[int], episode.solution))
    variables = [variable for variable, _ in counts.most_common(_ROWS)]
    _decisions(figure, episode, variables, [f"variable {k}" for k in variables])
    return (
        f"When it branched on each of the {len(variables)} variables that it chose most, of "
        f"{len(counts)}, in its tree of {episode.objective:g} nodes for program {episode.instance}."
    )


def _typical(submission: Submission) -> Episode:
    """The episode with the median number of decisions."""
    return sorted(submission.episodes, key=lambda x: len(x.solution))[submission.instances // 2]


def _decisions(
    figure: Figure, episode: Episode, actions: Sequence[int], labels: Sequence[str]
) -> None:
    figure.set_figheight(1.2 + 0.2 * len(actions))
    axes, taken = figure.subplots(), np.asarray(episode.solution)
    for y, action in enumerate(actions):
        axes.axhline(y, color=_GRAY, linewidth=0.5)
        steps = np.flatnonzero(taken == action) + 1
        axes.plot(steps, np.full(len(steps), y), "o", color=_BLUE, markersize=4)
    axes.set_yticks(range(len(actions)), labels)
    axes.set(xlabel="decision", xlim=(0, len(taken) + 1), ylim=(len(actions) - 0.4, -0.6))
    axes.locator_params("x", integer=True)


def _point(figure: Figure, benchmark: Benchmark, submission: Submission) -> str:
    outcomes = [Outcome.model_validate(episode.solution[0]) for episode in submission.episodes]
    place = next((k for k, outcome in enumerate(outcomes) if outcome.columns is not None), 0)
    case, outcome = benchmark.cases(limit=place + 1)[place], outcomes[place]
    program = cast(Pumping, case.instance).program
    point = np.zeros(program.n)
    point[outcome.columns or []] = outcome.values
    MIP.draw(figure.subplots(), program, point)
    found = "no point" if outcome.columns is None else "this feasible point"
    return (
        f"The matrix of the program {case.name}, on which it found {found} "
        f"in {outcome.projections} projections."
    )


SKETCHES: dict[str, Sketch] = {
    "selection": _solvers_run,
    "configuration": _configurations,
    "portfolio": _configurations,
    "generation": _hardest,
    "heuristic": _heuristics,
    "branching": _branchings,
    "pump": _point,
}
