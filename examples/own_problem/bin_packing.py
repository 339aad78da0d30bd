"""Bin packing: put items into the fewest bins of one capacity."""

from dataclasses import dataclass

import numpy as np
from gymnasium.spaces import Box

from l2o_envs.core.construction import Construction
from l2o_envs.core.errors import InputError, InvalidSolutionError
from l2o_envs.core.files import name_of
from l2o_envs.core.instance import BaseInstance
from l2o_envs.core.integer_files import read_integers, write_integers
from l2o_envs.core.problem import Format, Problem
from l2o_envs.core.single import SingleEnv
from l2o_envs.core.vector import BatchEnv
from l2o_leaderboards.benchmark import Benchmark, Case


@dataclass(frozen=True, eq=False)
class Items(BaseInstance):
    sizes: np.ndarray
    capacity: int

    def __post_init__(self):
        if not (self.n and 0 < min(self.sizes) <= max(self.sizes) <= self.capacity):
            raise InputError("give a capacity, and sizes that are above 0 and at most that")


def from_numbers(numbers, name=""):
    """The capacity, and then the sizes."""
    return Items(np.array(numbers[1:]), numbers[0] if len(numbers) else 0, name=name)


def read(path):
    return from_numbers(read_integers(path), name_of(path))


def write(path, items):
    write_integers(path, [items.capacity, *items.sizes])


def bins_used(items, bins):
    """Check a solution, which is each item's bin."""
    if np.shape(bins) != (items.n,) or not np.isin(bins, range(items.n)).all():
        raise InvalidSolutionError(f"give each item a bin from 0 to {items.n - 1}")
    loads = np.bincount(np.asarray(bins, int), items.sizes)
    if loads.max() > items.capacity:
        raise InvalidSolutionError(f"bin {loads.argmax()} is too full")
    return int(np.count_nonzero(loads))


def triplets(n, seeds):
    """Items of which three fill a bin exactly, as in Falkenauer (1996)."""
    for rng in map(np.random.default_rng, seeds):
        first = rng.integers(380, 491, n // 3 + 1)
        second = rng.integers(250, (1000 - first) // 2 + 1)
        sizes = np.column_stack([first, second, 1000 - first - second]).ravel()[:n]
        yield from_numbers([1000, *rng.permutation(sizes)])


BIN_PACKING = Problem(
    name="bin-packing",
    maximize=False,
    objective=bins_used,
    instance_type=Items,
    from_object=from_numbers,
    formats={"bpp": Format((".bpp",), read)},
    suffix=".bpp",
    write=write,
    distributions={"triplets": lambda n, seeds: list(triplets(n, seeds))},
)


class BinPacking(Construction):
    """Choose a bin for each item as it comes."""

    problem = BIN_PACKING

    def features(self):
        return {"size": Box(0, 1, (1,)), "loads": Box(0, 1, (self.n,))}

    def view(self, items, taken):
        loads = np.bincount(taken, items.sizes[: len(taken)], items.n)
        left = items.sizes[len(taken) :]
        size = left[0] if len(left) else 0
        fits = (loads + size <= items.capacity) & (size > 0)
        return {"size": size / items.capacity, "loads": loads / items.capacity, "action_mask": fits}

    def bound(self, items):
        return items.n


class BinPackingEnv(SingleEnv):
    dynamics_type = BinPacking


class BinPackingVectorEnv(BatchEnv):
    dynamics_type = BinPacking


def best_fit(observation):
    """The fullest bin that the item fits."""
    return np.where(observation["action_mask"], observation["loads"], -1).argmax()


class FirstFitDecreasing:
    """The largest items first, each into the first bin that it fits."""

    def solve(self, instances):
        for items in instances:
            bins, loads = np.zeros(items.n, int), np.zeros(items.n)
            for item in np.argsort(-items.sizes, stable=True):
                bins[item] = np.argmax(loads + items.sizes[item] <= items.capacity)
                loads[bins[item]] += items.sizes[item]
            yield bins


def cases(limit):
    instances = BIN_PACKING.generate(60, 100, seed=1)[:limit]
    return [Case(f"#{k}", items, reference=20, proven=True) for k, items in enumerate(instances)]


TRIPLETS = Benchmark("triplets", "60 items that fill 20 bins", "bin-packing", {"test": cases})
