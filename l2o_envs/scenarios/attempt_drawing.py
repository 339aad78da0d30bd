"""A picture of an attempt: what was bought and run when, and the features that are known."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from l2o_envs.core.spelling import format_number
from l2o_envs.scenarios.attempt import Attempt
from l2o_envs.scenarios.menu import SLICES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BOUGHT, _IN_VAIN, _FINISHED, _UNUSED = "#2563eb", "#ea580c", "#16a34a", "#e5e7eb"
#: Rows that nothing has happened in make way beyond so many. Names are cut to so many letters.
_ROWS, _LETTERS = 24, 22


class _Bar(NamedTuple):
    """A step on the time line. Its row is a group's, or after those a solver's."""

    row: int
    start: float
    end: float
    colour: str


def draw_attempt(axes: Axes, attempt: Attempt) -> None:
    """It shows nothing that the agent has not been told."""
    axes.set_axis_off()
    axes.text(0.02, 0.97, _shortened(attempt.trial.name, 60), weight="bold", parse_math=False)
    axes.text(0.02, 0.93, _status(attempt), parse_math=False)
    _draw_steps(axes.inset_axes((0.31, 0.32, 0.66, 0.59)), attempt)
    _draw_features(axes.inset_axes((0.07, 0.02, 0.9, 0.16)), attempt)


def _status(attempt: Attempt) -> str:
    cutoff, objective = attempt.menu.cutoff, attempt.objective
    if cutoff is None:
        return "no solver is chosen yet" if objective is None else f"quality {objective:.4g}"
    verdict = "" if objective is None else "solved: " if objective <= cutoff else "not solved: "
    spent, limit = map(format_number, (attempt.spent, cutoff))
    return f"{verdict}spent {spent} of {limit} {attempt.menu.unit}"


def _bars(attempt: Attempt) -> Iterator[_Bar]:
    """In shares of the cutoff. Without one, a bar is as long as its row."""
    again, cutoff = Attempt(attempt.trial), attempt.menu.cutoff
    for action in attempt.actions:
        start, had = again.spent, again.bought.copy()
        again.take(action)
        span = (start / cutoff, again.spent / cutoff) if cutoff else (0.0, 1.0)
        kind, subject, _ = attempt.menu.decisions[action]
        if kind == "buy":
            for group in np.flatnonzero(again.bought > had).tolist():
                yield _Bar(group, *span, _BOUGHT)
        else:
            finished = again.objective is not None and again.objective <= (cutoff or np.inf)
            yield _Bar(len(had) + subject, *span, _FINISHED if finished else _IN_VAIN)


def _draw_steps(axes: Axes, attempt: Attempt) -> None:
    menu, bars = attempt.menu, list(_bars(attempt))
    names = [*(f"buy {group.name}" for group in menu.groups), *(f"run {x}" for x in menu.solvers)]
    used = {bar.row for bar in bars}
    rows = sorted([*used, *sorted({*range(len(names))} - used)][: max(_ROWS, len(used))])
    axes.barh(range(len(rows)), 1, color=_UNUSED)
    for row, start, end, colour in bars:
        axes.barh(rows.index(row), end - start, left=start, color=colour, edgecolor=colour)
    labels = [_shortened(names[row], _LETTERS) for row in rows]
    axes.set_yticks(range(len(rows)), labels, fontsize=9, parse_math=False)
    axes.set(ylim=(len(rows) - 0.5, -0.5), xticks=[], frame_on=False)
    axes.tick_params(left=False, labelsize=9)
    notes = [f"{len(names) - len(rows)} unused rows are left out"] * (len(rows) < len(names))
    if menu.cutoff:
        axes.set_xscale("symlog", linthresh=SLICES[0])
        axes.set_xticks([0, 1e-3, 1e-2, 0.1, 1], ["0", "0.1%", "1%", "10%", "100%"])
        notes.insert(0, "share of the cutoff")
    axes.set_xlim(0, 1)
    axes.set_xlabel("; ".join(notes), fontsize=9)


def _draw_features(axes: Axes, attempt: Attempt) -> None:
    """Each is a bar as the observation has it, and grey while it is unknown."""
    values, known = attempt.features, attempt.known
    edges = np.arange(len(values) + 1)
    low, high = float(values.min(initial=-1)), float(values.max(initial=1))
    axes.stairs(low + (high - low) * (1 - known), edges, baseline=low, fill=True, color=_UNUSED)
    axes.stairs(values, edges, fill=True, color=_BOUGHT)
    axes.set(xlim=(0, max(len(values), 1)), ylim=(low, high), xticks=[])
    axes.tick_params(labelsize=8)
    title = f"{known.sum():,} of {len(known):,} features are known (asinh)"
    axes.set_title(title, fontsize=9, loc="left", pad=3)


def _shortened(name: str, most: int) -> str:
    return name if len(name) <= most else f"{name[: most - 1]}\N{HORIZONTAL ELLIPSIS}"
