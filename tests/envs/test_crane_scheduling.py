"""The environment's recurrence and mask, against the checker."""

import copy
from contextlib import suppress
from itertools import product

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from l2o_envs import CraneInstance, InputError, score

ID = "l2o/CraneScheduling-v0"


def endings(env, observation):
    for crane in np.flatnonzero(observation["action_mask"]):
        seen, _, ended, _, info = (twin := copy.deepcopy(env)).step(crane)
        yield from [(tuple(info["solution"]), info["objective"])] if ended else endings(twin, seen)


@settings(max_examples=15)
@given(st.lists(st.integers(0, 9), min_size=6, max_size=6), st.integers(2, 4))
def test_the_masks_allow_exactly_what_the_checker_passes(times, cranes):
    ship, valid = CraneInstance(times, cranes), {}
    for solution in product(*(range(min(bay + 1, cranes)) for bay in range(6))):
        with suppress(InputError):
            valid[solution] = score(ship, solution)
    env = gymnasium.make(ID, instances=[ship], n=7, cranes=5)
    assert dict(endings(env, env.reset()[0])) == valid


def test_dense_rewards_are_the_rises_of_the_bound():
    env = gymnasium.make(ID, instances=[CraneInstance([5, 9, 2, 1], 2)])
    env.reset()
    steps = [env.step(crane) for crane in (0, 1, 0, 1)]
    assert [9 * step[1] for step in steps] == pytest.approx([-9, -2, 0, 0])
    assert 9 * steps[1][0]["ready"] == pytest.approx([9, 9])
    assert steps[1][0]["next_bay"] == pytest.approx([2 / 9, 2 / 4, 3 / 17])


def test_the_number_of_cranes_is_chosen_and_kept_to():
    env = gymnasium.make(ID, n=20, cranes=7)
    assert env.reset()[1]["instance"].cranes == env.action_space.n == 7
    with pytest.raises(InputError, match="made for cranes=7"):
        env.reset(options={"instance": {"times": [1] * 9, "cranes": 8}})


def test_a_mapping_is_one_ship_and_no_list_of_files():
    env = gymnasium.make(ID, instances={"times": [5, 9, 2, 1], "cranes": 2})
    env.reset()
    assert [env.step(crane)[4] for crane in (0, 1, 0, 1)][-1]["objective"] == 11
