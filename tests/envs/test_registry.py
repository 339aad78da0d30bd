"""What every environment promises. A new id in the table is covered without a new test."""

import copy
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence, data_shares_objects
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import DictInfoToList

from l2o_envs.envs import COMPILED, ENVIRONMENTS, rules_of
from l2o_envs.envs.branch_and_bound import BranchAndBound
from l2o_envs.envs.feasibility_pump import FeasibilityPump
from l2o_envs.problems.mip.instance import MIPInstance

#: Arguments to try besides the defaults, which every id is tested with.
VARIANTS = {
    "l2o/TSPConstruct-v0": [{"mode": "insert"}, {"reward": "sparse", "distribution": "clustered"}],
    "l2o/TSPTwoOpt-v0": [{"budget": 9, "start": "greedy-edge"}, {"budget": 9, "reward": "sparse"}],
    "l2o/CVRPConstruct-v0": [{"reward": "sparse", "distribution": "uchoa"}],
    "l2o/VertexCover-v0": [{"reward": "sparse", "distribution": "erdos-renyi"}],
    "l2o/MaxCut-v0": [{"reward": "sparse", "distribution": "spin-glass"}],
    "l2o/CraneScheduling-v0": [{"reward": "sparse", "distribution": "uneven", "cranes": 3}],
    "l2o/Knapsack-v0": [{"reward": "sparse", "distribution": "mixed"}],
    "l2o/VRPNeighborhood-v0": [{"reward": "sparse", "distribution": "pickup-delivery"}],
    "l2o/SolverSelection-v0": [{"features": "given", "reward": "sparse"}, {"n": 60, "cutoff": 2e6}],
    "l2o/Configuration-v0": [{"target": "tsp-lk-surrogate", "slots": 2, "budget": 2e9}],
    "l2o/Portfolio-v0": [{"target": "tsp-lk", "n": 12, "budget": 2e7, "slots": 2}],
    "l2o/InstanceGeneration-v0": [
        {"opponent": "sat-cadical", "n": 20, "count": 2},
        {"rival": "tsp-eax", "distribution": "towns"},
    ],
}
CASES = [(env_id, extra) for env_id in ENVIRONMENTS for extra in [{}, *VARIANTS.get(env_id, [])]]
pytestmark = pytest.mark.filterwarnings("error")
every_id = pytest.mark.parametrize("env_id", ENVIRONMENTS)
every_case = pytest.mark.parametrize(("env_id", "arguments"), CASES, ids=str)
every_compiled_id = pytest.mark.parametrize("env_id", COMPILED)
every_compiled_case = pytest.mark.parametrize(
    ("env_id", "arguments"), [case for case in CASES if case[0] in COMPILED], ids=str
)


def market_split(rng, n):
    """Tiny, and yet it takes a tree."""
    weights = rng.integers(1, 100, (3, n))
    return MIPInstance(np.ones(n), weights, *[weights.sum(axis=1) // 2] * 2, upper=1)


def sized(env_id, n):
    small = {
        "l2o/Configuration-v0": {"target": "tsp-lk-surrogate", "budget": 2e9},
        "l2o/Portfolio-v0": {"target": "tsp-lk-surrogate", "budget": 2e9},
        "l2o/VRPNeighborhood-v0": {"n": 30, "budget": 3e6},
        "l2o/BnBHeuristic-v0": {"n": 50, "budget": 1200},
        "l2o/BnBBranching-v0": {"n": 18, "distribution": market_split, "budget": 200},
        "l2o/FeasibilityPump-v0": {"n": 15, "budget": 12},
        "l2o/InstanceGeneration-v0": {"n": 12, "budget": 8, "test_seeds": 2},
    }
    return {"n": n} if env_id in COMPILED else small.get(env_id, {})


def legal(mask, rng):
    return np.where(mask, rng.random(mask.shape), -1).argmax(axis=-1)


def play(env, observation, seed=0, steps=10**9):
    rng, history = np.random.default_rng(seed), []
    while len(history) < steps and not (history and history[-1][2]):
        if "action_mask" in observation:
            history.append(env.step(legal(observation["action_mask"], rng)))
        else:
            history.append(env.step(rng.uniform(-1, 1, env.action_space.shape)))
        observation = history[-1][0]
    return history


def mixed_sizes(env_id):
    problem = rules_of(env_id).problem
    return [problem.generate(n, 1, seed=n)[0] for n in (4, 7, 5)]


@every_case
def test_passes_gymnasiums_checks(env_id, arguments):
    check_env(
        gymnasium.make(env_id, **sized(env_id, 5) | arguments, render_mode="rgb_array").unwrapped
    )


@every_id
def test_works_without_arguments_and_stays_in_its_space(env_id):
    env = gymnasium.make(f"l2o_envs:{env_id}")
    steps = play(env, env.reset(seed=0)[0], steps=10**9 if env_id in COMPILED else 2)
    assert all(step[0] in env.observation_space for step in steps)


@every_case
def test_the_seed_decides_the_episode(env_id, arguments):
    def episode(seed):
        env = gymnasium.make(env_id, **sized(env_id, 8) | arguments)
        return play(env, env.reset(seed=seed)[0])

    assert data_equivalence(episode(1), episode(1), exact=True)
    assert not data_equivalence(episode(1), episode(2))


@every_case
def test_rewards_sum_to_the_objective_and_score_agrees(env_id, arguments):
    env = gymnasium.make(env_id, **sized(env_id, 9) | arguments)
    observation, info = env.reset(seed=3)
    history = play(env, observation)
    last = history[-1][4]
    assert env.unwrapped.score(info["instance"], last["solution"]) == last["objective"]
    total = sum(step[1] for step in history)
    assert total == pytest.approx(env.unwrapped.episode_return(last["objective"]))
    if arguments.get("reward") == "sparse":
        assert not any(step[1] for step in history[:-1])


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("limit", [None, 5])
@every_compiled_case
def test_the_vector_environment_equals_gymnasiums_own_over_singles(env_id, arguments, limit, mode):
    arguments = {**arguments, "max_episode_steps": limit}
    arguments |= {"n": 6} if "distribution" in arguments else {"instances": mixed_sizes(env_id)}
    native = gymnasium.make_vec(env_id, 4, autoreset_mode=mode, **arguments)
    singles = [lambda: gymnasium.make(env_id, **arguments)] * 4
    reference = gymnasium.vector.SyncVectorEnv(singles, autoreset_mode=mode)
    observation = native.reset(seed=[5, 6, 7, 8])[0]
    assert data_equivalence(observation, reference.reset(seed=[5, 6, 7, 8])[0], exact=True)
    rng, endings = np.random.default_rng(0), 0
    for _ in range(60):
        careless = rng.random(observation["action_mask"].shape) < 0.03
        actions = legal(observation["action_mask"] | careless, rng)
        *ours, info = native.step(actions)
        *theirs, expected = reference.step(actions)
        assert data_equivalence(ours, theirs, exact=True)
        assert data_equivalence(endings_in(native, info), endings_in(reference, expected), True)
        observation, endings = ours[0], endings + (ours[2] | ours[3]).sum()
    assert endings >= 4


def endings_in(envs, info):
    """Each row's info, in the form that a single environment gives."""

    def plain(row):
        row = {key: value for key, value in row.items() if key != "instance" and value is not None}
        if "solution" in row:
            row["solution"] = [int(item) for item in row["solution"] if item >= 0]
        return row | ({"final_info": plain(row["final_info"])} if "final_info" in row else {})

    return [plain(row) for row in DictInfoToList(envs)._convert_info_to_list(info)]


@every_compiled_id
def test_vector_seeds_next_to_each_other_share_no_instance(env_id):
    envs, seen = gymnasium.make_vec(env_id, 8, n=16), set()
    for seed in 0, 1:
        envs.reset(seed=seed)
        seen |= {envs.instance(row).digest for row in range(8)}
    assert len(seen) == 16


@every_compiled_id
def test_without_autoreset_only_the_chosen_rows_restart(env_id):
    envs = gymnasium.make_vec(env_id, 2, n=6, autoreset_mode=AutoresetMode.DISABLED)
    envs.reset(seed=0)
    before = [envs.instance(row) for row in range(2)]
    envs.reset(options={"reset_mask": np.array([False, True])})
    assert [envs.instance(row) == before[row] for row in range(2)] == [True, False]


@every_compiled_id
def test_observations_are_never_reused(env_id):
    envs = gymnasium.make_vec(env_id, 3, n=6)
    first = envs.reset(seed=0)[0]
    second = envs.step(legal(first["action_mask"], np.random.default_rng(0)))[0]
    assert not data_shares_objects(first, second)
    assert second in envs.observation_space


@every_compiled_id
def test_an_illegal_action_scores_below_any_finish_and_less_badly_later(env_id):
    small = mixed_sizes(env_id)[0]
    env, returns = gymnasium.make(env_id, n=small.n + 2), []
    padding = np.full(env.action_space.shape, env.observation_space["action_mask"].shape[-1] - 2)

    def opening(seed, steps):
        return play(env, env.reset(seed=0, options={"instance": small})[0], seed, steps)

    lasting = next(seed for seed in range(100) if not opening(seed, 2)[-1][2])
    for delay in range(3):
        history = opening(lasting, delay)
        _, reward, terminated, _, info = env.step(padding)
        assert terminated
        assert info == {"illegal_action": True}
        returns.append(reward + sum(step[1] for step in history))
    finishes = [
        sum(step[1] for step in play(env, env.reset(options={"instance": small})[0], seed))
        for seed in range(5)
    ]
    assert returns[0] < returns[1] < returns[2] < min(finishes)


@pytest.mark.parametrize("value", [-2, 2**40, 1.5, "0", None, np.nan])
@every_id
def test_an_action_outside_the_space_is_refused(env_id, value):
    vectors = [gymnasium.make_vec(env_id, 2, n=5)] if env_id in COMPILED else []
    for env in gymnasium.make(env_id, **sized(env_id, 5)), *vectors:
        env.reset(seed=0)
        beyond = getattr(env.action_space, "n", getattr(env.action_space, "nvec", None))
        for action in np.full(env.action_space.shape, value), value, np.zeros(3, int), beyond:
            with pytest.raises(ValueError, match="expected an action"):
                env.step(action)


@every_compiled_id
def test_bad_arguments_are_named(env_id):
    with pytest.raises(TypeError, match="colour"):
        gymnasium.make(env_id, colour="red")
    with pytest.raises(ValueError, match="n must be"):
        gymnasium.make(env_id, n=10**12)
    with pytest.raises(ValueError, match="unknown distribution 'wavy'"):
        gymnasium.make(env_id, distribution="wavy")
    with pytest.raises(ValueError, match="made for n=5"):
        gymnasium.make(env_id, n=5).reset(options={"instance": mixed_sizes(env_id)[1]})
    with pytest.raises(ValueError, match="unknown reset option 'instanse'"):
        gymnasium.make(env_id).reset(options={"instanse": None})


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@every_id
def test_a_copy_goes_on_alone_from_mid_episode(env_id, clone):
    if issubclass(rules_of(env_id), BranchAndBound | FeasibilityPump):
        pytest.skip("a solve of SCIP or HiGHS cannot be copied")
    env = gymnasium.make(env_id, **sized(env_id, 8))
    starts = (play(env, env.reset(seed=seed)[0], seed, steps=3)[-1] for seed in range(100))
    observation = next(step[0] for step in starts if not step[2])
    twin = clone(env)
    assert data_equivalence(play(env, observation, 1), play(twin, observation, 1), exact=True)
    assert data_equivalence(env.reset(), twin.reset(), exact=True)


@every_id
def test_the_picture_follows_the_state(env_id):
    env = gymnasium.make(env_id, **sized(env_id, 8), render_mode="rgb_array")
    observation, before = env.reset(seed=0)[0], env.render()
    play(env, observation, steps=4)
    assert before.shape == (480, 480, 3)
    assert (before != env.render()).any()


@pytest.mark.filterwarnings("default")
@pytest.mark.parametrize("algorithm", ["stable_baselines3.PPO", "sb3_contrib.MaskablePPO"])
@every_id
def test_ppo_updates_the_policy(env_id, algorithm):
    package, name = algorithm.split(".")
    learner = getattr(pytest.importorskip(package), name)
    from l2o_agents.sb3 import make_vec_env

    venv = make_vec_env(env_id, n_envs=4, **sized(env_id, 5))
    if name == "MaskablePPO" and "action_mask" not in venv.observation_space.spaces:
        pytest.skip("all its actions are legal")
    model = learner("MultiInputPolicy", venv, n_steps=8, batch_size=32, n_epochs=2, seed=0)
    before = model.policy.parameters_to_vector()
    after = model.learn(96).policy.parameters_to_vector()
    assert np.isfinite(after).all()
    assert (after != before).any()


def test_importing_loads_nothing_heavy_and_playing_needs_no_torch():
    program = f"""
import sys, gymnasium, l2o_envs
assert not {{"numba", "scipy", "pydantic"}} & sys.modules.keys()
for env_id in {list(ENVIRONMENTS)}:
    gymnasium.make(env_id, render_mode="rgb_array").reset()
assert not {{"torch", "matplotlib"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@every_id
def test_stepping_or_drawing_out_of_order_is_refused(env_id):
    env = gymnasium.make(env_id, **sized(env_id, 5), render_mode="rgb_array")
    for call in env.render, lambda: env.step(env.action_space.sample()):
        with pytest.raises(gymnasium.error.ResetNeeded):
            call()
    play(env, env.reset()[0])
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(env.action_space.sample())
