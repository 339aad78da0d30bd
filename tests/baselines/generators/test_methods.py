from contextlib import suppress

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from l2o_baselines.generators.generator import Line, random_edit
from l2o_baselines.generators.methods import Diverse, Evolution, RandomMutants
from l2o_baselines.generators.nursery import Nursery, Specimen
from l2o_envs.core.playing import play_episode
from l2o_envs.envs.instance_generation import InstanceGeneration
from l2o_leaderboards import load_agent

GENERATORS = [RandomMutants(), Evolution(), Diverse()]
each_generator = pytest.mark.parametrize("generator", GENERATORS, ids=lambda x: type(x).__name__)


class Dice(Nursery):
    """An instance is a number, to which an edit adds less than nothing on average."""

    def __init__(self, noise, rng):
        self.noise, self.rng, self.truths, self.parents, self.steps = noise, rng, [0.0], [None], 0

    def breed(self, parents, edits):
        yield []
        brood = []
        for parent, edit in zip(parents, edits, strict=True):
            self.truths.append(self.truths[parent.instance] + edit.stroke.x - 0.7)
            self.parents.append(parent.instance)
            brood.append(Specimen(len(self.truths) - 1, self.measure(-1), np.array(edit.stroke)))
        return brood

    def keep(self, specimen):
        yield []
        total = specimen.level * specimen.measurements + self.measure(specimen.instance)
        return total / (specimen.measurements + 1)

    def measure(self, instance):
        self.steps += 1
        return self.truths[instance] + self.noise * self.rng.normal()

    def depth(self, instance):
        return 0 if instance == 0 else 1 + self.depth(self.parents[instance])


def evolve(generator, steps=200, noise=0.0, seed=0):
    rng, start = np.random.default_rng(seed), Specimen(0, 0.0, np.zeros(4))
    dice, line = Dice(noise, rng), Line(start, start, [start])
    search = generator.evolve(dice, ["add"], [line], steps, rng)
    with suppress(StopIteration):
        next(search)
        while True:
            search.send([])
    return dice, line.kept


def play(policy, env, seed=0):
    return play_episode(policy, env, seed)


def against_nearest_neighbor(**arguments):
    return InstanceGeneration(load_agent("nearest-neighbor"), n=20, test_seeds=1, **arguments)


@each_generator
@pytest.mark.parametrize("steps", [2, 3, 10, 57])
def test_a_line_spends_its_steps_and_no_more(generator, steps):
    assert steps - 1 <= evolve(generator, steps, noise=0.3)[0].steps <= steps


@pytest.mark.parametrize("generator", [RandomMutants(depth=1), RandomMutants(), Evolution()])
def test_without_noise_the_hardest_instance_made_is_kept(generator):
    dice, kept = evolve(generator)
    assert kept.instance == np.argmax(dice.truths) > 0


@pytest.mark.parametrize("depth", [1, 5])
def test_random_mutants_go_as_deep_as_asked(depth):
    dice, _ = evolve(RandomMutants(depth=depth))
    assert max(map(dice.depth, range(len(dice.truths)))) == depth


def test_evolution_adds_up_gains_that_random_mutants_cannot():
    def reached(generator):
        runs = (evolve(generator, noise=0.1, seed=seed) for seed in range(5))
        return [dice.truths[kept.instance] for dice, kept in runs]

    assert min(reached(Evolution())) > 2 * max(reached(RandomMutants()))


def test_measuring_the_leader_again_takes_back_most_of_its_luck():
    runs = [evolve(RandomMutants(depth=1, trust=8), noise=1.0, seed=seed) for seed in range(20)]
    luck = np.mean([kept.level - dice.truths[kept.instance] for dice, kept in runs])
    assert luck < 1.2  # the largest of 150 normal draws is about 2.6


def test_random_edits_use_every_mutator_and_are_mostly_weak():
    rng = np.random.default_rng(0)
    edits = [random_edit("abc", rng) for _ in range(2000)]
    assert {edit.mutator for edit in edits} == set("abc")
    medians = np.median([edit.stroke for edit in edits], axis=0)
    assert medians == pytest.approx([0.5, 0.5, 0.125, 0.5], abs=0.03)


@each_generator
def test_every_start_gets_harder_and_batches_change_nothing(generator):
    env = against_nearest_neighbor(count=2, budget=61)
    batched = play(generator, env)
    starts = env.gauge.judge(env.pedigree.case.starts)
    assert all(a.cost > b.cost for a, b in zip(batched["tallies"], starts, strict=True))

    observation, info = env.reset(seed=0)
    generator.reset(info | {"seed": 0})
    for _ in range(61):
        observation, _, _, _, last = env.step(generator(observation))
    assert last["solution"] == batched["solution"]


def test_diverse_sets_are_more_spread_in_features_than_those_of_evolution():
    env = against_nearest_neighbor(count=5, budget=200)

    def features(generator):
        sets = (play(generator, env, seed)["instances"] for seed in range(3))
        return np.array([[*map(env.gauge.editor.features, each)] for each in sets])

    both = np.array([features(Evolution()), features(Diverse())])
    both /= np.maximum(both.std(axis=(0, 1, 2)), 1e-3)
    plain, diverse = (np.array([pdist(each).mean() for each in sets]) for sets in both)
    assert (diverse > plain).all()


def test_diverse_gives_up_at_most_half_of_its_gain_for_variety():
    def leader(*mutants):
        start = Specimen(0, 0.0, np.zeros(4))
        brood = [Specimen(k, level, np.full(4, x)) for k, (level, x) in enumerate(mutants, 1)]
        lines = [Line(start, start, brood), Line(start, start, [start])]
        return Diverse().survivors(lines[0], lines)[0].instance

    assert leader((-0.1, 1), (-0.2, 2)) == 0
    assert leader((0.4, 0), (0.1, 1)) == 1
    assert leader((0.4, 0), (0.3, 1)) == 2
