import operator
import pickle

import ConfigSpace as cs
import numpy as np
import pytest
from ConfigSpace import forbidden
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.tuning.space import Space


@st.composite
def parameters(draw, name):
    kind = draw(st.sampled_from(["real", "whole", "listed", "ordered", "constant"]))
    log = draw(st.booleans())
    if kind == "real":
        low = draw(st.floats(1e-9, 1e9)) * (1 if log else draw(st.sampled_from([-1, 0, 1])))
        high = low + max(abs(low), 1e-6) * draw(st.floats(1e-3, 1e6))
        return cs.Float(name, (low, high), log=log)
    if kind == "whole":
        low = draw(st.integers(1 if log else -1000, 1000))
        return cs.Integer(
            name, (low, low + draw(st.integers(1, 9) | st.integers(1, 2**32))), log=log
        )
    values = draw(st.sampled_from([["a"], [False, True], [4, 1, 2], ["x", 0.5, None, "y"]]))
    if kind == "constant":
        return cs.Constant(name, values[0])
    return cs.Categorical(name, values, ordered=kind == "ordered")


@st.composite
def spaces(draw):
    """Three parameters of any kind, of which the last two may hang on a chain of switches."""
    definition = cs.ConfigurationSpace()
    outer, inner = (cs.Categorical(name, ["on", "off"]) for name in ("outer", "inner"))
    first, second, third = (draw(parameters(name)) for name in "abc")
    definition.add(outer, inner, first, second, third)
    if draw(st.booleans()):
        pairs = (inner, outer), (second, outer), (third, inner)
        definition.add(cs.EqualsCondition(child, parent, "on") for child, parent in pairs)
    return Space(definition)


def points_in(space, seed):
    rng = np.random.default_rng(seed)
    shape = 40, len(space)
    near = space.default + rng.normal(0, 1e-4, shape)
    return np.vstack([rng.random(shape), rng.integers(0, 2, shape), near, rng.random(shape) ** 9])


@settings(max_examples=100)
@given(spaces(), st.integers(0, 99))
def test_snapped_points_and_configurations_match_one_to_one(space, seed):
    points = points_in(space, seed)
    snapped = space.snap(points)
    configurations = space.decode_all(points)[0]
    assert ((snapped >= 0) & (snapped <= 1)).all()
    assert (space.snap(snapped) == snapped).all()
    assert space.decode_all(snapped)[0] == configurations
    assert len({*map(tuple, snapped)}) == len({tuple(each.items()) for each in configurations})
    for point, values in zip(snapped[::8], configurations[::8], strict=True):
        assert (space.encode(values) == point).all()
        for name, value in values.items():
            parameter = space.definition[name]
            assert not hasattr(parameter, "lower") or parameter.lower <= value <= parameter.upper


@given(spaces())
def test_the_default_point_is_the_default_configuration(space):
    assert (space.encode({}) == space.default).all()
    defaults = {name: space.definition[name].default_value for name in space.names}
    assert space.decode(space.default) == defaults


@settings(max_examples=100)
@given(spaces(), st.integers(0, 99), st.sampled_from([1e-6, 0.2, 3]))
def test_a_mutation_changes_exactly_one_active_parameter(space, seed, spread):
    points = space.snap(points_in(space, seed))
    mutants = space.mutate(points, np.random.default_rng(seed), spread)
    assert (space.snap(mutants) == mutants).all()
    for old, new in zip(space.decode_all(points)[0], space.decode_all(mutants)[0], strict=True):
        assert sum(old[name] != new[name] for name in old.keys() & new.keys()) == 1


@pytest.mark.parametrize("bounds", [(1e-7, 1e-6), (0.1, 7.0), (1e6, 1e14)])
@pytest.mark.parametrize("log", [False, True])
def test_real_values_are_short_numbers_spread_over_their_scale(bounds, log):
    definition = cs.ConfigurationSpace()
    definition.add(cs.Float("x", bounds, log=log, default=bounds[0]))
    space = Space(definition)
    values = [
        each["x"] for each in space.decode_all(space.sample(np.random.default_rng(0), 500))[0]
    ]
    assert all(float(f"{value:.5g}") == value for value in values)
    law = stats.loguniform(*bounds) if log else stats.uniform(bounds[0], bounds[1] - bounds[0])
    assert stats.kstest(values, law.cdf).pvalue > 0.01


def test_whole_numbers_are_equally_likely_at_the_bounds_too():
    space = Space(cs.ConfigurationSpace({"n": (1, 4)}))
    drawn = space.decode_all(space.sample(np.random.default_rng(0), 2000))[0]
    assert stats.chisquare(np.bincount([each["n"] for each in drawn])[1:]).pvalue > 0.01


@pytest.mark.parametrize(
    ("name", "holds"),
    [
        ("Equals", operator.eq),
        ("LessThan", operator.lt),
        ("LessThanEquals", operator.le),
        ("GreaterThan", operator.gt),
        ("GreaterThanEquals", operator.ge),
    ],
)
def test_each_of_configspaces_clauses_and_relations_is_obeyed_exactly(name, holds):
    cases = [{"x": x / 10, "y": y / 10} for x in range(1, 10) for y in range(1, 10)]
    for kind in "Clause", "Relation":
        definition = cs.ConfigurationSpace({"guard": [False, True]})
        x, y = cs.Float("x", (0.1, 3), log=True), cs.Float("y", (-0.7, 1))
        rule = getattr(forbidden, f"Forbidden{name}{kind}")(x, 0.3 if kind == "Clause" else y)
        guard = cs.ForbiddenEqualsClause(definition["guard"], True)
        definition.add(x, y, cs.ForbiddenAndConjunction(guard, rule))
        space = pickle.loads(pickle.dumps(Space(definition)))
        allowed = space.allowed([space.encode(case | {"guard": True}) for case in cases])
        ruled = [holds(case["x"], 0.3 if kind == "Clause" else case["y"]) for case in cases]
        assert (~allowed).tolist() == ruled


def test_an_inactive_parent_is_not_unequal_to_a_value():
    definition = cs.ConfigurationSpace({"a": ["on", "off"], "b": ["x", "y"], "c": (0, 9)})
    a, b, c = (definition[name] for name in "abc")
    definition.add(cs.EqualsCondition(b, a, "on"), cs.NotEqualsCondition(c, b, "y"))
    space = Space(definition)
    assert space.decode(space.encode({"a": "off"})) == {"a": "off"}


@pytest.mark.parametrize("values", [{"z": 1}, {"n": 10}, {"n": 1.5}, {"n": "1"}, {"c": "z"}])
def test_a_value_outside_the_space_is_refused(values):
    with pytest.raises(InputError, match=next(iter(values))):
        Space(cs.ConfigurationSpace({"n": (0, 9), "c": ["x", "y"]})).encode(values)
