from itertools import product

import gymnasium
import numpy as np
import pytest
from scipy.optimize import linprog

from l2o_envs import Budget
from l2o_envs.core.errors import InputError, InvalidSolutionError
from l2o_envs.envs.feasibility_pump import FeasibilityPump, Pumping
from l2o_envs.envs.pumping import PumpSolver
from l2o_envs.problems.mip.instance import MIPInstance, objective
from l2o_envs.problems.mip.problem import MIP
from l2o_envs.solvers.mip.pump_features import FEATURES

#: The relaxation has points, but no whole one.
ODD = MIPInstance([1, 1], [[2, 2]], 1, 1, upper=1)


def started(program, **arguments):
    env = FeasibilityPump(instances=[program], **arguments)
    return env, *env.reset(seed=0)


def minimum(program, costs, extra_rows=None, extra_limits=()):
    """By scipy, from nothing. Costs beyond the variables' are those of columns from 0 up."""
    added = len(costs) - program.n
    dense = np.pad(program.matrix.toarray(), ((0, 0), (0, added)))
    rows = np.vstack([dense, -dense, *([] if extra_rows is None else [extra_rows])])
    limits = np.concatenate([program.row_high, -program.row_low, extra_limits])
    bounds = [*zip(program.lower, program.upper, strict=True), *[(0, None)] * added]
    return linprog(costs, rows[limits < np.inf], limits[limits < np.inf], bounds=bounds).fun


def column(observation, name):
    return observation["features"][:, list(FEATURES).index(name)]


@pytest.mark.parametrize(
    ("family", "n"), [("tight-assignment", 30), ("stochastic", 9), ("sat", 40)]
)
def test_each_projection_is_the_minimum_that_linprog_finds(family, n):
    (program,), rng = MIP.generate(n, 1, family), np.random.default_rng(0)
    env, observation, _ = started(program)
    assert program.costs @ observation["point"] == pytest.approx(minimum(program, program.costs))
    for action in rng.uniform(-1, 1, (6, program.n)):
        observation, reward, *_ = env.step(action)
        assert action @ observation["point"] == pytest.approx(minimum(program, action))
        assert reward == -1


def test_general_integers_are_pulled_to_their_targets():
    rng, ones = np.random.default_rng(0), np.eye(5)
    matrix = 2 * rng.integers(-4, 5, (2, 5))
    program = MIPInstance(np.zeros(5), matrix, 1, 1, lower=-np.inf, upper=[9, 9, 9, 9, np.inf])
    env, observation, info = started(program)
    for _ in range(5):
        targets, weights = rng.integers(-500, 9, 5), rng.random(5)
        action = info["brief"].towards(observation["point"], targets, weights)
        assert action in env.action_space
        observation, *_ = env.step(action)
        distances = np.block([[ones, -ones], [-ones, -ones]]), np.append(targets, -targets)
        expected = minimum(program, np.append(np.zeros(5), weights), *distances)
        assert weights @ np.abs(observation["point"] - targets) == pytest.approx(expected)


def test_continuous_variables_are_solved_for_after_rounding():
    # The relaxation opens 0.6 of the plant. Rounded up, it must make 8 and not the 6 needed.
    rows = [[-10, 1], [-8, 1], [0, 1]]
    program = MIPInstance(
        [5, 1], rows, [-np.inf, 0, 6], [0, np.inf, np.inf], upper=[1, 20], integer=[True, False]
    )
    env, observation, _ = started(program)
    assert observation["point"] == pytest.approx([0.6, 6])
    assert env.step(np.zeros(2))[4]["values"] == pytest.approx([1, 8])


@pytest.mark.parametrize(
    ("program", "status", "cost"),
    [
        (MIPInstance([1, 2], [[1, 1]], row_high=1, upper=1, maximize=True), "feasible", 0),
        (MIPInstance([1, 2], np.zeros((0, 2)), upper=1), "feasible", 0),
        (MIPInstance([-1, -1], [[1, -1]], 0, 0), "feasible", 0),
        (MIPInstance([1, 1], [[1, 1]], row_low=3, upper=1), "infeasible", 101),
        (MIPInstance([1, 1], [[1, 1]], lower=0.2, upper=0.8), "infeasible", 101),
    ],
    ids=["whole at once", "no rows", "unbounded", "no point", "no whole value"],
)
def test_an_episode_with_nothing_to_decide_has_one_step(program, status, cost):
    env, observation, _ = started(program)
    assert observation in env.observation_space
    _, reward, ended, _, info = env.step(env.action_space.sample())
    assert (ended, info["status"], info["objective"], reward) == (True, status, cost, -cost)
    if status == "feasible":
        objective(program, info["values"])


def test_a_projection_without_a_minimum_keeps_its_other_costs():
    program = MIPInstance([1, 0, 0], [[2, 2, 0]], 1, 1, upper=[1, 1, np.inf], integer=[1, 1, 0])
    env, observation, _ = started(program)
    assert observation["point"][:2].tolist() == [0, 0.5]
    assert env.step(np.array([0, 1, -1]))[0]["point"][:2].tolist() == [0.5, 0]


def test_a_failure_costs_one_more_than_the_budget():
    env, _, _ = started(ODD, budget=3)
    steps = [env.step(np.ones(2)) for _ in range(3)]
    assert [step[1:3] for step in steps] == [(-1, False), (-1, False), (-2, True)]
    assert (steps[-1][4]["status"], steps[-1][4]["objective"]) == ("failed", 4)


@pytest.mark.parametrize(
    ("outcome", "cause"),
    [
        ({"projections": 1, "columns": [0], "values": [1]}, "outside"),
        ({"projections": 1, "columns": [0], "values": [0.5]}, "not a whole number"),
        ({"projections": 1, "columns": [2], "values": [1]}, "column below 2"),
        ({"projections": 101}, "over 100"),
        ({"projections": -1}, "a solution is"),
    ],
)
def test_a_false_claim_is_refused(outcome, cause):
    with pytest.raises(InvalidSolutionError, match=cause):
        Pumping(ODD).score([outcome])


def test_smaller_programs_are_padded_and_general_integers_need_room():
    env = gymnasium.make("l2o/FeasibilityPump-v0", n=10)
    observation, _ = env.reset(options={"instance": ODD})
    assert observation["variable_mask"].tolist() == [1, 1] + [0] * 18
    assert not observation["features"][2:].any()
    with pytest.raises(InputError, match="no general integers"):
        env.reset(options={"instance": MIPInstance([1], [[1]])})


def test_the_features_count_what_each_move_breaks_and_mends():
    (program,) = MIP.generate(6, 1, "stochastic", seed=1)
    _, observation, _ = started(program)
    rounded = np.rint(observation["point"])
    before = program.matrix @ rounded > program.row_high
    after = np.abs(rounded - np.eye(program.n)) @ program.matrix.T > program.row_high
    assert before.any()
    assert ((observation["slacks"] < 0) == before).all()
    for name, changed in ("breaks", after & ~before), ("mends", before & ~after):
        counts = changed.sum(axis=1)
        assert column(observation, name) == pytest.approx(counts / np.sqrt(9 + counts**2))


def test_the_features_do_not_depend_on_how_a_program_is_written():
    (program,), rng = MIP.generate(6, 1, "stochastic", seed=1), np.random.default_rng(0)
    # With these costs the relaxation has one optimum.
    program = MIPInstance(rng.normal(size=70), program.matrix, row_high=program.row_high, upper=1)
    signs, factors = rng.choice([-1, 1], program.n), -rng.uniform(1, 9, program.m)
    limits = factors * (program.row_high - program.matrix @ (signs < 0))
    matrix = factors[:, None] * program.matrix.toarray() * signs
    other = MIPInstance(program.costs * signs, matrix, row_low=limits, upper=1)
    first, second = started(program)[1], started(other)[1]
    assert column(second, "direction") == pytest.approx(signs * column(first, "direction"))
    assert second["features"][:, 1:] == pytest.approx(first["features"][:, 1:], abs=1e-5)


def test_a_jobs_net_loads_sum_to_nothing():
    _, observation, _ = started(MIP.generate(15, 1, "tight-assignment")[0])
    shown = column(observation, "load") * column(observation, "direction")
    loads = (3 * shown / np.sqrt(1 - shown**2)).reshape(3, 15)
    assert loads.sum(axis=0) == pytest.approx(0, abs=1e-4)
    assert np.square(loads).mean() == pytest.approx(1, rel=1e-4)


def test_aiming_at_a_solution_ends_the_episode_there():
    (program,) = MIP.generate(10, 1, "sat", seed=2)
    points = np.array(list(product([0, 1], repeat=10)))
    model = points[(points @ program.matrix.T >= program.row_low).all(axis=1)][0]
    env, observation, info = started(program)
    *_, last = env.step(info["brief"].towards(observation["point"], model))
    assert (last["objective"], last["values"].tolist()) == (1, model.tolist())


def test_a_model_that_takes_any_keyword_is_given_no_mask():
    class Idle:
        def predict(self, observation, **options):
            assert options == {"deterministic": True}
            return np.zeros_like(observation["point"]), None

    (program,) = MIP.generate(20, 1, "tight-assignment")
    assert PumpSolver(policy=Idle()).run(program, budget=Budget(1)).ticks
