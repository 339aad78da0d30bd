import csv
import os
from fractions import Fraction
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from l2o_envs import InputError, KnapsackInstance, read, score
from l2o_envs.problems import problem_for
from l2o_envs.problems.knapsack.problem import KNAPSACK
from l2o_leaderboards.catalog import find_benchmark

DATA = Path(os.environ["L2O_DATA"]) / "knapsack"
published = pytest.mark.skipif(not DATA.is_dir(), reason="needs the files in $L2O_DATA/knapsack")
THREE = KnapsackInstance([6, 10, 12], [1, 2, 3], 5)
BLOCK = "{}\nn 3\nc {}\nz 22\ntime 0.00\n1,6,1,0\n2,10,2,1\n3,12,3,1\n-----\n\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="items.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("name", "text", "tells"),
    [
        ("a.kp", "3 5\n6 1\n10 2\n12 3\n", True),
        ("a.txt", "3 5\n6 1\n10 2\n12 3\n0 1 1\n", False),
        ("a", "\ufeff# three\r\n3\t5\r\n\r\n6.0\t1\r\n1e1\t2\r\n12\t3", False),
        ("test.in", "3\n0 6 1\n1 10 2\n2 12 3\n5\n", True),
        ("a.txt", "3\n0 6 1\n1 10 2\n2 12 3\n5\n", False),
        ("a.csv", BLOCK.format("mine", 5), True),
        ("a.csv", "profit,weight,capacity\n6,1,5\n10,2,\n12,3,\n", True),
        (
            "a.csv",
            "Capacity:;5\n\nItem;Weight (kg);VALUE\na;1,0;6\nb;2;10\nc;3;12\nTotal;6;28",
            True,
        ),
        ("a.csv", "name,value,weight,capacity\na,6,1,5\nb,10,2\nc,12,3\nGrand total,28,6", True),
        ("a.csv", "name,value,weight,capacity\nTotal,28,6,5\na,6,1\nb,10,2\nc,12,3", True),
        ("a.csv", "name,value,weight,capacity\na,6,1,5\nb,10,2\nc,12,3\n,28,6", True),
        ("a.csv", "value,cost,weight (kg),capacity [KG]\n6,9,1,5\n10,9,2\n12,9,3", True),
        ("a.tsv", "benefit\tcost\n6\t1\n10\t2\n12\t3\nbudget\t5\n", True),
    ],
)
def test_each_layout_gives_the_same_instance(saved, name, text, tells):
    path = saved(text, name)
    assert read(path, problem="knapsack") == THREE
    if tells:
        assert read(path) == THREE
    else:
        with pytest.raises(InputError):
            read(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3 5\n6 1\n10 2\n", "3 items are announced, but 2 follow"),
        ("1 5\n6 1\n10 2\n", "line 3: 1 items are announced, but more"),
        ("2 5\n6 1\n10 -2\n", "line 3: -2 is negative"),
        ("2 5\n6 1\n10 nan\n", "line 3: 'nan' is not a number"),
        ("1 5\n6 1e999999999\n", "line 2: .* is not a number"),
        ("1 5\n6 1e999\n", r"may each total 2\*\*61"),
        ("99999999999 5\n6 1\n", "line 1: the number of items must be"),
        ("3 2\n1 2 1\n2 3 1\n", "line 2: expected 'profit weight'"),  # a graph of Gset
        ("3 2\n57\n191\n8\n", "line 2: expected 'profit weight'"),  # bays and cranes
        ("1\n0 6 1\n", "ends before the line 'capacity'"),
        (BLOCK.format("a", 5).replace("n 3", "n 2"), "line 8: expected the name of an instance"),
        ("profit,weight\n6,1\n", "the capacity is missing"),
        ("profit,weight,capacity\n6,1,5\n7,1,6\n", "line 3: the capacity is 6 here, but 5"),
        ("profit,weight,capacity\n6,,5\n", "line 2: a number is missing"),
        ("profit,weight,capacity\n6,1,5,5\n", "line 2: more cells"),
        ("profit;weight;capacity\n6;1,000;5\n", "line 2: the comma in '1,000' may mark"),
        ("profit,weight,capacity,quantity\n6,1,5,2\n", "give each copy a row"),
        ("profit,weight,volume,capacity\n6,1,5,2\n", "second constraint"),
        ("value,cost,weight,budget\n6,1,5,2\n", "'budget' may limit 'cost' or 'weight'"),
        ("capacity,2\nvalue,cost,size\n6,1,5\n", "'capacity' may limit 'cost' or 'size'"),
        ("value,weight (g),capacity (kg)\n6,500,2\n", "in one unit"),
        ("name,value,weight,budget\nBP,6,1,5\nTotal,9,2\n", "line 3: 'Total' does not hold"),
        ("name,value,weight,budget\na,6,1,5\nb,8,3\nAverage,7,2\n", "line 4: 'Average' does not"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(saved, text, message):
    with pytest.raises(InputError, match=f"items.txt.*{message}"):
        read(saved(text), problem="knapsack")


def test_numbers_are_exact_where_floats_are_not(saved):
    big = read(saved(f"2 {2**59}\n{2**55 + 1} {2**59}\n1 {2**59 + 1}\n", "a.kp"))
    assert score(big, [0]) == 2**55 + 1
    with pytest.raises(InputError, match="the items weigh"):
        score(big, [1])
    for tenths in read(saved("2 0.3\n1 0.1\n1.25 0.2\n", "b.kp")), ([1, 1.25], [0.1, 0.2], 0.3):
        assert score(KNAPSACK.instance(tenths), [0, 1]) == 2.25


@given(st.lists(st.floats(0, 1e6), min_size=1, max_size=30), st.floats(1e-3, 1e7))
def test_rounding_a_floats_last_digits_never_admits_a_packing(weights, capacity):
    weights = [*weights, 1.0]
    x = KNAPSACK.instance(
        {"values": np.ones(len(weights)), "weights": weights, "capacity": capacity}
    )
    unit = Fraction(1, 10**x.decimals)
    assert 0 <= Fraction(repr(capacity)) - x.capacity * unit < unit
    for weight, whole in zip(weights, x.weights.tolist(), strict=True):
        assert 0 <= whole * unit - Fraction(repr(weight)) < min(unit, 1e-10)


@pytest.mark.parametrize("bad", [3, ([1], [1]), (["1"], [1], 1), ([1], [1, 2], 1), ([], [], 1)])
def test_a_bad_object_is_refused(bad):
    with pytest.raises(InputError):
        KNAPSACK.instance(bad)


@pytest.mark.parametrize("distribution", ["uniform", "multi-group"])
def test_what_is_written_is_read_again(tmp_path, distribution):
    (instance,) = KNAPSACK.generate(40, 1, distribution)
    KNAPSACK.write(tmp_path / "a.kp.gz", instance)
    assert read(tmp_path / "a.kp.gz") == instance
    for packing in [], [39, 3]:
        KNAPSACK.write_solution(tmp_path / "a.sol", instance, np.array(packing, int))
        assert score(tmp_path / "a.kp.gz", tmp_path / "a.sol") == score(instance, packing)


def test_each_instance_of_a_file_can_be_reached(saved):
    path = saved(BLOCK.format("a", 5) + BLOCK.format("b", 4), "two.csv")
    assert read(f"{path}#2").capacity == 4
    for source in path, [path], path.parent:
        env = gymnasium.make("l2o/Knapsack-v0", instances=source)
        assert {env.reset(seed=seed)[1]["instance"].name for seed in range(9)} == {"a", "b"}
    for wrong in path, f"{path}#0", f"{path}#3":
        with pytest.raises(InputError, match=r"from two\.csv#1 to two\.csv#2"):
            read(wrong)
    saved(BLOCK.format("c", 3), "two.csv")
    assert read(path).name == "c"


@pytest.mark.parametrize(
    "text", ["x,y,value,size\n0,1,5,5\n", "shop,lat,lon\nValue Mart by Cost Cutters,1,2\n"]
)
def test_a_sheet_of_places_is_not_taken_for_items(saved, text):
    assert problem_for(saved(text, "a.csv")).name == "tsp"


def test_a_sheets_names_are_shown(saved):
    instance = read(saved("name,value,weight,capacity\ntent,6,1,5\nstove,10,2,5\n", "a.csv"))
    assert KNAPSACK.solution_lines(instance, np.array([1])) == ["1 'stove'", "1 packed, weighing 2"]


@published
def test_pisingers_solutions_reach_his_optima():
    cases = find_benchmark(DATA / "pisinger").cases()
    files = sorted(DATA.glob("pisinger/knap*"))
    blocks = [block for file in files for block in file.read_text().split("-----")[:-1]]
    assert len(cases) == 600
    for case, block in zip(cases, blocks, strict=True):
        flags = [row[3] == "1" for row in csv.reader(block.splitlines()) if len(row) == 4]
        assert score(case.instance, np.flatnonzero(flags)) == case.reference


@published
def test_combos_solutions_of_jookens_instances_reach_their_optima():
    cases = find_benchmark(DATA / "jooken").cases()
    assert [case.reference for case in cases].count(None) == 4
    for name, instance, optimum, *_ in (case for case in cases if case.reference):
        assert read(DATA / "jooken" / name / "test.in").name == name
        items = list(zip(instance.profits.tolist(), instance.weights.tolist(), strict=True))
        packing = []
        for line in (DATA / "jooken" / name / "outp.out").read_text().splitlines()[1:]:
            packing.append(items.index(tuple(map(int, line.split()))))
            items[packing[-1]] = None
        assert score(instance, packing) == optimum


@published
def test_the_plain_files_tell_their_problem():
    cases = find_benchmark(DATA / "plain").cases()
    assert len(cases) == 8
    for name, instance, optimum, *_ in cases:
        path = DATA / "plain" / name
        assert problem_for(path) is KNAPSACK
        if name.startswith("knapPI"):
            flags = np.array(path.read_text().split()[-instance.n :], int)
            assert score(instance, np.flatnonzero(flags)) == optimum
    assert read(DATA / "plain/f5_l-d_kp_15_375").weights[0] == 56_358_531


@pytest.mark.parametrize("body", ["2 9\n5 4\n7 6\n", "2\n0 5 4\n1 7 6\n9\n"])
def test_a_title_above_a_published_layout_is_passed_over(body, tmp_path):
    (path := tmp_path / "mine.txt").write_text(f"My 2 items\n\n{body}")
    assert KNAPSACK.read(path) == KnapsackInstance([5, 7], [4, 6], 9)
