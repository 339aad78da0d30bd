"""Editing TSP instances. Their cities lie on a grid, as in a TSPLIB file of type ``EUC_2D``."""

from functools import lru_cache, partial

import numpy as np

from l2o_envs.core.arrays import Floats
from l2o_envs.core.edit import Stroke
from l2o_envs.core.errors import InputError
from l2o_envs.core.random import stream, uniform
from l2o_envs.problems.tsp import mutators
from l2o_envs.problems.tsp.instance import TSPInstance
from l2o_envs.problems.tsp.problem import TSP
from l2o_envs.scenarios.editing.editor import Editor, Reference
from l2o_envs.scenarios.tsp.features import FEATURES
from l2o_envs.scenarios.tsp.targets import best_known, cutoff_for, reference_ticks

SIDE = mutators.STEPS
#: Multiples of the usual search for the best tour: while evolving, and for a score.
_QUICK, _THOROUGH = 0.25, 8.0


def _mutate(
    mutator: mutators.Mutator, instance: TSPInstance, stroke: Stroke, seed: int
) -> TSPInstance:
    points, rng = _view(instance).copy(), stream(seed)
    mutators.move(mutator, points, rng, stroke)
    # Two cities in one place would be a smaller instance in disguise.
    firsts = np.unique(points[:, 0] + 1j * points[:, 1], return_index=True)[1]
    for twin in np.setdiff1d(np.arange(len(points)), firsts, assume_unique=True):
        points[twin] = uniform(rng), uniform(rng)
    return _on_grid(points)


def _adopt(instance: TSPInstance) -> TSPInstance:
    if instance.matrix is not None:
        raise InputError(f"{instance.name or 'it'} is a matrix, and mutators move coordinates")
    return _on_grid(_view(instance), instance.name)


def _on_grid(points: Floats, name: str = "") -> TSPInstance:
    return TSPInstance(np.rint(points * SIDE), metric="EUC_2D", name=name)


def _view(instance: TSPInstance) -> Floats:
    """One of ours keeps its place in the square. Any other is made to fill it."""
    places = instance.coordinates
    ours = instance.metric == "EUC_2D" and places.min() >= 0 and SIDE / 10 < places.max() <= SIDE
    return places / SIDE if ours else instance.points


@lru_cache(maxsize=256)
def reference(instance: TSPInstance, thorough: bool) -> Reference:
    """The best tour's length. An opponent and its rival share the search for it."""
    effort = _THOROUGH if thorough else _QUICK
    return Reference(best_known(instance, effort), effort * reference_ticks(instance.n))


EDITOR = Editor(
    problem=TSP,
    mutators={mutator.__name__: partial(_mutate, mutator) for mutator in mutators.FULL_STRENGTH},
    size=50,
    adopt=_adopt,
    feature_names=(
        *("elongation", "coarse_cells_empty", "distance_variation", "hull_share"),
        *("nearest_spacing", "nearest_variation", "nearest_cosine", "neighbor_ties"),
        *("knn5_weak_largest", "tree_edge_variation", "tree_leaves", "tree_widest_split"),
    ),
    describe=FEATURES.covering,
    view=_view,
    reference=reference,
    cutoff=cutoff_for,
)
