"""The figures on BnBHeuristic.

python perf/heuristics.py fixed       the best fixed heuristic, on the validation split
python perf/heuristics.py intervals   the stored rows against the reference lines and that one
python perf/heuristics.py seconds     CPU seconds an episode, agents and default SCIP in turn
python perf/heuristics.py overhead    what the environment adds to SCIP's time
"""

import time
from collections import deque
from pathlib import Path

import numpy as np
import typer

from l2o_baselines.heuristics import Always, Never
from l2o_envs.core.playing import steps_of
from l2o_envs.envs.bnb_heuristic import BnBHeuristic
from l2o_envs.solvers.mip.heuristics import HEURISTICS, HeuristicControl
from l2o_envs.solvers.mip.sub_mips import SubMipMeter
from l2o_leaderboards import Submission, load_agent
from l2o_leaderboards.catalog import BENCHMARKS
from l2o_leaderboards.mip.heuristics import DefaultScip, OwnHeuristics, solves
from l2o_leaderboards.statistics import ratio_interval

RESULTS = Path(__file__).parents[1] / "leaderboards" / "results"
GISP = "bnb-heuristic-gisp"

app = typer.Typer(help=__doc__, add_completion=False, rich_markup_mode=None)


def play(policy, case, rules=BnBHeuristic):
    """An episode's last info, with its CPU seconds."""
    start = time.process_time()
    with rules(**rules.arguments_for(case)) as env:
        observation, info = env.reset(options={"instance": case})
        (last,) = deque(steps_of(policy, env, observation, info | {"seed": case.seed}), 1)
    return last | {"seconds": time.process_time() - start}


@app.command()
def fixed(heat: int = 4, finalists: int = 4) -> None:
    """All heuristics play the first few validation instances, and the best play the rest."""
    cases, scores = list(solves(f"{GISP}-validation").values()), {name: [] for name in HEURISTICS}
    names = list(HEURISTICS)
    for stage in cases[:heat], cases[heat:]:
        for name in names:
            scores[name] += [play(Always(name), case)["objective"] for case in stage]
        names.sort(key=lambda name: np.mean(scores[name]))
        for name in names:
            print(f"{name:20} {np.mean(scores[name]):.4f} on {len(scores[name])}", flush=True)
        names = names[:finalists]


@app.command()
def intervals(board: str = GISP) -> None:
    """Ratios of mean primal integrals, with paired 95% bootstrap intervals."""
    benchmark = BENCHMARKS[board]
    rows = {
        each.label: [episode.objective for episode in each.episodes]
        for each in map(Submission.load, sorted((RESULTS / board).iterdir()))
    }
    others = {**benchmark.lines(benchmark.cases()), "always": rows["always"]}
    print(f"{'':42} mean    over", " | ".join(others))
    for name, row in sorted((rows | others).items(), key=lambda item: np.mean(item[1])):
        ratios = (
            (sum(row) / sum(other), *ratio_interval(np.array(row), np.array(other)))
            for other in others.values()
        )
        cells = ("{:.2f} ({:.2f} to {:.2f})".format(*ratio) for ratio in ratios)
        print(f"{name:42} {np.mean(row):.4f} ", " | ".join(cells))


@app.command()
def seconds(count: int = 10, agents: str = "always,zoo:heuristic-classifier,zoo:heuristic-ppo"):
    """CPU seconds an episode on the first test instances."""
    players = {name: (load_agent(name, "heuristic"), BnBHeuristic) for name in agents.split(",")}
    players |= {rules.__name__: (Never(), rules) for rules in (DefaultScip, OwnHeuristics)}
    times = [
        [play(policy, case, rules)["seconds"] for policy, rules in players.values()]
        for case in solves(GISP, count).values()
    ]
    for name, mean in zip(players, np.mean(times, axis=0), strict=True):
        print(f"{name:28} {mean:.2f} s")


class Blind(HeuristicControl):
    """Takes known actions within SCIP's own thread, and computes no observation."""

    def __init__(self, actions):
        self.actions = iter(actions)

    def install(self, search, decide):
        super().install(search, lambda observation: next(self.actions))

    def observation(self):
        return {}


class Absent(HeuristicControl):
    """Sets SCIP's parameters and adds no heuristic of ours, which is to say ``never``."""

    def install(self, search, decide):
        self.configure(search.model)
        self.meter = SubMipMeter(search)


@app.command()
def overhead(count: int = 6) -> None:
    """The environment's time over that of the very same solve without it."""
    validation = list(solves(f"{GISP}-validation", count).values())
    play(Never(), validation[0])  # compiles
    for name, cases in ("gisp", validation), ("miplib", solves("bnb-heuristic-miplib").values()):
        for policy in Never(), Always():
            times = np.zeros(2)
            for case in cases:
                played = play(policy, case)
                control = Absent() if type(policy) is Never else Blind(played["solution"])
                rules = type("Bare", (BnBHeuristic,), {"control": lambda *_, own=control: own})
                bare = play(Never(), case, rules)
                assert (bare["nodes"], bare["work"]) == (played["nodes"], played["work"])
                times += played["seconds"], bare["seconds"]
            added = 100 * (times[0] / times[1] - 1)
            print(f"{name}, {policy}: {times[0]:.2f} s over {times[1]:.2f} s, {added:+.1f}%")


if __name__ == "__main__":
    app()
