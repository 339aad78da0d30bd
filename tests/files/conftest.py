"""A small file of each kind that a run leaves or is given, with what reads it as a command does."""

import json
import shutil
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import l2o_zoo
from l2o_agents.recipe import Recipe
from l2o_envs.scenarios.scenario import Outcome, Run
from l2o_envs.scenarios.tuning.catalog import load_target
from l2o_envs.scenarios.tuning.history import kept_history
from l2o_envs.scenarios.tuning.parameter_files import read_space
from l2o_envs.scenarios.tuning.sources import Options, split_files
from l2o_leaderboards import verify
from l2o_leaderboards.batches import Played
from l2o_leaderboards.journal import open_journal
from l2o_leaderboards.outside import collect_solutions
from l2o_leaderboards.submission import Episode
from l2o_leaderboards.tuning.portfolios import load_portfolio
from l2o_zoo.card import TrainingCost
from l2o_zoo.checkpoint import Checkpoint, History, read_checkpoint, write_checkpoint
from l2o_zoo.store import folder_of

SAMPLES = Path(__file__).parent / "samples"
TOURS = [[0, 2, 1, 3], [3, 1, 0, 2]]


def _written(path, text):
    path.write_text(text)
    return path


def _cities(folder):
    (folder := folder / "cities").mkdir()
    for name in "a.tsp", "b.tsp":
        shutil.copy(SAMPLES / "instances/cities.tsp", folder / name)
    return folder


def submission(folder, name="mine.json"):
    collect_solutions(TOURS, _cities(folder), out=folder / name)
    return folder / name, verify


def solutions(folder, name="tours.json"):
    cities, path = _cities(folder), _written(folder / name, json.dumps(TOURS))
    if path.suffix == ".npy":
        np.save(path, TOURS)
    return path, lambda path: collect_solutions(path, cities).episodes


def journal(folder):
    def batches(path):
        with open_journal(path, "run", "code") as kept:
            return kept.batches

    with open_journal(path := folder / "mine.json.partial", "run", "code") as kept:
        for place, tour in enumerate(TOURS):
            episodes = {place: Episode(instance="Zürich", objective=1e-9, solution=tour)}
            kept.add(Played(episodes=episodes, seconds=0.5, cpu_seconds=0.5, hardware=""))
    return path, batches


def history(folder):
    target = load_target("continuous")
    runs = [Run(tuple(target.space.decode(target.space.default).items()), 0, k) for k in (1, 2)]

    def outcomes(path):
        target.memory.forget()
        with kept_history(path.parent, target):
            return list(map(target.memory.recall, runs))

    with kept_history(folder, target):
        for run in runs:
            target.memory.remember(run, Outcome(-1.5 * run.seed, 7))
    return folder / "history.jsonl", outcomes


def portfolio(folder):
    members = [{"candidates": "alpha"}, {}]
    content = {"format": 1, "target": "tsp-lk", "configurations": members, "selector": None}
    return _written(folder / "portfolio.json", json.dumps(content)), load_portfolio


def model(folder, name="model.json"):
    def loaded(path):
        agent = l2o_zoo.load(path.parent)
        return agent.settings, {name: x.tolist() for name, x in agent.weights().items()}

    return shutil.copytree(folder_of("heuristic-classifier"), folder / "model") / name, loaded


def checkpoint(folder):
    recipe = Recipe(minutes=1, trainer={"method": "imitation"})
    past = History(recipe=recipe, cost=TrainingCost(), log=[])
    parts = Checkpoint(past, {"bias": np.ones(3)}, {"step": np.array(7)})
    write_checkpoint(path := folder / "checkpoint.safetensors", parts)
    return path, lambda path: repr(read_checkpoint(path))


def archive(folder):
    algorithm, options = pytest.importorskip("stable_baselines3").PPO, {"net_arch": []}
    env = gymnasium.make("l2o/TSPConstruct-v0", n=5)
    algorithm("MultiInputPolicy", env, policy_kwargs=options).save(path := folder / "model.zip")
    return path, lambda path: l2o_zoo.load(path).settings


def forbidden(folder):
    path = _written(
        folder / "forbidden.txt", '# slow\nrule == "luby" & period > 900\ndecay > 0.99\n'
    )
    return path, lambda path: read_space(SAMPLES / "other/irace.txt", forbidden_file=path)


def instance_list(folder):
    path = _written(_cities(folder).with_name("train.txt"), "cities/a.tsp\ncities/b.tsp\n")
    return path, lambda path: split_files(Options(instances=path))


STORED = {
    "submission": submission,
    "submission.gz": partial(submission, name="mine.json.gz"),
    "solutions": solutions,
    "solutions.npy": partial(solutions, name="tours.npy"),
    "journal": journal,
    "history": history,
    "portfolio": portfolio,
    "card": model,
    "weights": partial(model, name="model.safetensors"),
    "checkpoint": checkpoint,
    "archive": archive,
    "forbidden": forbidden,
    "instance-list": instance_list,
}


@pytest.fixture(params=STORED)
def stored(request, tmp_path):
    """A valid file and its reader. Choose some kinds by indirect parameters."""
    return STORED[request.param](tmp_path)
