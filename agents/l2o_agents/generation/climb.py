"""Hill climbing on TSP instances, with the choice of each edit left open.

Whoever chooses sees a ``picture`` of the kept instance, whose size does not depend on the number
of cities, and answers with three numbers: a mutator and its force, a cell, and a shape.
"""

from collections.abc import Generator

import numpy as np
from scipy.spatial import KDTree

from l2o_baselines.generators.generator import stroke_at
from l2o_envs.core.arrays import Array, Floats, Observation
from l2o_envs.core.edit import Edit
from l2o_envs.scenarios.editing.tsp import EDITOR
from l2o_envs.scenarios.hardening.actions import Brief, Probe

MUTATORS = tuple(EDITOR.mutators)
#: The intervals into which a stroke's force, each axis of its place, and its shape are cut.
FORCES, SIDE, SHAPES = 6, 8, 8
CHOICES = len(MUTATORS) * FORCES, SIDE * SIDE, SHAPES
#: A picture has this many numbers on the whole instance, and then this many for each cell.
FACTS, CHANNELS = 2 + len(EDITOR.feature_names), 2
PICTURE = FACTS + CHANNELS * SIDE * SIDE
#: Levels of hardness run from 0 to about this.
LEVEL_SCALE = 3.0


def picture(observation: Observation) -> Array:
    """The level, the steps left and the features; and each cell's density and spacing."""
    view = observation["view"]
    points = view[view[:, 0] >= 0]
    cells = np.minimum(points * SIDE, SIDE - 1).astype(int) @ [SIDE, 1]
    counts = np.bincount(cells, minlength=SIDE * SIDE)
    nearest = np.minimum(KDTree(points).query(points, [2])[0], 1).ravel() * np.sqrt(len(points))
    parts = (
        observation["kept_level"] / LEVEL_SCALE,
        observation["remaining"],
        observation["kept_features"],
        np.log1p(counts * len(counts) / len(points)),
        np.log1p(np.bincount(cells, nearest, len(counts)) / np.maximum(counts, 1)),
    )
    return np.concatenate(parts, dtype=np.float32)


def edit_of(choice: Array, rng: np.random.Generator) -> Edit:
    """An edit from within the chosen intervals. Uniform choices give those of ``random_edit``."""
    move, cell, shape = choice.tolist()
    mutator, force = divmod(move, FORCES)
    numbers = ([*divmod(cell, SIDE), force, shape] + rng.random(4)) / [SIDE, SIDE, FORCES, SHAPES]
    return Edit(MUTATORS[mutator], stroke_at(*numbers.tolist()))


def attempt(
    brief: Brief, observation: Observation, edit: Edit
) -> Generator[Floats, Observation, Observation]:
    """Edit the kept instance, and keep the mutant if it still leads after three measurements.

    It yields actions, is sent their observations, and returns the last of those.
    """
    bar = observation["kept_level"].item()
    observation = yield brief.encode([Probe(None, edit, False)])[0]
    for keep in False, None:
        if (mutant := brief.result(observation)).level < bar:
            break
        observation = yield brief.encode([Probe(mutant.instance, None, keep)])[0]
    return observation
