"""Drawing a graph with a cover or a cut."""

from typing import TYPE_CHECKING, Any

import numpy as np
lazy from scipy.sparse import csgraph, csr_array

from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.problems.graph.instance import GraphInstance

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: Up to this size the layout takes all distances. Larger graphs take those to a few pivots.
_SMALL, _PIVOTS = 300, 12
#: More vertices or edges than this would only blacken the picture, so an even sample is drawn.
_MOST_DRAWN = 30_000
_CHOSEN, _OTHER, _FAINT = "tab:orange", "tab:blue", "0.75"


def draw_cover(axes: Axes, graph: GraphInstance, cover: Ints) -> None:
    """Mark the vertices of a cover, and the edges that it still leaves bare."""
    chosen = np.isin(np.arange(graph.n), cover)
    _draw(axes, graph, chosen, ~chosen[graph.edges].any(axis=1), "tab:red")


def draw_cut(axes: Axes, graph: GraphInstance, side: Ints) -> None:
    """Colour the two sides, and mark the edges between them."""
    chosen = np.isin(np.arange(graph.n), side)
    _draw(axes, graph, chosen, chosen[graph.edges].sum(axis=1) == 1, "tab:green")


def _draw(axes: Axes, graph: GraphInstance, chosen: Array, marked: Array, color: str) -> None:
    places, width = layout(graph), float(np.clip(15 / np.sqrt(graph.m + 1), 0.1, 1.2))
    edges, vertices = (slice(None, None, 1 + size // _MOST_DRAWN) for size in (graph.m, graph.n))
    for among, shade in (~marked, _FAINT), (marked, color):
        lines = places[graph.edges[edges][among[edges]]]
        path = np.pad(lines, [(0, 0), (0, 1), (0, 0)], constant_values=np.nan).reshape(-1, 2)
        axes.plot(*path.T, color=shade, linewidth=width, zorder=1)
    colors, area = np.where(chosen[vertices], _CHOSEN, _OTHER), np.clip(4000 / graph.n, 1, 120)
    axes.scatter(places[vertices, 0], places[vertices, 1], s=area, c=colors, linewidths=0, zorder=2)
    if graph.labels and graph.n <= 50:
        for label, (x, y) in zip(graph.labels, places, strict=True):
            axes.text(x, y, label[:20], fontsize=7, ha="center", va="center", parse_math=False)
    axes.set_aspect("equal")
    axes.set_axis_off()


def layout(graph: GraphInstance) -> Floats:
    """Places whose distances follow the graph's: pivot scaling (Brandes and Pich, 2007)."""
    n, rows, rng = graph.n, graph.adjacency, np.random.default_rng(0)
    matrix: Any = csr_array(
        (np.ones(2 * graph.m), rows.neighbors.copy(), rows.starts.copy()), (n, n)
    )
    pivots = np.arange(n) if n <= _SMALL else rng.choice(n, _PIVOTS, replace=False)
    hops = csgraph.dijkstra(matrix, indices=pivots, unweighted=True).T
    hops = np.minimum(hops, hops[np.isfinite(hops)].max() + 1)
    centred = hops**2 - (hops**2).mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    places: Floats = centred @ np.linalg.eigh(centred.T @ centred)[1][:, [-1, -min(n, 2)]]
    places = places / (places.std() or 1) + rng.normal(0, 0.01, (n, 2))  # twins would coincide
    return _relaxed(places, hops) if n <= _SMALL else places


def _relaxed(places: Floats, hops: Floats) -> Floats:
    """Some rounds of stress majorization, which spread the vertices out."""
    for _ in range(30):
        gaps = places[:, None] - places
        pull = hops / np.maximum(np.hypot(gaps[..., 0], gaps[..., 1]), 1e-9)
        places = np.einsum("ij,ijk->ik", pull, gaps) / len(places)
    return places
