"""A damaged file is read or refused. It never crashes a reader, hangs it or fills the memory.

Every format of every problem is fuzzed, starting from those files in ``samples/instances`` that it
reads and from what the problem itself writes. ``L2O_FUZZ=5000`` tries that many files for each.
"""

import os
import random
import re
import shutil
import time
import tracemalloc
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from l2o_envs import InputError, read, score
from l2o_envs.problems import PROBLEMS, problem_named
from l2o_envs.scenarios.files.aslib import read_aslib
from l2o_envs.scenarios.files.csv_runs import read_runs
from l2o_envs.scenarios.instance_space.space import InstanceSpace
from l2o_envs.scenarios.tuning.parameter_files import read_space
from l2o_envs.scenarios.tuning.users.description import read_solver
from l2o_leaderboards.catalog import find_benchmark

SAMPLES = Path(__file__).parent / "samples"
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
ROUNDS = int(os.environ.get("L2O_FUZZ", "20"))
MAX_SECONDS, MAX_BYTES = 5, 50e6
NUMBERS = [
    *b"0 -1 1 2 0.5 1,5 9999 1000000000 1e18 1e308 -1e308 1e999 1e-320 nan inf 1_0 0x1F".split(),
    *(b"%d" % 10**18, b"%d" % 2**63, b"9" * 400, b"9" * 5000, "²".encode(), "٣".encode()),
]
MARKS = [
    *(bytes([mark]) for mark in b" \t\r\n\f\0\xff,;:|=#%\"'\\()[]{}<>-+*.&!?"),
    *(b"", b"null", b"NaN", b"true", b"[]", b"{}", b'""', b"2027-13-45", "\ufeff".encode()),
]
#: Runs this long show a pattern that backtracks, or a parser that recurses.
RUN = 30_000
_WORD = re.compile(rb"[-+]?[\w.]+|\S")
_QUOTED = re.compile(rb'"[^"]*"(?!:)')


def mutated(content, rng):
    """The content with a word or a line replaced, moved, repeated or cut."""
    words, lines = list(_WORD.finditer(content)), content.splitlines(keepends=True)
    if not words:
        return content
    numeric = [word for word in words if word[0][-1:].isdigit()] or words
    place, line = rng.randrange(len(content)), rng.randrange(len(lines))

    def replaced(word, text):
        return content[: word.start()] + text + content[word.end() :]

    match rng.randrange(13):
        case 0 | 1 | 2:
            return replaced(rng.choice(numeric), rng.choice(NUMBERS))
        case 3:
            return replaced(rng.choice(numeric[:4]), rng.choice(NUMBERS))  # a header's sizes
        case 4:
            return replaced(rng.choice(words), rng.choice(words)[0])
        case 5:
            return replaced(rng.choice(words), rng.choice(MARKS + NUMBERS))
        case 6:
            return content[:place] + rng.choice(MARKS) + content[place:]
        case 7:
            run = rng.choice([*MARKS, b"1", b"a", b" 1"]) * RUN
            return replaced(word := rng.choice(words), run[:RUN] + word[0])
        case 8:
            return content[:place]
        case 9:
            del lines[line : line + rng.choice([1, 1, 3, 99])]
        case 10:
            lines.insert(line, rng.choice(lines))
        case 11:  # a field of another type
            return replaced(
                rng.choice([*_QUOTED.finditer(content), *numeric]), rng.choice(MARKS[-8:])
            )
        case _:
            lines.insert(line, lines.pop(rng.randrange(len(lines))))
    return b"".join(lines)


def fuzz(reader, paths):
    """Damage valid files in place. After a failure, the culprit is what the file holds."""
    rng, contents = random.Random(0), {path: path.read_bytes() for path in paths}
    for _ in range(ROUNDS):
        content = contents[path := rng.choice(paths)]
        for _ in range(rng.choice([1, 1, 2, 3])):
            content = mutated(content, rng)
        path.write_bytes(content)
        start = time.process_time()
        tracemalloc.start()
        try:
            assert reads(reader, path) or path.read_bytes() == content, path
            assert tracemalloc.get_traced_memory()[1] < MAX_BYTES, path
        finally:
            tracemalloc.stop()
        assert time.process_time() - start < MAX_SECONDS, path


def reads(reader, path):
    with suppress(InputError):
        reader(path)
        return True
    return False


def small_instance(problem):
    return problem.generate(max(problem.sizes[0], 12), 1)[0]


@pytest.fixture
def instances(tmp_path):
    return sorted(shutil.copytree(SAMPLES / "instances", tmp_path / "instances").iterdir())


@pytest.mark.parametrize(
    ("name", "format"), [(name, x) for name in PROBLEMS for x in problem_named(name).formats]
)
def test_each_format_of_instances(name, format, instances, tmp_path):
    problem = problem_named(name)
    reader = partial(problem.read, format=format)
    if not (paths := [path for path in instances if reads(reader, path)]):
        problem.write(path := tmp_path / f"own{problem.suffix}", small_instance(problem))
        assert reads(reader, path), f"put a small {format} file into {SAMPLES / 'instances'}"
        paths = [path]
    fuzz(reader, [path for path in paths if problem.format_of(path) == format] or paths)


def test_telling_a_format(instances):
    fuzz(read, [path for path in instances if path.suffix in (".csv", ".txt")])


#: For each problem, a sample and a solution of it.
SOLUTIONS = {
    "tsp": ("cities.tsp", [0, 2, 1, 3]),
    "vrp": ("town.vrp", [1, 3, 0, 2]),
    "sat": ("formula.cnf", [1, 2, -3]),
    "mip": ("plan.lp", [3.0, 1.0]),
    "cranes": ("quay.qcsp", [0, 0, 1, 1, 1]),
    "knapsack": ("bag.kp", [1, 2]),
    "vertex-cover": ("roads.csv", [1, 3]),
    "maxcut": ("graph.gset", [0, 2, 4]),
}


def solution_reader(name, path):
    file, solution = SOLUTIONS[name]
    instance = read(SAMPLES / "instances" / file, problem=name)
    problem_named(name).write_solution(path, instance, np.array(solution))
    return partial(score, instance, problem=name)


@pytest.mark.parametrize(
    ("name", "file"), [*((name, "a.sol") for name in SOLUTIONS), ("tsp", "a.csv"), ("vrp", "a.csv")]
)
def test_solutions(name, file, tmp_path):
    reader = solution_reader(name, path := tmp_path / file)
    reader(path)
    fuzz(reader, [path])


@pytest.mark.parametrize("name", SOLUTIONS)
def test_solutions_with_an_entry_of_another_type(name):
    (file, solution), problem = SOLUTIONS[name], problem_named(name)
    instance = read(SAMPLES / "instances" / file, problem=name)
    for entry in None, 10**400, np.inf, np.nan, "x", [[1], 2], {}:
        with pytest.raises(InputError):
            problem.objective(instance, problem.tidy(instance, [entry, *solution[1:]]))


def _sheets(path):
    named = {"runs.csv" if path.name == "wide.csv" else path.name: path}
    names = "runs.csv", "features.csv", "costs.csv"
    return read_runs(*(named.get(name, path.with_name(name)) for name in names), cutoff=100)


def _optima(path):
    folder = path.with_name("cities")
    folder.mkdir(exist_ok=True)
    for file in path, SAMPLES / "instances/cities.tsp", SAMPLES / "instances/distances.tsp":
        shutil.copy(file, folder)
    return [case.reference for case in find_benchmark(folder).splits["test"](None)]


def _recipe(path):
    return pytest.importorskip("l2o_agents.recipe").read_recipe(path)


ASLIB = "description.txt", *(path.name for path in sorted(SAMPLES.glob("other/*.arff")))
#: The reader of each file in ``samples/other``.
OTHERS = {
    **dict.fromkeys(["runs.csv", "wide.csv", "features.csv", "costs.csv"], _sheets),
    **dict.fromkeys(ASLIB, lambda path: read_aslib(path.parent)),
    **dict.fromkeys(["classic.pcs", "newer.pcs", "irace.txt"], read_space),
    **dict.fromkeys(["parameters.json", "parameters.yaml"], read_space),
    "target.toml": read_solver,
    "recipe.toml": _recipe,
    "optima.csv": _optima,
    "space.json": InstanceSpace.load,
}


@pytest.mark.parametrize("file", OTHERS)
def test_other_files(file, tmp_path):
    path = shutil.copytree(SAMPLES / "other", tmp_path / "other") / file
    OTHERS[file](path)
    fuzz(OTHERS[file], [path])


def test_stored_files(stored):
    path, reader = stored
    reader(path)
    fuzz(reader, [path])
