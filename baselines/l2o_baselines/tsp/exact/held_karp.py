"""The dynamic programme over subsets of Bellman (1962) and of Held and Karp (1962)."""

import numpy as np

from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.jit import allocating_kernel


@allocating_kernel
def held_karp_tour(distances: Floats) -> Ints:
    """A shortest tour, in time n^2 2^n and memory n 2^n."""
    home = len(distances) - 1
    # The shortest path that leaves home, visits a set of cities and ends at one of them.
    length = np.full((1 << home, home), np.inf)
    previous = np.full((1 << home, home), home, np.int8)
    for city in range(home):
        length[1 << city, city] = distances[home, city]
    for visited in range(1, 1 << home):
        for last in range(home):
            rest = visited & ~(1 << last)
            if rest == visited:
                continue
            for city in range(home):
                extended = length[rest, city] + distances[last, city]
                if extended < length[visited, last]:
                    length[visited, last], previous[visited, last] = extended, city

    tour, visited = np.full(home + 1, home), (1 << home) - 1
    last = int(np.argmin(length[visited] + distances[home, :home]))
    for position in range(home):
        tour[position] = last
        visited, last = visited & ~(1 << last), previous[visited, last]
    return tour
