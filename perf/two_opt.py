"""The learned 2-opt policy beside the classic ones, and beside its controls, on tsp100-2opt."""

import argparse

import numpy as np
import torch
from torch import nn

import l2o_leaderboards
import l2o_zoo
from l2o_agents.recipe import read_recipe
from l2o_agents.routing.heatmap.network import Prediction
from l2o_leaderboards.catalog import find_benchmark
from l2o_leaderboards.statistics import resampled_sums

BOARD = "tsp100-2opt"
AGENTS = ["simulated-annealing", "first-improvement", "zoo:tsp-two-opt"]
#: The updates that fit the scores by length, and those that then adapt the moves to them.
REFITTING = {"tsp-two-opt-imitation": 150, "tsp-two-opt": 500}


class ByLength(nn.Module):
    """Scores an edge by its length alone, beside the spacing of the cities at its ends."""

    def __init__(self):
        super().__init__()
        self.weights = nn.Parameter(torch.full((2,), -0.5))
        self.bias = nn.Parameter(torch.tensor(-0.5))

    def forward(self, graph):
        lengths = graph.edge_features[..., :2]
        return Prediction(3 * ((lengths * self.weights).sum(-1) + self.bias), None)


def by_length():
    """The zoo's policy with lengths in place of its graph network, and adapted to them."""
    policy = l2o_zoo.load("tsp-two-opt")
    policy.network.edges = ByLength()
    for name, updates in REFITTING.items():
        policy.network.pairs.requires_grad_(name == "tsp-two-opt")
        trainer = read_recipe(name).new_trainer(policy)
        for update in range(updates):
            trainer.update(update / updates)
    return policy


CONTROLS = {"untrained": read_recipe("tsp-two-opt").new_model, "lengths": by_length}


def play(agent, split):
    """Each instance's gap, and the mean CPU seconds once everything is compiled."""
    board = find_benchmark(BOARD)
    l2o_leaderboards.evaluate(agent, BOARD, split=split, limit=1)
    result = l2o_leaderboards.evaluate(agent, BOARD, split=split)
    gaps = board.values(board.cases(split), [episode.objective for episode in result.episodes])
    return gaps, result.cpu_seconds / len(gaps)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="*", default=AGENTS, help=f"or {', '.join(CONTROLS)}")
    parser.add_argument("--split", default="test")
    given = parser.parse_args()
    print("| Policy | Gap | Optimal | Points below best-improvement (95%) | CPU seconds |")
    classic = None
    for name in "best-improvement", *given.agents:
        gaps, seconds = play(CONTROLS[name]() if name in CONTROLS else name, given.split)
        classic = gaps if classic is None else classic
        means = resampled_sums((classic - gaps)[None]) / len(gaps)
        low, high = np.quantile(means, [0.025, 0.975])
        gain = f"{np.mean(classic - gaps):.2f} ({low:.2f} to {high:.2f})"
        print(f"| {name} | {gaps.mean():.3f}% | {sum(gaps < 1e-6)} | {gain} | {seconds:.3f} |")
