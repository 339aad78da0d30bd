import json

import ConfigSpace as cs
import pytest

from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.tuning.parameter_files import read_space
from l2o_envs.scenarios.tuning.space import Space

OLD = """\
rule {luby, fixed} [luby]  # a comment
period [10, 1000] [100]il
decay [0.5,1][0.9]
Conditionals:
period | rule in {luby}
Forbidden:
{rule=fixed, decay=1}
"""
NEW = """\
period | rule == luby
rule categorical {luby, fixed} [luby]
period integer [10, 1000] [100] log
decay real [0.5, 1] [0.9]
{rule == fixed && decay >= 1}
"""
IRACE = """\
# name  switch      type   values
rule    "--rule="   c      ("luby", fixed)
period  "-p # "     i,log  (10, 1000)  | rule %in% c("luby")
decay   ""          r      (0.5, 1)
[forbidden]
rule == "fixed" & !(decay < 1)
[global]
digits = 3
"""
HANDWRITTEN = """\
hyperparameters:
- {name: rule, type: categorical, choices: !!python/tuple [luby, fixed], probabilities: null}
- {name: period, type: uniform_int, lower: 10, upper: 1e3, default: 100, log: true, q: null}
- {name: decay, type: uniform_float, lower: 5e-1, upper: 1, default: 0.9}
conditions: [{type: EQ, child: period, parent: rule, value: luby}]
forbiddens:
- type: AND
  clauses: [{type: EQUALS, name: rule, value: fixed}, {type: EQUALS, name: decay, value: 1.0}]
"""


@pytest.fixture
def read(tmp_path):
    def read(text, name="space.pcs", **options):
        (tmp_path / name).write_bytes(text.encode())
        return read_space(tmp_path / name, **options)

    return read


def reference():
    space = cs.ConfigurationSpace()
    rule = cs.Categorical("rule", ["luby", "fixed"])
    period = cs.Integer("period", (10, 1000), default=100, log=True)
    decay = cs.Float("decay", (0.5, 1), default=0.9)
    both = cs.ForbiddenInClause(rule, ["fixed"]), cs.ForbiddenEqualsClause(decay, 1.0)
    space.add(rule, period, decay, cs.InCondition(period, rule, ["luby"]))
    space.add(cs.ForbiddenAndConjunction(*both))
    return space


def behaviour(definition):
    space = Space(definition)
    points = [[a, b, c] for a in (0, 0.4, 1) for b in (0, 1) for c in (0, 0.3, 1)]
    configurations, allowed = space.decode_all([*points, space.default])
    return configurations, allowed.tolist()


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "name"), [(OLD, "a.pcs"), (NEW, "a.txt"), (IRACE, "a.txt"), (HANDWRITTEN, "a.yml")]
)
def test_every_format_gives_the_same_space(read, text, name, ending):
    defaults = {"decay": 0.9} if text == IRACE else None
    definition = read("\ufeff" + text.replace("\n", ending), name, defaults=defaults)
    assert behaviour(definition) == behaviour(reference())


@pytest.mark.parametrize("suffix", ["json", "yaml"])
def test_what_configspace_writes_is_read_back(tmp_path, suffix):
    space = reference()
    space.add(cs.Constant("fixed", "on"), cs.OrdinalHyperparameter("level", [1, 2, 4]))
    space.add(cs.Float("prior", (0, 1), distribution=cs.Normal(0.5, 0.1)))
    space.add(cs.Categorical("weighted", [True, None], weights=[1, 3]))
    space.add(cs.ForbiddenGreaterThanRelation(space["prior"], space["decay"]))
    getattr(space, f"to_{suffix}")(tmp_path / f"space.{suffix}")
    assert (
        read_space(tmp_path / f"space.{suffix}").to_serialized_dict() == space.to_serialized_dict()
    )


def test_a_table_gives_the_same_space():
    period = {"range": [10, 1000], "log": True, "when": "rule == luby"}
    table = {"rule": ["luby", "fixed"], "period": period, "decay": (0.5, 1)}
    definition = read_space(
        table, defaults={"decay": 0.9}, forbidden=["rule == fixed & decay == 1"]
    )
    assert behaviour(definition) == behaviour(reference())


def test_a_space_takes_other_defaults_and_stays_as_it_was():
    space = reference()
    assert read_space(space, defaults={"rule": "fixed"})["rule"].default_value == "fixed"
    assert space == reference()


def test_choices_are_numbers_only_if_that_keeps_their_spelling(read):
    space = read("a {1, 0.5, -2} [0.50]\nb {0.10, 0.2} [0.1]\nc {007, 8} [8]\nd {1, x} [1]")
    assert [list(space[name].choices) for name in "abcd"] == [
        [1, 0.5, -2],
        ["0.10", "0.2"],
        ["007", "8"],
        ["1", "x"],
    ]
    assert [space[name].default_value for name in "abcd"] == [0.5, "0.10", "8", "1"]


def test_irace_values_may_hold_commas_hashes_and_brackets(read):
    space = read("""a "" c ("", "x, y", '#(1)')\nb "-b " i (3, 3)""")
    assert list(space["a"].choices) == ["", "x, y", "#(1)"]
    assert list(space["b"].choices) == [3]


def test_a_forbidden_choice_of_defaults_is_moved_as_little_as_possible(read, tmp_path):
    text = 'a "" c (x, y)\nb "" c (x, y)\nc "" i (1, 9)\nd "" r (0, 1)'
    (tmp_path / "forbidden.txt").write_text("# older style\na == 'x' & b == 'x'\n")
    options = {"forbidden_file": tmp_path / "forbidden.txt"}
    space = Space(read(text, defaults={"a": "x"}, **options))
    assert space.decode(space.default) == {"a": "x", "b": "y", "c": 5, "d": 0.5}
    with pytest.raises(InputError, match=r"forbidden.txt, line 2: this forbids the default"):
        read(text, defaults={"a": "x", "b": "x"}, **options)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# nothing", "space.pcs: there are no parameters"),
        ("a {x} [x]\nb [0, 1]", "line 2: expected 'name"),
        ("a {x} [x]\na {y} [y]", "line 2: a is declared twice"),
        ("a {x, x} [x]", "line 1: a has a value twice"),
        ("a {x,, y} [x]", "line 1: a value is missing"),
        ("a {x, y} [z]", "line 1: 'z' is not among the values of a"),
        ("a [0, 1] [2]", "line 1: a must be a number from 0.0 to 1.0"),
        ("a [0,5, 1,5] [1]", "line 1: the range of a must have two bounds"),
        ("a [2, 1] [1]", "line 1: the range of a must rise"),
        ("a [0, 1] [1]l", "line 1: the range of a must be above 0"),
        ("a [0, nan] [0]", "line 1: 'nan' is not a number"),
        ("a [1e-16, 1] [1]l", "line 1: a bound of a is too small"),
        ("a integer [0.5, 3] [1]", "line 1: the bounds of a must be whole"),
        ("a integer {1, 2} [1]", "line 1: a is integer"),
        ("a {x} [x]\nb | a == x", "line 2: there is no parameter 'b'"),
        ("a {x} [x]\nb {x} [x]\nb | a == x\nb | a == y", "line 4: 'y' is not among"),
        ("a {x} [x]\nb {x} [x]\nb | a != x", "line 3: the condition of b never holds"),
        ("a {x} [x]\na | a == x", "line 2: the condition of a depends on a"),
        ("a {x} [x]\nb {x} [x]\nb | a == x\na | b == x", "in a circle"),
        ("a [0,1][0]\nb [0,1][0]\nc {x}[x]\nc | a < b", "line 4: a condition cannot compare"),
        ("a {x, y} [x]\n{a = x}", "line 2: this forbids the default"),
        ('a "" i (1, 9)\nb "" i (1, "a")', "line 2: the bounds of b must be numbers"),
        ('a "" i (1, 9)\nb "" i (1, min(a, 5))', "line 2: expected 'name"),
        ('a "" i (1, 9)\nb "" x (1, 2)', "line 2: expected 'name"),
        ('a "" i (1, 9)\nb "" i (1, 9) | a * 2 > 3', "line 2: .* arithmetic"),
        ('a "" i (1, 9)\n[forbidden]\n\nsqrt(a) > 2', "line 4: .* function calls"),
        ('a "" i (1, 9)\n[global]\nseed = 1', "line 3: the only global option"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line(read, text, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read(text)
    assert str(caught.value).count("space.pcs") == 1


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("forbiddens", "forbidden", "unknown key 'forbidden'"),
        ("forbiddens", "conditions", "'conditions' is given twice"),
        ("hyperparameters", "parameters", "a list called 'hyperparameters'"),
        ("q: null", "q: 5", "period has a step"),
        ("log: true", "log: 'no'", "must be true or false"),
        ("log: true", "logarithmic: true", "logarithmic"),
        ("!!python/tuple [luby, fixed]", "luby", "must be a list"),
        ("parent: rule", "parent: other", "'other' is missing"),
        ("uniform_int", "whole", "whole"),
        ("conditions: [", "conditions: [[", "line [56]"),
        ("conditions: [", "name: !!python/name:os.getcwd\nconditions: [", "line 5: .* constructor"),
    ],
)
def test_faulty_yaml_is_refused(read, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(HANDWRITTEN.replace(old, new), "space.yaml")


@pytest.mark.parametrize("document", [[], {}, {"hyperparameters": []}, {"hyperparameters": [1]}])
def test_json_without_parameters_is_refused(read, document):
    with pytest.raises(InputError, match=r"space\.json"):
        read(json.dumps(document), "space.json")


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ([0.0, 1.0], r"write \{range = \[0.0, 1.0\]\} or"),
        (3, "expected a list of values"),
        ({"range": [0, 1], "values": [1]}, "give one of"),
        ({"range": [0, 1], "default": 0.5}, "a must be a whole number"),
        ({"range": [0, 1], "defualt": 0}, "defualt: unknown setting"),
        ({"values": [[1], [2]]}, "the values must be"),
    ],
)
def test_a_faulty_table_is_refused(entry, cause):
    with pytest.raises(InputError, match=f"parameters.a: {cause}"):
        read_space({"a": entry})
