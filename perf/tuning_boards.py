"""What the configurators' submissions show: paired tests, and surrogates against their targets."""

from collections import defaultdict
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr, wilcoxon

from l2o_leaderboards import Submission, evaluate
from l2o_leaderboards.catalog import BENCHMARKS

RESULTS = Path(__file__).parents[1] / "leaderboards" / "results"
OURS, RIVALS = "smac", ["random-search", "smac3", "optuna"]

#: By target and agent: each episode's cost.
costs: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
for path in sorted(RESULTS.glob("configure-*/*.json.gz")):
    submission = Submission.load(path)
    for episode in submission.episodes:
        costs[episode.instance.partition("#")[0]][submission.agent].append(episode.objective)

print(f"Geometric mean of {OURS}'s cost over the rival's, and the p of Wilcoxon's paired test")
print("| Target |", " | ".join(RIVALS), "|")
for target, by_agent in costs.items():
    logs = [np.log(by_agent[OURS]) - np.log(by_agent[rival]) for rival in RIVALS]
    cells = [f"{np.exp(x.mean()):.2f}, p = {wilcoxon(x).pvalue:.2g}" for x in logs]
    print(f"| `{target}` |", " | ".join(cells), "|")

print("\nThe configurators' order on a target and on its surrogate, by mean log cost")
for target in [name for name in costs if f"{name}-surrogate" in costs]:
    agents = list(costs[target])
    real, model = (
        [np.log(costs[name][agent]).mean() for agent in agents]
        for name in (target, f"{target}-surrogate")
    )
    pairs = list(combinations(range(len(agents)), 2))
    kept = sum((real[a] < real[b]) == (model[a] < model[b]) for a, b in pairs)
    print(f"{target}: Spearman {spearmanr(real, model)[0]:.2f}, {kept} of {len(pairs)} pairs kept")

print(f"\n{OURS} with half the budget, over the peers with all of it")
board = BENCHMARKS["configure-surrogate"]
halves: dict[str, list[float]] = defaultdict(list)
for case in board.cases():
    target = case.instance.target
    alone = {"test": lambda _, case=case: [case]}
    halved = replace(board, splits=alone, arguments={"budget": target.budget / 2}, sha256=None)
    halves[target.name].append(evaluate(OURS, halved).episodes[0].objective)
for target, own in halves.items():
    ratios = {rival: np.log(own) - np.log(costs[target][rival]) for rival in RIVALS[1:]}
    print(target, *(f"{rival} {np.exp(x.mean()):.2f}" for rival, x in ratios.items()))
