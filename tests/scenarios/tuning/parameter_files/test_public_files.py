"""Real parameter files, against a reading of them that shares no code with ours."""

import os
import re
from pathlib import Path

import numpy as np
import pytest

from l2o_envs.scenarios.tuning.parameter_files import read_space
from l2o_envs.scenarios.tuning.space import Space

#: Parameters, conditional parameters and forbidden clauses.
FILES = {
    "ceps-ga.pcs": (14, 0, 0),
    "ceps-lkh.pcs": (26, 1, 0),
    "clasp-3.1.4.pcs": (98, 63, 2),
    "cplex12.6.pcs": (74, 4, 0),
    "irace-acotsp-parameters.txt": (11, 5, 1),
    "lkh.pcs": (23, 3, 0),
    "lpg-new-syntax.pcs": (67, 22, 2),
    "spear-new-syntax.pcs": (26, 9, 0),
    "spear-old-syntax.pcs": (26, 9, 0),
}


def public(name):
    path = Path(os.environ["L2O_DATA"]) / "pcs" / name
    if not path.exists():
        pytest.skip(f"needs $L2O_DATA/pcs/{name}")
    return path


def items(text):
    return [item.strip(' "') for item in text.split(",")]


def comparisons(text):
    """These files only have conjunctions of (name, whether it is among some values, the values)."""
    for part in re.split(r"&+|,(?=[^,]*=)", text):
        name, sign, values = re.split(r"( in |%in% c|==|!=|=)", part.strip(" (){}"))
        yield name.strip(), sign != "!=", items(values.strip(" (){}"))


def plain_reading(path):
    domains, conditions, forbidden = {}, {}, []
    for line in path.read_text().splitlines():
        head, _, condition = line.split("#")[0].strip().partition("|")
        if head in ("", "Conditionals:", "[forbidden]"):
            continue
        if head[0] in "{(":
            forbidden.append(list(comparisons(head)))
            continue
        name = re.split(r"[\s{\[]", head)[0]
        if condition:
            conditions.setdefault(name, []).extend(comparisons(condition))
        if found := re.search(r"[{\[(](.*?)[}\])](\s*\[(.*?)\])?", head):
            listed = "{" in head or " c " in head
            whole = bool(re.search(r" integer | i  |\]\s*il?\s*$", head))
            domains[name] = listed, whole, items(found[1]), found[3]
    return domains, conditions, forbidden


def same(value, text):
    return str(value) == text or (not isinstance(value, str) and value == float(text))


def all_hold(tests, values):
    return all(
        name in values and any(same(values[name], text) for text in texts) == among
        for name, among, texts in tests
    )


@pytest.mark.parametrize("name", FILES)
def test_a_public_file_loads_whole_and_its_configurations_obey_it(name):
    definition = read_space(public(name))
    domains, conditions, forbidden = plain_reading(public(name))
    assert (len(domains), len(conditions), len(forbidden)) == FILES[name]
    assert set(definition) == set(domains)
    assert {condition.child.name for condition in definition.conditions} == set(conditions)
    assert len(definition.forbidden_clauses) == len(forbidden)
    for key, (*_, default) in domains.items():
        assert default is None or same(definition[key].default_value, default)

    space, rng = Space(definition), np.random.default_rng(0)
    sampled = space.sample(rng, 150)
    corners = rng.integers(0, 2, sampled.shape)
    points = np.vstack([sampled, space.mutate(sampled, rng), corners, rng.random(sampled.shape)])
    configurations, allowed = space.decode_all(points)
    assert allowed[: len(sampled)].all()
    assert allowed.all() == (not forbidden)
    for values, legal in zip(configurations, allowed, strict=True):
        assert legal == (not any(all_hold(clause, values) for clause in forbidden))
        assert set(values) == {key for key in domains if all_hold(conditions.get(key, []), values)}
        for key, value in values.items():
            listed, whole, texts, _ = domains[key]
            if listed:
                assert str(value) in texts
            else:
                assert float(texts[0]) <= value <= float(texts[1])
                assert isinstance(value, int) == whole
    for point, values in zip(sampled[:30], configurations, strict=False):
        assert (space.encode(values) == point).all()


def test_the_two_syntaxes_of_spear_agree_on_its_numbers():
    old, new = (read_space(public(f"spear-{age}-syntax.pcs")) for age in ("old", "new"))
    ranges = [name for name in new if hasattr(new[name], "lower")]
    assert len(ranges) == 14
    for name in ranges:
        for fact in "lower", "upper", "log", "default_value":
            assert getattr(old[name], fact) == getattr(new[name], fact)
