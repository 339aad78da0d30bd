"""What the local searches on graphs share."""

from l2o_envs.problems.graph.instance import GraphInstance
from l2o_envs.solvers.anytime import AnytimeSolver

#: A solution counts as better only by this share of all weight, which is above rounding's drift.
NOISE = 1e-13


class GraphSearch(AnytimeSolver[GraphInstance]):
    """A search for a cover or a cut."""

    def default_ticks(self, instance: GraphInstance) -> int:
        """About 20 ms at 100 vertices, 2 s at 1,000 and 6 s at 100,000."""
        return min(2000 * max(instance.n, 30) ** 2, 3 * 10**9 + 25_000 * instance.n)
