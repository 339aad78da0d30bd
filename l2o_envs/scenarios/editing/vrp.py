"""Editing vehicle routing instances. They keep their units, and lose any limit on their fleet."""

from functools import partial

import numpy as np

from l2o_envs.core.arrays import Floats
from l2o_envs.problems.vrp.instance import VRPInstance
from l2o_envs.problems.vrp.mutators import MUTATORS, mutate
from l2o_envs.problems.vrp.problem import VRP
from l2o_envs.scenarios.editing.editor import Editor, Reference
from l2o_envs.scenarios.vrp.features import FEATURES, vrp_features, window_shares
from l2o_envs.scenarios.vrp.reference import QUICK, THOROUGH, best_known, run_ticks


def reference(instance: VRPInstance, thorough: bool, ticks: float | None = None) -> Reference:
    """The best cost, by a search that is some times as long as a run of so many ticks."""
    work = (THOROUGH if thorough else QUICK) * (ticks or run_ticks(instance.n))
    return Reference(best_known(instance, work), work)


def _view(instance: VRPInstance) -> Floats:
    """Each customer's place, its demand and pickup as shares of a vehicle, and its window."""
    loads = np.column_stack([instance.demands, instance.pickups])[1:] / instance.capacity
    return np.hstack([instance.sites.points[1:], loads.clip(0, 1), window_shares(instance)])


EDITOR = Editor(
    problem=VRP,
    mutators={name: partial(mutate, mutator) for name, mutator in MUTATORS.items()},
    size=50,
    adopt=partial(VRPInstance.replace, vehicles=None),
    feature_names=FEATURES,
    describe=lambda instance, names: vrp_features(instance),
    view=_view,
    reference=reference,
    cutoff=lambda n: THOROUGH * run_ticks(n),
    family="uchoa",  # whole numbers and EUC_2D, which every solver reads
)
