"""The benchmarks on vehicle routing."""

from functools import partial
from itertools import cycle, islice, product

from l2o_envs.problems.vrp.generators import standard_set
from l2o_envs.problems.vrp.instance import VRPInstance
from l2o_envs.problems.vrp.problem import VRP
from l2o_leaderboards.benchmark import Benchmark
from l2o_leaderboards.splits import generated_splits, public_split

_KINDS = tuple(product((100, 200), ("uchoa", "solomon", "pickup-delivery")))


def mixed_instances(count: int, seed: int) -> list[VRPInstance]:
    """The sizes and families in turn, so that the first few instances are a sample of them all."""
    kinds = enumerate(islice(cycle(_KINDS), count))
    return [VRP.generate(n, 1, family, seed * 10**6 + place)[0] for place, (n, family) in kinds]


VRP_BENCHMARKS = (
    Benchmark(
        "cvrp100",
        "200 uniform instances of 100 customers, with a capacity of 50",
        "vrp",
        generated_splits("cvrp100", partial(standard_set, 100), 200, 32),
        tracks=True,
    ),
    Benchmark(
        "cvrplib-x",
        "26 X instances of CVRPLIB, of 100 to 1,000 customers",
        "vrp",
        {"test": public_split("cvrplib-x", 26, VRP, "cvrplib/{}.vrp")},
        tracks=True,
    ),
    Benchmark(
        "vrpspdtw",
        "Wang and Chen's 56 instances of 100 customers, by distance within LKH-3's fleets",
        "vrp",
        {"test": public_split("vrpspdtw", 56, VRP, "vrpspdtw/wang_chen/{}.vrpspdtw")},
        tracks=True,
    ),
    Benchmark(
        "vrp-neighborhoods",
        "120 instances of 100 and 200 customers in three families, at 500,000 ticks a customer",
        "vrp",
        generated_splits("vrp-neighborhoods", mixed_instances, 120, 48),
        environment="l2o/VRPNeighborhood-v0",
        arguments={"budget": "auto"},
    ),
)
