"""Play each MIPLIB program to its end under a random policy, and compare with its optimum.

python perf/optima.py l2o/BnBHeuristic-v0 [NAME ...] [--seconds S]
"""

import math
import time
from typing import Annotated

import gymnasium
import typer

from l2o_baselines.random_policy import RandomPolicy
from l2o_envs.core.playing import steps_of
from l2o_envs.problems.mip.instance import objective
from l2o_leaderboards.mip.miplib import miplib, miplib_optima

#: These go last.
SLOW = ["blend2", "pp08a", "l152lav", "vpm2", "bell5", "stein45", "misc07", "sp150x300d"]


def verdict(env, optimum, deadline):
    observation, info = env.reset(seed=0)
    for last in steps_of(RandomPolicy(), env, observation, info | {"seed": 0}):
        if "objective" not in last and time.process_time() > deadline:
            standing = env.standing()
            return f"unfinished, between {standing.bound:.10g} and {standing.best}"
    found = None if last["values"] is None else objective(env.case.program, last["values"])
    right = last["status"] == "optimal" and math.isclose(found, optimum, rel_tol=1e-6, abs_tol=1e-6)
    return "optimal" if right else f"WRONG: {last['status']} at {found}, not {optimum}"


def main(
    environment: str,
    names: Annotated[list[str] | None, typer.Argument()] = None,
    seconds: Annotated[float, typer.Option(help="CPU time for each program.")] = math.inf,
):
    names = names or [name for name in miplib_optima() if name not in SLOW] + SLOW
    verdicts = []
    for program, optimum in miplib(names):
        start = time.process_time()
        with gymnasium.make(environment, instances=[program], budget=None) as env:
            verdicts.append(verdict(env.unwrapped, optimum, start + seconds))
            nodes, spent = env.unwrapped.standing().nodes, time.process_time() - start
        print(f"{program.name:12} {nodes:9,} nodes {spent:7.1f} s  {verdicts[-1]}", flush=True)
    print(f"{verdicts.count('optimal')} of {len(verdicts)} reached their optimum")
    raise typer.Exit(any(text.startswith("WRONG") for text in verdicts))


if __name__ == "__main__":
    typer.run(main)
