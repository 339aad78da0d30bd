import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from l2o_envs import KnapsackInstance

ID = "l2o/Knapsack-v0"
AMOUNTS = st.integers(0, 9) | st.integers(2**56, 2**56 + 3)


@given(
    st.lists(st.tuples(AMOUNTS, AMOUNTS), min_size=1, max_size=8),
    st.integers(0, 25) | st.integers(2**57, 2**57 + 9),
    st.sampled_from(["dense", "sparse"]),
    st.randoms(),
)
def test_an_episode_follows_plain_python(items, capacity, reward, random):
    profits, weights = zip(*items, strict=True)
    instance = KnapsackInstance(profits, weights, capacity)
    env = gymnasium.make(ID, n=9, instances=[instance], reward=reward)
    (seen, _), ended, packed, room, total = env.reset(), False, [], capacity, 0
    scale = max([1, *(profit for profit, weight in items if weight <= capacity)])
    while True:
        fitting = [i for i, weight in enumerate(weights) if weight <= room and i not in packed]
        assert seen in env.observation_space
        assert np.flatnonzero(seen["action_mask"]).tolist() == (fitting or [0])
        for item in fitting:
            assert seen["profits"][item] == pytest.approx(profits[item] / scale)
            assert seen["weights"][item] == pytest.approx(weights[item] / max(1, capacity))
        if ended:
            break
        action = random.choice(fitting or [0])
        seen, gain, ended, _, info = env.step(action)
        total += gain
        if fitting:
            packed, room = [*packed, action], room - weights[action]
            assert seen["room"] == pytest.approx(room / max(1, capacity))
    assert not fitting
    assert info["solution"] == packed
    assert info["objective"] == sum(profits[item] for item in packed)
    assert total == pytest.approx(info["objective"] / scale)


def test_rows_of_any_size_and_unit_play_side_by_side():
    instances = [([5], [9], 3), ([0.5, 0.25], [0.1, 0.2], 0.3), ([4, 7, 1], [2, 3, 9], 4)]
    envs = gymnasium.make_vec(ID, 3, n=3, autoreset_mode="Disabled")
    envs.reset(options={"instances": instances})
    _, rewards, ended, _, _ = envs.step([0, 1, 0])
    assert rewards.tolist() == [0, 0.5, 4 / 7]
    assert ended.tolist() == [True, False, True]
    info = envs.step([0, 0, 0])[4]
    assert info["objective"].tolist() == [0, 0.75, 4]
    assert info["solution"].tolist() == [[-1, -1], [1, 0], [0, -1]]


@pytest.mark.parametrize("second", [0, 1])
def test_a_packed_or_too_heavy_item_ends_the_episode(second):
    env = gymnasium.make(ID, instances={"profits": [4, 7, 1], "weights": [2, 3, 2], "capacity": 4})
    env.reset()
    first, (_, reward, ended, _, info) = env.step(0)[1], env.step(second)
    assert (first + reward, ended, info) == (pytest.approx(-1.5), True, {"illegal_action": True})
