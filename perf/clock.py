"""How true the clocks are: ticks per CPU second, and how closely a limit in seconds is kept."""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import time

import numpy as np

from l2o_baselines import BASELINES
from l2o_envs import Budget
from l2o_envs.problems.tsp.problem import TSP
from l2o_envs.solvers.anytime import AnytimeSolver
from l2o_envs.solvers.parameters import configuration_space
from l2o_leaderboards import load_agent

CONFIGURATIONS, TICKS = 40, 1e8
DEADLINES = [(1000, 0.1), (20_000, 0.3), (100_000, 0.1), (100_000, 1.0)]


def tick_rates(kind: type[AnytimeSolver], rng: np.random.Generator) -> list[float]:
    """Billions of ticks per CPU second, for random configurations, sizes and distributions."""
    space, rates = configuration_space(kind), []
    space.seed(int(rng.integers(2**31)))
    for point in space.sample_configuration(CONFIGURATIONS):
        n, distribution = rng.choice([100, 300, 1000, 2000]), rng.choice(list(TSP.distributions))
        solver, instance = kind(**point), TSP.generate(n, 1, distribution, rng.integers(2**31))[0]
        solver.run(TSP.generate(50, 1)[0], budget=Budget(ticks=2e7))  # loads the compiled code
        start = time.process_time()
        ticks = solver.run(instance, budget=Budget(ticks=TICKS)).ticks
        rates.append(ticks / (time.process_time() - start) / 1e9)
    return rates


def overrun(solver: AnytimeSolver, n: int, seconds: float) -> float:
    instance = TSP.generate(n, 1)[0]
    start = time.perf_counter()
    solver.run(instance, budget=Budget(seconds=seconds))
    return time.perf_counter() - start - seconds


if __name__ == "__main__":
    rng, every_rate = np.random.default_rng(2027), []
    print("| Solver | Lowest rate | Median | Highest | Worst overrun, seconds |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for name in (row.name for row in BASELINES if row.problem == "tsp"):
        if isinstance(solver := load_agent(name), AnytimeSolver):
            every_rate += (rates := tick_rates(type(solver), rng))
            late = max(overrun(solver, n, seconds) for n, seconds in DEADLINES)
            low, middle, high = np.quantile(rates, [0, 0.5, 1])
            print(f"| `{name}` | {low:.2f} | {middle:.2f} | {high:.2f} | {late:.3f} |", flush=True)
    print(f"\nHighest over lowest rate: {max(every_rate) / min(every_rate):.2f}")
