"""Portfolios with a member for each group of instances."""

import math
import warnings
from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.cluster.vq import kmeans2

from l2o_baselines.configurators.smac.history import score
from l2o_baselines.portfolios.builder import Builder
from l2o_baselines.portfolios.configuring import Assignment, configure
from l2o_baselines.portfolios.workbench import Heat, Workbench
from l2o_baselines.search import Search, together
from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.errors import InputError
from l2o_envs.core.forest.censored import grow_censored_forest
from l2o_envs.solvers.parameters import numeric

_RESTARTS, _TREES = 10, 32


class Grouping(Builder):
    """Tunes each member on its own group, all side by side."""

    def tune_groups(self, bench: Workbench, groups: Ints, work: float) -> Search[None]:
        """Go on from the members that there are. A member without instances takes all."""
        jobs = []
        for slot, member in enumerate(bench.members):
            own = np.flatnonzero(groups == slot) if slot in groups else np.arange(len(groups))
            share, announce = work / len(bench.members), partial(bench.seat, first=slot)
            jobs.append(
                Assignment([member], own.tolist(), bench.brief.features[own], share, (), announce)
            )
        yield from together(configure(bench, self.tuner, job) for job in jobs)


class Clustering(Grouping):
    """The groups are k-means clusters of the features, as in ISAC (Kadioglu et al., 2010)."""

    def build(self, bench: Workbench) -> Search[None]:
        features, slots = scaled_features(bench), bench.brief.slots
        if not features.shape[1]:
            raise InputError("clustering needs features that tell the instances apart; try pcit")
        count = min(slots, len(np.unique(features, axis=0)))
        with warnings.catch_warnings(action="ignore"):  # of an empty cluster
            fits = [kmeans2(features, count, minit="++", seed=bench.rng) for _ in range(_RESTARTS)]
        errors = [np.square(features - centres[groups]).sum().round(6) for centres, groups in fits]
        yield from bench.seat([bench.space.default] * slots)
        yield from self.tune_groups(bench, fits[int(np.argmin(errors))][1], bench.remaining)


class Pcit(Grouping):
    """Instances move to the member that suits them (Liu, Tang and Yao, 2019).

    The groups start at random. Between phases, a forest over all runs so far says where each
    instance that is at least as costly as the median would do better. Without features, every
    member is run on those instances instead.
    """

    phases: int = numeric(3, 1, 20, "Rounds of tuning. The last has half the budget.", log=True)
    slack: float = numeric(0.2, 0.0, 1.0, "By what share a group may differ from an even one.")

    def build(self, bench: Workbench) -> Search[None]:
        slots = bench.brief.slots
        groups = bench.rng.permutation(len(bench.instances)) % slots
        yield from bench.seat([bench.space.default] * slots)
        for phase in range(1, self.phases):
            early = bench.brief.budget / 2 * phase / (self.phases - 1)
            yield from self.tune_groups(bench, groups, early - bench.spent)
            yield from self._transfer(bench, groups)
        yield from self.tune_groups(bench, groups, bench.remaining)

    def _transfer(self, bench: Workbench, groups: Ints) -> Search[None]:
        members = bench.members
        try:
            features = scaled_features(bench)
        except InputError:  # a user's solver may read files that our reader refuses
            features = np.empty((len(groups), 0))
        own = yield from bench.race([Heat([members[g]], i, 0) for i, g in enumerate(groups)])
        costs = np.array([result.cost for result in own])
        movers = np.flatnonzero(costs >= np.median(costs))
        if features.shape[1]:
            expected = _predicted(bench, features, movers)
        else:
            heats = [Heat([member], int(i), 0, par=costs[i]) for i in movers for member in members]
            results = yield from bench.race(heats)
            expected = np.reshape([result.cost for result in results], (len(movers), -1))
        even = len(groups) / len(members)
        sizes = max(math.floor((1 - self.slack) * even), 1), math.ceil((1 + self.slack) * even)
        order = bench.rng.permutation(len(movers))
        transfer(groups, movers[order].tolist(), expected[order], sizes)


def transfer(groups: Ints, movers: Sequence[int], costs: Floats, sizes: tuple[int, int]) -> None:
    """Move instances to their cheapest groups, as far as all stay between two sizes."""
    counts, moved = np.bincount(groups, minlength=costs.shape[1]), True
    while moved:  # a move may make room for one that was refused
        moved = False
        for instance, row in zip(movers, costs, strict=True):
            here, best = groups[instance], np.where(counts < sizes[1], row, np.inf).argmin()
            if counts[here] > sizes[0] and counts[best] < sizes[1] and row[best] < row[here]:
                counts[[here, best]] += -1, 1
                groups[instance], moved = best, True


def scaled_features(bench: Workbench) -> Floats:
    """The target's features that vary, or without any its problem's, each from -1 to 1."""
    features = bench.brief.features if bench.brief.features.shape[1] else bench.brief.traits
    known = np.ma.masked_invalid(features)
    spans = known.ptp(axis=0).filled(0) if features.size else np.zeros(0)
    varied = known[:, spans > 0]
    if not varied.size:
        return np.empty((len(features), 0))
    return np.asarray((2 * (varied - varied.min(axis=0)) / spans[spans > 0] - 1).filled(0))


def _predicted(bench: Workbench, features: Floats, instances: Ints) -> Floats:
    """Each member's score on each of some instances, by a forest over all runs."""
    rows, places, costs, capped = bench.columns()
    design = bench.space.design([np.frombuffer(key) for key in bench.results])
    forest, _ = grow_censored_forest(
        np.hstack([design[rows], features[places]], dtype=np.float32),
        score(bench.brief, costs).astype(np.float32),
        capped,
        rounds=1,
        trees=_TREES,
        max_features=0.5,
        min_leaf=2,
        seed=int(bench.rng.integers(2**31)),
    )
    members = np.tile(bench.space.design(bench.members), (len(instances), 1))
    asked = np.hstack([members, features[instances].repeat(len(bench.members), axis=0)])
    return np.asarray(forest.predict(asked.astype(np.float32)).reshape(len(instances), -1))
