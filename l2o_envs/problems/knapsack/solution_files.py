"""Packings in files and on the terminal."""

from pathlib import Path
from textwrap import wrap

from l2o_envs.core.arrays import Array, Ints
from l2o_envs.core.errors import blame
from l2o_envs.core.files import write_lines
from l2o_envs.core.integer_files import read_integers
from l2o_envs.problems.knapsack.instance import MAX_ITEMS, KnapsackInstance, packed_profit


def write_solution(path: Path, instance: KnapsackInstance, packing: Array) -> None:
    """Write the profit as a comment, and the items, numbered from 0, one a line."""
    write_lines(path, [f"# profit {packed_profit(instance, packing)}", *sorted(packing)])


def read_solution(path: Path) -> Ints:
    """Read the numbers in a file, whatever its line breaks."""
    with blame(path):
        return read_integers(path, "the number of an item", len(str(MAX_ITEMS)))


def item_lines(instance: KnapsackInstance, packing: Array) -> list[str]:
    """The packed items, a line each if they have names, and the weight of them all."""
    items = sorted(packing.tolist())
    weight = instance.in_units(int(instance.weights[items].sum()))
    load = f"{len(items):,} packed, weighing {weight:,}"
    if instance.labels:
        return [*(f"{item} {instance.labels[item]!r}" for item in items), load]
    return [*wrap(" ".join(map(str, items)), 100), load]
