import os
from pathlib import Path

import pytest
from pysat.formula import CNF

from l2o_envs.core.errors import InputError
from l2o_envs.problems.sat.dimacs import read_dimacs, write_dimacs
from l2o_envs.problems.sat.problem import SAT


@pytest.mark.parametrize("name", ["formula.cnf", "formula.cnf.gz"])
def test_a_written_formula_is_read_back_by_us_and_by_pysat(tmp_path, name):
    (formula,) = SAT.generate(12, 1, "coloring")
    write_dimacs(tmp_path / name, formula)
    read = read_dimacs(tmp_path / name)
    assert (read, read.name) == (formula, "formula")
    assert CNF(str(tmp_path / name)).clauses == formula.clauses()


@pytest.mark.parametrize(
    "text",
    [
        "c first\np cnf 3  2 \n 1 -3 0\n2 0\n%\n0\n\n",
        "\ufeffp cnf 3 2\r\n1\t-3\r\nc between\r\n0 2 0\r\nc last",
        "p cnf 3 2\n1 -3 0\n2",
    ],
)
def test_layout_and_comments_do_not_matter(tmp_path, text):
    (path := tmp_path / "a.cnf").write_bytes(text.encode())
    assert read_dimacs(path).clauses() == [[1, -3], [2]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the file is empty"),
        ("c\n1 2 0\n", "line 2: expected 'p cnf"),
        ("p wcnf 2 1\n5 1 2 0\n", "line 1: expected 'p cnf"),
        ("p cnf 2 2\n1 2 0\n", "2 clauses are announced but 1 follow"),
        ("p cnf 2 1\n1 -3 0\n", "line 2: variable 3 is not one of 1 to 2"),
        ("p cnf 2 1\n1 2.0 0\n", "line 2: '2.0' is not a literal"),
        ("p cnf 99999999999 1\n1 0\n", "number of variables"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_cause(tmp_path, text, cause):
    (path := tmp_path / "bad.cnf").write_text(text)
    with pytest.raises(InputError, match=f"bad.cnf.*{cause}") as refusal:
        SAT.read(path)
    assert str(refusal.value).count("bad.cnf") == 1


def test_satlib_files_have_the_clauses_that_pysat_reads():
    if not (paths := sorted(Path(os.environ["L2O_DATA"], "sat").glob("*.cnf"))):
        pytest.skip("needs SATLIB's files in $L2O_DATA/sat")
    for path in paths:
        expected = CNF(from_string=path.read_text().partition("\n%")[0]).clauses
        assert read_dimacs(path).clauses() == [clause for clause in expected if clause]
