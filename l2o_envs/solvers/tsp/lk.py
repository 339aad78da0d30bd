"""Chained Lin-Kernighan."""

from collections.abc import Iterator

from l2o_envs.core.arrays import Array
from l2o_envs.core.clock import Clock, report
from l2o_envs.core.random import Stream
from l2o_envs.problems.tsp.instance import TSPInstance, objective
from l2o_envs.solvers.anytime import AnytimeSolver
from l2o_envs.solvers.tsp.construction import greedy_edge_tour


class LinKernighan(AnytimeSolver[TSPInstance]):
    """So far, only the greedy tour."""

    def search(self, instance: TSPInstance, rng: Stream, clock: Clock) -> Iterator[Array]:
        tour = greedy_edge_tour(instance)
        report(clock, objective(instance, tour))
        yield tour

    def default_ticks(self, instance: TSPInstance) -> int:
        return 100_000 * instance.n
