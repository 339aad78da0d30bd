"""Expressions mean what R's three-valued logic says, with NA for an inactive parameter."""

import operator
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.tuning.parameter_files import read_space
from l2o_envs.scenarios.tuning.space import Space

TABLE = {
    "mode": ["a", "b", "c"],
    "n": {"range": [1, 4], "when": "mode != a"},
    "m": {"range": [2, 5], "when": "n > 1 || mode == c"},
    "x": {"range": [0.0, 4.0]},
    "k": {"values": [3, 1, 2]},
    "guard": [False, True],
}
GRID = {"mode": "abc", "n": [1, 2, 3, 4], "m": [2, 3, 5], "x": [0, 1.5, 3, 4], "k": [1, 3]}
SIGNS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt}
SIGNS |= {">": operator.gt, "<=": operator.le, ">=": operator.ge}
CASES = [dict(zip(GRID, row, strict=True)) for row in product(*GRID.values())]


def present(case):
    n = case["n"] if case["mode"] != "a" else None
    return case | {"n": n, "m": case["m"] if (n or 0) > 1 or case["mode"] == "c" else None}


def compared(left, sign, right):
    def value(values):
        pair = values.get(left, left), values.get(right, right)
        return None if None in pair else SIGNS[sign](*pair)

    return f"{left} {sign} {right}", value


def member(name, word, listed):
    def value(values):
        return None if values[name] is None and word == "in" else values[name] in listed

    inside = ", ".join(map(repr, listed))
    return f"{name} in {{{inside}}}" if word == "in" else f"{name} %in% c({inside})", value


def opposite(part):
    return f"!({part[0]})", lambda values: {True: False, False: True}.get(part[1](values))


def combined(first, sign, second):
    def value(values):
        both, decisive = [first[1](values), second[1](values)], "|" in sign
        return decisive if decisive in both else None if None in both else not decisive

    return f"({first[0]} {sign} {second[0]})", value


def expressions(relations):
    numbers, signs = st.sampled_from([-1, 1, 1.5, 2, 3, 4, 5, 9]), st.sampled_from(list(SIGNS))
    ranges, words = st.sampled_from("nmx"), st.sampled_from(["in", "%in%"])
    atoms = st.one_of(
        st.builds(compared, ranges, signs, numbers | st.sampled_from(relations)),
        st.builds(compared, numbers | st.just("k"), signs, ranges),
        st.builds(member, ranges, words, st.lists(numbers, min_size=1, max_size=3)),
        st.builds(member, st.just("mode"), words, st.sampled_from([["a"], ["b", "c"]])),
    )
    joins = st.sampled_from(["&", "&&", "|", "||"])
    return st.recursive(
        atoms,
        lambda inner: st.builds(opposite, inner) | st.builds(combined, inner, joins, inner),
        max_leaves=4,
    )


def points_of(space):
    alone = Space(read_space({name: {**entry, "when": None} for name, entry in tables().items()}))
    points = np.tile(space.default, (len(CASES), 1))
    for name, values in (GRID | {"guard": [True]}).items():
        places = {value: alone.encode({name: value})[alone.names.index(name)] for value in values}
        points[:, space.names.index(name)] = [places[case.get(name, True)] for case in CASES]
    return points


def tables():
    return {
        k: entry if isinstance(entry, dict) else {"values": entry} for k, entry in TABLE.items()
    }


@settings(max_examples=120)
@given(expressions(relations="nmxk"))
def test_a_forbidden_expression_rules_out_exactly_where_it_is_true(expression):
    text, value = expression
    space = Space(read_space(TABLE, forbidden=[f"guard && {text}"]))
    expected = [value(present(case)) is not True for case in CASES]
    assert space.allowed(points_of(space)).tolist() == expected


@settings(max_examples=120)
@given(expressions(relations="k"))
def test_a_parameter_is_active_exactly_where_its_condition_is_true(expression):
    text, value = expression
    space = Space(read_space(TABLE | {"child": {"range": [0, 9], "when": f"!guard || {text}"}}))
    active = space.active(points_of(space))[:, space.names.index("child")]
    assert active.tolist() == [value(present(case)) is True for case in CASES]


def test_and_binds_more_tightly_than_or():
    space = Space(read_space(TABLE, forbidden=["mode == b || mode == c && x > 3"]))
    asked = [{"mode": "b", "x": 0}, {"mode": "c", "x": 0}, {"mode": "c", "x": 4}]
    assert [space.allowed(space.encode(values)) for values in asked] == [False, True, False]


def test_ordered_values_are_compared_by_their_order():
    level = {"values": ["low", "mid", "high"], "ordered": True}
    space = Space(read_space({"level": level, "more": {"range": [0, 9], "when": "level >= mid"}}))
    active = ["more" in space.decode(space.encode({"level": each})) for each in level["values"]]
    assert active == [False, True, True]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("n + m > 3", "arithmetic and function calls"),
        ("is.na(n)", "arithmetic and function calls"),
        ("n > m*2", "'m\\*2' is not a number"),
        ("n %in% 1:3", "'1:3' is not a number"),
        ("n in [1, 3]", "expected a list"),
        ("1 < n < 3", "expected '&&'"),
        ("(n > 1", "expected '\\)'"),
        ("", "the expression ends"),
        ("nn > 1", "no parameter 'nn'"),
        ("mode == d", "'d' is not among the values of mode"),
        ("mode < b", "cannot be compared"),
        ("!" * 500 + "guard", "nested"),
    ],
)
def test_what_cannot_be_expressed_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read_space(TABLE, forbidden=[text])


def test_code_in_a_condition_is_not_run(tmp_path):
    text = f"__import__('pathlib').Path('{tmp_path}/ran').touch() == 1"
    with pytest.raises(InputError, match="function calls"):
        read_space(TABLE | {"child": {"range": [0, 9], "when": text}})
    assert not (tmp_path / "ran").exists()
