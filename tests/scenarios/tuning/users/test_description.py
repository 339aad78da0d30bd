import math
import runpy
import shutil
from pathlib import Path

import pytest

from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.tuning.catalog import load_target

EXAMPLE = Path(__file__).parents[4] / "examples" / "tune_command"
WITH_INSTANCES = {"command": "./solver {instance} {parameters}", "instances": "data"}
CONDITIONAL = {"on": [True, False], "x": {"range": [0, 8], "when": "on"}}


@pytest.fixture
def data(folder):
    (folder / "data").mkdir()
    for number in range(6):
        (folder / "data" / f"i{number}.cnf").write_text(str(number))
    return folder / "data"


def test_paths_are_relative_to_the_file_and_the_command_runs_there(describe, data):
    (data.parent / "offset").write_text("10")
    sources = {"instances": "data/i[0-3].cnf", "test_instances": ["data/i4.cnf", "data/i5.cnf"]}
    target = describe('echo $(($(cat offset) + $(cat "$1")))', **WITH_INSTANCES | sources)
    assert (target.name, len(target.training), target.score({})) == ("target", 4, 14.5)


def test_options_replace_the_instances_and_the_cutoff(describe, data):
    options = {"instances": (data / "i0.cnf", data / "i1.cnf"), "cutoff": 3}
    target = describe(options=options, objective="runtime", **WITH_INSTANCES)
    assert (sorted(target.names), target.cutoff, target.budget) == (["i0.cnf", "i1.cnf"], 3, 300)


def test_a_target_is_seeded_if_it_takes_the_seed(describe):
    assert not describe().seeded
    assert describe(command="./solver {seed} {x}").seeded
    unseen = describe(seeded=True)
    assert (unseen.seeded, unseen.test_seeds) == (True, 10)


def test_features_are_matched_by_name_and_gaps_are_filled(describe, data):
    names = ["i5.cnf", "i4", "./i3.cnf", data / "i2.cnf", "i1", "i0", "unused"]
    rows = [f"{name};{5 - row};{'NA' if row % 2 else 7}" for row, name in enumerate(names)]
    (data / "features.csv").write_text("\n".join(["instance;size;gappy", *rows]))
    target = describe(features="data/features.csv", **WITH_INSTANCES)
    assert target.features.tolist() == [[int(target.names[i][1]), 7] for i in target.training]
    (data / "features.csv").write_text("instance,size\ni0,1\n")
    with pytest.raises(InputError, match="has no row for 'i"):
        describe(features="data/features.csv", **WITH_INSTANCES)


def test_the_version_follows_all_that_decides_the_outcomes(describe, folder, data):
    contents = {"a.pcs": "x [0, 8] [1]", "main.py": "1", "library": "1", "data/i0.cnf": "0"}
    for name, content in contents.items():
        (folder / name).write_text(content)
    command = "./solver main.py log.txt {instance} {x}"
    keys = {"command": command, "instances": "data", "parameters": "a.pcs", "depends_on": "lib*"}
    versions = [describe(**keys).version]
    (folder / "log.txt").write_text("written by a run")
    (data / "i0.cnf").touch()
    assert describe(budget=7, **keys).version == versions[0]
    for name, content in contents.items():
        (folder / name).write_text(content.replace("0", "1") if "0" in content else "2")
        versions.append(describe(**keys).version)
    versions += [describe("echo 2", **keys).version, describe(cost="(.)", **keys).version]
    assert len(set(versions)) == 7


@pytest.mark.parametrize("place", ["own/mine.py", "own.mine"])
def test_a_function_is_found_beside_the_file_and_called_there(describe, folder, place, capfd):
    (folder / "own").mkdir()
    (folder / "own" / "__init__.py").touch()
    (folder / "sibling.py").write_text("FACTOR = 2")
    (folder / "offset").write_text("10")
    source = "import sibling\ndef f(x):\n print(x)\n"
    source += " return sibling.FACTOR * x + int(open('offset').read())"
    (folder / "own" / "mine.py").write_text(source)
    target = describe(function=f"{place}:f", cutoff=None)
    assert target.score({"x": 3}) == 16
    assert capfd.readouterr().out == ""
    (folder / "own" / "mine.py").write_text(source + " + 1")
    changed = describe(function=f"{place}:f", cutoff=None)
    assert (changed.score({"x": 3}), changed.version != target.version) == (17, True)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"cuttoff": 3}, "unknown key 'cuttoff'"),
        ({"objective": None}, "objective: Field required"),
        ({"parameters": None}, "parameters: Field required"),
        ({"parameters": "no.pcs"}, "no.pcs: No such file"),
        ({"parameters": {"x": ["a"], "forbidden": ["x == a"]}}, "move forbidden above"),
        ({"defaults": {"y": 1}}, "defaults: there is no parameter 'y'"),
        ({"cutoff": None}, "needs a cutoff in seconds"),
        ({"cutoff": -1}, "cutoff: Input should be greater than 0"),
        ({"objective": "runtime", "work": "steps"}, "needs a time_limit"),
        ({"objective": "runtime", "cost": "(.)"}, "unless work names its unit"),
        ({"cost": "("}, "cost is not a regular expression"),
        ({"command": None}, "either a command or a function"),
        ({"command": []}, "empty"),
        ({"command": ["./solver", 3]}, "3 must be in quotes"),
        ({"command": "./solver 'a"}, "no closing quotation"),
        ({"command": "./solver {x} {sed}"}, "unknown placeholder {sed}"),
        ({"command": "./solver {seed}"}, "never gets x"),
        ({"command": "./solver -p={parameters}"}, "an argument of its own"),
        ({"command": "./solver {x} > out"}, "no shell runs the command"),
        ({"command": "bash -e -c './solver {x}'"}, "a shell would read the values"),
        ({"command": "./solver {on} -x {x}", "parameters": CONDITIONAL}, "with its switch"),
        ({"command": "./solver -x={on},{x}", "parameters": CONDITIONAL}, "with its switch"),
        ({"command": "./solver {seed}", "parameters": {"seed": ["a"]}}, "rename the parameter"),
        ({"parameter_format": "--{name}"}, "must have {value}"),
        ({"command": "./other {x}"}, "there is no program ./other in"),
        ({"command": "no-such-solver {x}"}, "no program no-such-solver on the PATH"),
        ({"command": "solver {x}"}, "write ./solver"),
        ({"command": "./target.toml {x}"}, "chmod"),
        ({"command": "{python} missing.py {x}"}, "there is no script missing.py"),
        ({"command": "./solver {instance} {x}"}, "there are no instances"),
        ({"instances": "solver"}, "never reach the solver"),
        (WITH_INSTANCES, "there is no instance file"),
        ({"depends_on": "gone"}, "there is no file gone"),
        ({"options": {"n": 5}}, "for the built-in targets"),
        ({"function": "mine.py"}, "file.py:name"),
        ({"function": "mine.py:f", "exit_codes": [0]}, "exit_codes is for a command"),
        ({"function": "mine.py:f"}, "FileNotFoundError"),
        ({"function": "json:nothing"}, "no attribute 'nothing'"),
    ],
)
def test_a_faulty_description_is_refused_before_anything_runs(describe, folder, keys, cause):
    with pytest.raises(InputError, match=r"target\.toml: ") as caught:
        describe("touch ran", **keys)
    assert cause in str(caught.value)
    assert not (folder / "ran").exists()


def test_the_example_solves_the_formulas_that_its_script_makes(tmp_path):
    runpy.run_path(shutil.copy(EXAMPLE / "make_instances.py", tmp_path), run_name="__main__")
    target = load_target(EXAMPLE / "walksat.toml")
    for path in target.instances:
        assert path.read_text() == (tmp_path / "instances" / path.name).read_text()
    for values in {"rule": "walksat", "noise": 0.5}, {"rule": "probsat", "base": 2.5}:
        flips = target.perform(values, target.instances[0], 1, math.inf).value
        assert 1 < flips < target.cutoff
        assert target.perform(values, target.instances[0], 1, flips).value == flips
        assert not target.perform(values, target.instances[0], 1, flips - 1).finished
