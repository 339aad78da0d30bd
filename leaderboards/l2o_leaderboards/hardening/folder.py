"""The folder that a hardening run fills.

A user's target takes every file of a folder for an instance. So all else lies in subfolders.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
lazy from matplotlib.figure import Figure
lazy from matplotlib.patches import Rectangle

from l2o_envs.core.errors import InputError
from l2o_envs.core.files import check_writable, write_atomically
from l2o_envs.core.locks import exclusively
from l2o_envs.core.parallel import Workers
from l2o_envs.core.problem import OPTIMA
from l2o_envs.scenarios.editing.editor import Editor
from l2o_leaderboards.hardening.report import Report

STARTS, RESULT, PICTURE = "starts", "report/result.json", "report/before-after.png"
#: The picture shows the first pairs, so many in a row.
_SHOWN, _ABREAST = 12, 6
_FRAME: dict[str, Any] = {"facecolor": "#f3f4f6", "zorder": 0}


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Make sure that a folder can be written, is empty, and is filled by no other process."""
    check_writable(folder / ".lock")
    _check_empty(folder)
    with exclusively(folder / ".lock", f"{folder}: another process is writing there"):
        _check_empty(folder)
        yield


def file_names(stem: str, editor: Editor[Any], count: int) -> list[str]:
    """Names that sort in the order of the starts."""
    return [
        f"{stem}-{place:0{len(str(count))}}{editor.problem.suffix}" for place in range(1, count + 1)
    ]


def write_instances(
    folder: Path,
    editor: Editor[Any],
    names: Sequence[str],
    starts: Sequence[Any],
    new: Sequence[Any],
) -> None:
    """Write the new instances, and in a subfolder their starts."""
    for name, start, instance in zip(names, starts, new, strict=True):
        editor.problem.write(folder / name, instance)
        editor.problem.write(folder / STARTS / _start_of(name), start)


def write_report(folder: Path, report: Report[Any], workers: Workers) -> None:
    """Write the figures and the pictures, and the references if they were searched for."""
    figures = json.dumps(report.figures(), indent=2, default=repr)
    write_atomically(folder / RESULT, f"{figures}\n".encode())
    _draw(folder / PICTURE, report)
    for name, draw in report.charts.items():
        draw((figure := Figure(figsize=(6, 6), layout="constrained")).subplots())
        figure.savefig((folder / PICTURE).with_stem(name), dpi=110)
    if report.has_references:
        write, pairs = partial(_write_optima, report.gauge.editor, workers), report.pairs
        write(folder, {pair.file: pair.instance for pair in pairs})
        write(folder / STARTS, {_start_of(pair.file): pair.start for pair in pairs})


def _check_empty(folder: Path) -> None:
    if found := min(folder.glob("[!.]*"), default=None):
        raise InputError(f"{folder}: it holds {found.name} already; choose a new or empty folder")


def _start_of(name: str) -> str:
    return f"start-{name.partition('-')[2]}"


def _write_optima(editor: Any, workers: Workers, folder: Path, instances: dict[str, Any]) -> None:
    found = list(workers.map(partial(_optimum, editor), instances.values()))
    title = "optimum" if all(best.proven for best in found) else "best known"
    rows = (f"{name},{x.objective:.17g}\n" for name, x in zip(instances, found, strict=True))
    write_atomically(folder / OPTIMA, "".join([f"name,{title}\n", *rows]).encode())


def _optimum(editor: Any, instance: Any) -> Any:
    return editor.reference(instance, True)


def _draw(path: Path, report: Report[Any]) -> None:
    """Each start above its new instance, to the same scale."""
    pairs, gauge = report.pairs[:_SHOWN], report.gauge
    columns = min(len(pairs), _ABREAST)
    bands = -(-len(pairs) // columns)
    figure = Figure(figsize=(max(2.9 * columns, 5), 6.4 * bands), layout="constrained")
    grid = figure.add_gridspec(2 * bands, columns)
    for place, pair in enumerate(pairs):
        band, column = divmod(place, columns)
        upper, lower = (figure.add_subplot(grid[2 * band + row, column]) for row in (0, 1))
        for axes, name, instance, tally in (
            (upper, _start_of(pair.file), pair.start, pair.before),
            (lower, pair.file, pair.instance, pair.after),
        ):
            gauge.editor.problem.draw(axes, instance, np.empty(0, int))
            cost = f"{tally.cost:.3g} {gauge.unit}"
            axes.set_title(f"{name}: {cost}", fontsize=10, parse_math=False)
        limits = np.array([upper.axis(), lower.axis()])
        for axes in upper, lower:
            axes.set(xlim=(low := limits.min(), high := limits.max()), ylim=(low, high))
            axes.add_patch(Rectangle((0, 0), 1, 1, transform=axes.transAxes, **_FRAME))
    figure.suptitle(report.title, parse_math=False)
    figure.savefig(path, dpi=110)
