"""How near `l2o harden` comes to each gap of our scenarios' spaces, and how hard the results are.

It also draws the pictures of docs/filling-gaps.md. Name scenarios to run only those.
"""

import io
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from scipy.spatial.distance import pdist

from l2o_envs.scenarios.catalog import RECORDED, load_scenario
from l2o_envs.scenarios.instance_space.sources import load_space
from l2o_envs.scenarios.scenario import PENALTY, Run
from l2o_leaderboards import harden

IMAGES = Path(__file__).parents[1] / "docs/images"
GENERATORS = "diverse", "evolution", "random-mutants"


def work(table, instances):
    """The best solver's PAR10 on each instance, by the scenario's own runs."""
    live = table.origin(table.menu, instances)
    shape = len(instances), len(table.menu.solvers), live.repetitions
    values = [live.run(Run(solver, x, seed)).value for x, solver, seed in np.ndindex(shape)]
    return np.minimum(values, PENALTY * table.menu.cutoff).reshape(shape).mean(2).min(1)


def print_gaps(space, table, reports):
    print(
        "| Gap | Nearest of the space | Nearest start | Results | Nearer than any start | "
        "Nearer than all of the space | Work over the start's | Highest percentile |"
    )
    for number, report in enumerate(reports, 1):
        start = min(pair.before.cost for pair in report.pairs)
        ends = np.sort([pair.after.cost for pair in report.pairs])
        before, after = work(table, [x.start for x in report.pairs]), work(table, report.instances)
        print(
            f"| {space.name} {number} | {report.clearance:.2f} | {start:.2f} | "
            f"{', '.join(map('{:.2f}'.format, ends))} | {(ends < start).sum()} | "
            f"{report.nearer} | "
            f"{np.exp(np.log(after / before).mean()):.2g} | "
            f"{100 * (space.scores.min(axis=1) < after.max()).mean():.0f} |",
            flush=True,
        )


def print_generators(runs):
    """A gap's spread is the mean distance between its results' standardised features."""
    editor = runs["diverse"][0].gauge.editor
    features = np.array(
        [[[*map(editor.features, x.instances)] for x in xs] for xs in runs.values()]
    )
    features /= features.std(axis=(0, 1, 2)).clip(1e-3) * np.sqrt(features.shape[-1])
    for (name, reports), gaps in zip(runs.items(), features, strict=True):
        print(
            f"{name}: mean distance {np.mean([x.cost_before for x in reports]):.2f} -> "
            f"{np.mean([x.cost_after for x in reports]):.2f}, "
            f"spread {np.mean([pdist(x).mean() for x in gaps]):.2f}, "
            f"{np.mean([x.seconds for x in reports]):.1f} s a gap"
        )


def draw_map(space, reports):
    figure = Figure(figsize=(9, 4.8), layout="compressed")
    left, right = figure.subplots(1, 2, sharex=True, sharey=True)
    turns = np.linspace(0, 2 * np.pi, 80)
    for axes, title in (left, f"{space.name}: the gaps"), (right, "Starts and results"):
        axes.scatter(*space.coordinates.T, s=6, color="#b6bcc6", linewidths=0)
        axes.set(title=title, xlabel="x", aspect="equal")
        for x, y, radius in space.gaps:
            axes.plot(x + radius * np.cos(turns), y + radius * np.sin(turns), "k", linewidth=0.6)
    for number, gap in enumerate(space.gaps, 1):
        left.text(gap.x, gap.y, number, ha="center", va="center")
    ways = np.concatenate([report.positions for report in reports])
    right.plot(*ways.T, color="#2563eb", linewidth=0.6)
    right.scatter(*ways[:, 0].T, s=14, facecolors="none", edgecolors="#2563eb", linewidths=0.8)
    right.scatter(*ways[:, 1].T, s=14, color="#dc2626", zorder=3, linewidths=0)
    left.set_ylabel("y")
    save(figure, f"gaps-{space.name}")


def draw_instances(space, report):
    figure = Figure(figsize=(9, 4.9), layout="constrained")
    for column, pair in zip(figure.subplots(2, len(report.pairs)).T, report.pairs, strict=True):
        sides = (pair.start.name, pair.start, pair.before), (pair.file, pair.instance, pair.after)
        for axes, (name, instance, tally) in zip(column, sides, strict=True):
            report.gauge.editor.problem.draw(axes, instance, np.empty(0, int))
            axes.set_title(f"{name}: {tally.cost:.2f} away", fontsize=9)
    save(figure, f"gaps-{space.name}-instances")


def save(figure, name):
    figure.savefig(buffer := io.BytesIO(), dpi=110, bbox_inches="tight")
    few = Image.open(buffer).convert("RGB").quantize(64, Image.Quantize.MAXCOVERAGE)
    few.save(IMAGES / f"{name}.png", optimize=True)


for name in sys.argv[1:] or RECORDED:
    space = load_space(name)
    gaps = range(1, len(space.gaps) + 1)
    runs = {agent: [harden(space, agent, gap=gap) for gap in gaps] for agent in GENERATORS}
    draw_map(space, runs["diverse"])
    if name == "tsp":
        draw_instances(space, runs["diverse"][0])
    print_generators(runs)
    print_gaps(space, load_scenario(name), runs["diverse"])
