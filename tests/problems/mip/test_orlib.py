import csv

import pytest

from l2o_envs import InputError, read, score
from l2o_envs.problems.mip.orlib import read_assignments
from l2o_envs.problems.mip.problem import MIP
from l2o_envs.solvers.mip.scip import Scip

FIRST, SECOND = "2 3\n10 20 30 15\n25 35 1 2 3 4 5 6 3 6\n", "1 2\n5 6\n1 1\n4\n"


@pytest.fixture
def folder(tmp_path):
    for name in "gap12.txt", "GAPA.TXT", "mine.txt":
        (tmp_path / name).write_text(f"2\n{FIRST}{SECOND}")
    return tmp_path


def test_a_number_names_a_problem_and_the_files_name_tells_the_sense(folder):
    first, second = read(folder / "gap12.txt#1"), read(folder / "GAPA.TXT#2")
    assert (first.name, first.maximize, second.n, second.maximize) == ("gap12#1", True, 2, False)
    assert score(first, [1, 1, 0, 0, 0, 1]) == 65
    assert read(folder / "mine.txt#1", "gap-max") == first
    assert read(folder / "gap12.txt#2", "gap-min") == second


def test_a_file_or_a_folder_gives_all_of_its_problems(folder):
    assert [x.name for x in MIP.instances(folder / "gap12.txt")] == ["gap12#1", "gap12#2"]
    assert {x.name for x in MIP.instances(folder)} == {"gap12#1", "gap12#2", "GAPA#1", "GAPA#2"}


def test_a_lone_problem_needs_no_number_and_no_count(folder):
    for text in FIRST, f"1\n{FIRST}":
        (folder / "one.txt").write_text(text)
        assert read(folder / "one.txt", "gap-max") == read(folder / "gap12.txt#1")


@pytest.mark.parametrize("suffix", ["", "#0", "#3"])
def test_one_of_several_problems_must_be_named(folder, suffix):
    with pytest.raises(InputError, match=r"from gap12\.txt#1 to gap12\.txt#2"):
        read(folder / f"gap12.txt{suffix}")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"3\n{FIRST}{SECOND}", "3 problems are announced, but 2 follow"),
        (f"1\n{FIRST}{SECOND}", "7 numbers are left over"),
        (f"2\n{FIRST}1 2 5", "problem 2: the file ends before"),
        ("1 1e300 1e300", "the file ends before"),
        (f"2\n{FIRST}1.5 2", "problem 2: it must begin with the numbers"),
        (f"1\n{FIRST}".replace("25", "2,5"), "line 4: '2,5' is not a finite number"),
    ],
)
def test_a_wrong_count_or_number_is_refused(tmp_path, text, cause):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_assignments(tmp_path / "a.txt", maximize=False)


def test_the_public_files_have_their_published_sizes_and_optima(miplib_folder):
    for row in csv.DictReader((miplib_folder / "gap/optima.csv").read_text().splitlines()):
        path = miplib_folder / "gap" / f"{row['file']}#{row['problem']}"
        program = read(path)
        assert program.n == int(row["agents"]) * int(row["jobs"])
        assert program.maximize == bool(row["max_optimum"])
        if row["file"] == "gap1.txt":
            for case, key in (program, "max_optimum"), (read(path, "gap-min"), "min_best_known"):
                assert score(case, Scip().run(case).solution) == int(row[key])
