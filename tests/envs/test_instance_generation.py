import math
import tempfile
from dataclasses import dataclass

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from l2o_envs.core.agents import Answer
from l2o_envs.core.edit import Edit, Stroke
from l2o_envs.core.errors import InputError, InvalidSolutionError
from l2o_envs.envs.instance_generation import InstanceGeneration
from l2o_envs.problems.sat.dimacs import write_dimacs
from l2o_envs.problems.sat.instance import SATInstance
from l2o_envs.problems.sat.problem import SAT
from l2o_envs.problems.tsp.problem import TSP
from l2o_envs.scenarios.editing import editor_of
from l2o_envs.scenarios.hardening import pedigree
from l2o_envs.scenarios.tuning.target import TRAINING_SEEDS
from l2o_envs.solvers.tsp.lk import LinKernighan

EDIT = Edit("jitter", Stroke(0.5, 0.5, 0.5, 0.5))
CHANGE = {"start": 0, "mutator": "jitter", "stroke": [0.5] * 4, "seed": 1}
#: Its work is the number of negated literals.
NEGATIONS = """tail -n +2 "$1" | tr -cd - | wc -c"""


@dataclass
class Moody:
    """Finds the optimum, and claims work that depends on its seed alone."""

    def solve(self, instances, seed, budget):
        (answer,) = LinKernighan().solve(instances, seed, budget)
        return [Answer(answer.solution, ticks=1000 if seed >= TRAINING_SEEDS else 1000 + seed % 7)]


def actions(count):
    return np.random.default_rng(0).uniform(-1, 1, (count, 7))


def played(env, batched=True):
    env.reset(seed=1)
    batch = actions(env.brief.budget)
    return env.step_many(batch) if batched else [*map(env.step, batch)]


def small(opponent="tsp-lk", **arguments):
    return InstanceGeneration(opponent, **{"n": 12, "count": 2, "budget": 30} | arguments)


@pytest.fixture
def program(tmp_path):
    """Describes a shell script as a target on three formulas."""
    for place, formula in enumerate(SAT.generate(10, 3)):
        write_dimacs(tmp_path / f"{place}.cnf", formula)

    def describe(script, name="mine"):
        (tmp_path / f"{name}.sh").write_text(script)
        (path := tmp_path / f"{name}.toml").write_text(
            f'command = "sh {name}.sh {{instance}} {{x}}"\ninstances = "*.cnf"\nwork = "signs"\n'
            'objective = "runtime"\ncutoff = 500\ntime_limit = 60\n[parameters]\nx = ["a", "b"]\n'
        )
        return path

    return describe


def test_luck_is_taken_back():
    env = small(Moody(), measure="work", repeats=1)
    env.reset(seed=1)
    origin = env.pedigree.cost
    *rewards, last = [env.step(env.encode(EDIT))[1] for _ in range(30)]
    assert sum(rewards) > 0 > last
    assert env.outcome()["objective"] == 1000
    assert sum(rewards) + last == pytest.approx(math.log(1000 / origin))


def test_a_wrong_quick_reference_misleads_the_steps_but_not_the_score(monkeypatch):
    editor, env = editor_of("tsp"), small(LinKernighan(), measure="work", cutoff=2e6, budget=2)
    true = editor.reference

    def reference(instance, thorough):
        found = true(instance, thorough)
        return found if thorough else found._replace(objective=found.objective / 2)

    with monkeypatch.context() as patch:
        patch.setitem(vars(editor), "reference", reference)
        last = played(env)[-1][4]
    assert env.pedigree.cost == 2e6
    assert last["objective"] == env.score(env.pedigree.case, last["solution"]) < 1e6


@pytest.mark.parametrize(
    ("opponent", "arguments"),
    [
        ("tsp-lk", {}),
        ("sat-cadical", {}),
        ("tsp-joint", {"configurations": [{"solver": "lk"}, {"solver": "eax"}]}),
        (LinKernighan(), {"cutoff": 1e4}),
    ],
    ids=["tsp", "sat", "portfolio", "solver"],
)
def test_a_batch_gives_the_steps_one_by_one(opponent, arguments):
    env = small(opponent, **arguments)
    assert data_equivalence(played(env), played(env, batched=False), exact=True)


def test_two_jobs_give_the_steps_of_one():
    assert data_equivalence(played(small(jobs=2)), played(small()), exact=True)


def test_instances_that_were_let_go_are_made_again(monkeypatch):
    whole = played(small(budget=150))
    monkeypatch.setattr(pedigree, "HELD_BYTES", 0)
    monkeypatch.setattr(pedigree, "_FEWEST_HELD", 2)
    assert data_equivalence(played(env := small(budget=150)), whole, exact=True)
    assert sum(x.instance is not None for x in env.pedigree.variants) <= 2 + 2 + 2


def test_a_batch_stops_at_the_budget():
    (env := small(budget=3)).reset(seed=0)
    assert [step[2] for step in env.step_many(actions(5))] == [False, False, True]


def test_the_agent_says_what_is_kept():
    (env := small()).reset(seed=0)
    for instance, keep, kept in (1, False, [0, 1]), (2, True, [0, 3]), (0, True, [4, 3]):
        env.step(env.encode(EDIT, instance, keep))
        assert [variant.number for variant in env.pedigree.kept] == kept
    assert [change["start"] for change in env.outcome()["solution"]] == [0, 1, 1]


def test_a_solution_makes_the_kept_instances_again():
    last = played(env := small())[-1][4]
    assert env.pedigree.case.instances(last["solution"]) == last["instances"]
    assert last["instances"] != env.pedigree.case.starts


def test_starts_of_mixed_sizes_are_padded():
    starts = [TSP.generate(n, 1, seed=n)[0] for n in (6, 11)]
    steps = played(env := InstanceGeneration(instances=starts, budget=8))
    assert all(step[0] in env.observation_space for step in steps)
    assert [(step[0]["view"][:, 0] >= 0).sum() for step in steps[:2]] == [11, 6]
    assert [instance.n for instance in steps[-1][4]["instances"]] == [6, 11]
    with pytest.raises(InputError, match="made for n=11, not 12"):
        env.reset(options={"instance": TSP.generate(12, 1)})


def test_a_users_program_is_run_on_files_that_go_again(program, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    (env := InstanceGeneration(program(NEGATIONS), count=2, budget=20)).reset(seed=0)
    before = env.pedigree.cost
    last = [env.step(env.encode(Edit("flip", Stroke(k / 20, 0, 0, 0)))) for k in range(20)][-1][4]
    assert last["objective"] == np.mean([(x.literals < 0).sum() for x in last["instances"]])
    assert last["objective"] > before
    assert not list(scratch.rglob("*.cnf"))


def test_a_program_that_fails_on_a_start_is_reported(program):
    with pytest.raises(InputError, match=r"(?s)fails before any edit.*no licence"):
        InstanceGeneration(program("echo no licence >&2; exit 3")).reset()
    with pytest.raises(InputError, match="beyond the target's own of 500"):
        InstanceGeneration(program(NEGATIONS), cutoff=501)


def test_a_rival_that_crashes_does_not_pass_for_a_fast_one(program, tmp_path):
    rival = program("test -e broken && exit 3; echo 10", "rival")
    (env := InstanceGeneration(program("echo 100"), rival=rival)).reset(seed=0)
    (tmp_path / "broken").touch()
    observation, reward, *_, info = env.step(env.encode(EDIT._replace(mutator="flip")))
    assert observation["level"] == pytest.approx(math.log((100 / 500) / (100 / 10)))
    assert reward == 0
    assert "3" in info["failure"]


@pytest.mark.parametrize(
    ("solution", "cause"),
    [
        (None, "valid list"),
        ([CHANGE | {"start": 2}], "no start 2"),
        ([CHANGE | {"start": -1}], "start"),
        ([CHANGE | {"mutator": "flip"}], "unknown mutator"),
        ([CHANGE | {"stroke": [0, 0, 2, 0]}], "stroke"),
        ([CHANGE | {"stroke": [0, 0, math.nan, 0]}], "stroke"),
        ([CHANGE | {"seed": 2**32}], "seed"),
        ([CHANGE | {"cities": []}], "unknown setting"),
        ([CHANGE] * 100_001, "at most 100000"),
    ],
)
def test_a_bad_solution_is_refused(solution, cause):
    env = small()
    with pytest.raises(InvalidSolutionError, match=cause):
        env.score(env.reset(seed=0)[1]["instance"], solution)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"n": 100_001}, "n must be"),
        ({"n": 2}, "n must be"),
        ({"count": 10_001}, "count must be"),
        ({"n": 100_000, "count": 21}, "count times n"),
        ({"budget": 100_001}, "budget must be"),
        ({"repeats": 0}, "repeats must be"),
        ({"jobs": 0}, "jobs must be"),
        ({"distribution": "wavy"}, "unknown distribution"),
        ({"instances": TSP.generate(5, 2), "n": 5}, "not both"),
        ({"instances": TSP.generate(5, 2), "count": 3}, "from 1 to 2"),
        ({"opponent": "sat-cadical", "instances": SATInstance([1, 0], 100_001)}, "up to 100,000"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(InputError, match=cause):
        InstanceGeneration(**arguments)
