"""The instance, its files and the checker, against a simulation of each unit of time."""

import os
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from l2o_envs import CraneInstance, InputError, read, score
from l2o_envs.core.errors import InvalidSolutionError
from l2o_envs.problems.cranes.problem import CRANES
from l2o_envs.problems.cranes.schedule import check_schedule, crane_lines

TALK = CraneInstance([5, 9, 2, 1], 2)


def can_stand(ship, working):
    """Whether all cranes have places on the quay, in order, with some at given bays."""
    return any(
        all(places[crane] == bay for bay, crane in working)
        for places in combinations(range(ship.n), ship.cranes)
    )


@settings(max_examples=300)
@given(st.data())
def test_a_timed_schedule_passes_if_the_cranes_can_stand_somewhere_at_all_times(data):
    n = data.draw(st.integers(1, 6))
    rows = st.lists(st.integers(0, 3), min_size=n, max_size=n)
    ship = CraneInstance(np.add(data.draw(rows), 1), data.draw(st.integers(1, min(n, 4))))
    assigned, starts = np.array(data.draw(rows)) % ship.cranes, 2 * np.array(data.draw(rows))
    busy = [np.flatnonzero((starts <= t) & (t < starts + ship.times)) for t in range(10)]
    if all(can_stand(ship, [(bay, assigned[bay]) for bay in bays]) for bays in busy):
        check_schedule(ship, assigned, starts)
    else:
        with pytest.raises(InvalidSolutionError):
            check_schedule(ship, assigned, starts)


def test_a_crane_waits_for_those_to_its_right():
    assert score(TALK, [0, 1, 0, 1]) == 11  # bay 2 is begun at 9, not at 5
    assert crane_lines(TALK, np.array([0, 0, 1, 1])) == [
        "Crane 0, done at 14: bays 0-1",
        "Crane 1, done at 3: bays 2-3",
    ]


@pytest.mark.parametrize(
    ("solution", "cause"),
    [
        ([1, 1, 1, 2, 2], "no room for the cranes to its left"),
        ([0, 1, 1, 1, 1], "no room for the cranes to its right"),
        ([0, 0, 2, 2, 2], "at time 5, crane 0 at bay 1 with crane 2 at bay 2 leaves no room"),
        ([0, 1, 2, 3, 2], "not one of 0 to 2"),
        ([0, 1, 2], "for each of 5 bays"),
    ],
)
def test_a_broken_rule_is_named(solution, cause):
    with pytest.raises(InvalidSolutionError, match=cause):
        score(CraneInstance([5, 5, 6, 1, 1], 3), solution)


@pytest.mark.parametrize(
    ("times", "cranes", "cause"),
    [([1.5], 1, "whole"), ([-1], 1, "negative"), ([1], 2, "no room"), ([1e14], 1, "limit")],
)
def test_a_bad_instance_is_refused(times, cranes, cause):
    with pytest.raises(InputError, match=cause):
        CraneInstance(times, cranes)


@pytest.mark.parametrize(
    "text",
    [
        "4 2\n5 9 2 1",
        "\ufeff4\t2\r\n5\r\n9\r\n\r\n2\r\n1\r\n",
        "Bays;Cranes\n4;2\n5;\n9;\n2;\n1.0;\n",
        "# a ship\n4,2\n5,9,2,1\n",
    ],
)
def test_files_as_people_save_them(text, tmp_path):
    (tmp_path / "ship.txt").write_text(text)
    assert read(tmp_path / "ship.txt", problem="cranes") == TALK


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("6 2\n1 2 1\n2 3 1\n", "a graph's edges"),
        ("3 2\n4 1\n5 1\n6 2\n", "looks like a knapsack"),
        ("3 2\n4\n5\n", "line 1: 3 bays, but 2 times"),
        ("3 2\n4\n5.5\n6\n", "line 3: '5.5' is not a whole number"),
        ("3\n4\n5\n6\n", "line 1: expected two numbers"),
    ],
)
def test_other_files_are_not_taken_for_ships(text, cause, tmp_path):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "a.txt", problem="cranes")


def test_files_are_read_back(tmp_path):
    CRANES.write(tmp_path / "ship.dat", TALK)
    CRANES.write_solution(tmp_path / "plan.csv", TALK, np.array([0, 1, 0, 1]))
    assert "2,0,9,11\n" in (tmp_path / "plan.csv").read_text()
    (tmp_path / "plain.txt").write_text("0 1 0 1\n")
    assert score(tmp_path / "ship.dat", tmp_path / "plan.csv") == 11
    assert score(tmp_path / "ship.dat", tmp_path / "plain.txt") == 11
    for problem in "knapsack", "maxcut":
        with pytest.raises(InputError):
            read(tmp_path / "ship.dat", problem=problem)


def test_the_public_files_match_their_names():
    if not (files := list(Path(os.environ["L2O_DATA"]).glob("qcsp/*.dat"))):
        pytest.skip("needs the crane files in $L2O_DATA/qcsp")
    for ship in map(read, files):
        assert ship.name == f"{ship.n}_{ship.cranes}_{ship.times.sum()}"
