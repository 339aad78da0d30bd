"""A file that has been through an editor, a JSON tool or a broken copy."""

import gzip
import json
import shutil
from codecs import BOM_UTF8
from pathlib import Path

import pytest

import l2o_zoo
from l2o_agents.selection.advice import advise
from l2o_envs import InputError, read
from l2o_envs.core import files
from l2o_envs.core.tables import check_row_count
from l2o_envs.problems import problem_named
from l2o_envs.problems.mip import draft
from l2o_envs.scenarios.files.csv_runs import read_runs
from l2o_envs.scenarios.tuning.parameter_files import read_space
from l2o_envs.scenarios.tuning.sources import Options, split_files
from l2o_leaderboards.catalog import find_benchmark

INSTANCES = Path(__file__).parent / "samples/instances"
JSON, LINES = ["submission", "solutions", "portfolio", "card"], ["journal", "history"]
TEXT = [*JSON, *LINES, "forbidden", "instance-list"]
EDITS = [
    lambda text: BOM_UTF8 + text,
    lambda text: text.replace(b"\n", b"\r\n"),
    lambda text: text.replace(b"\n", b"\r"),
    lambda text: b"\n" + text.replace(b"\n", b" \n\n") + b"\n\n",
    bytes.rstrip,
]


def kinds(*names):
    return pytest.mark.parametrize("stored", names, indirect=True)


def refused(reader, path, content, cause):
    path.write_bytes(content)
    with pytest.raises(InputError, match=rf"{path.name}\b.*({cause})"):
        reader(path)
    assert path.read_bytes() == content


@kinds(*TEXT)
def test_an_editor_changes_nothing_unless_it_saves_utf_16(stored):
    path, reader = stored
    clean, text = reader(path), path.read_bytes()
    for edit in EDITS:
        path.write_bytes(edit(text))
        assert reader(path) == clean
    refused(reader, path, text.decode().encode("utf-16"), "UTF-16")
    refused(reader, path, gzip.compress(text, mtime=0), "gzip")
    refused(reader, path, text + b"\nThat is all.", r"line \d")


@kinds(*JSON, *LINES)
def test_a_json_tool_changes_nothing(stored):
    path, reader = stored
    clean, whole = reader(path), path.suffix == ".json"
    values = map(json.loads, [path.read_bytes()] if whole else path.read_bytes().splitlines())
    layout = {"sort_keys": True, "indent": "\t" if whole else None}
    path.write_text("".join(f"{json.dumps(value, **layout)}\n" for value in values))
    assert reader(path) == clean


@kinds(*JSON, "submission.gz", "solutions.npy", "weights", "checkpoint", "archive")
def test_half_a_file_is_refused(stored):
    path, reader = stored
    content = path.read_bytes()
    cause = "JSON|cut off|npy array|checksum|not a whole|no file of SB3's"
    for length in len(content) // 2, len(content) - 2:
        refused(reader, path, content[:length], cause)


@kinds("weights", "checkpoint")
def test_one_changed_bit_is_noticed(stored):
    path, reader = stored
    content = bytearray(path.read_bytes())
    content[8 + int.from_bytes(content[:8], "little")] ^= 1  # the first number of the first array
    refused(reader, path, content, "checksum")


@kinds(*LINES)
def test_only_a_last_line_that_is_cut_off_is_dropped(stored):
    path, reader = stored
    clean, (*first, last) = reader(path), path.read_bytes().splitlines(keepends=True)
    for cut in *(last[:length] for length in range(0, len(last) - 1, 3)), b"\0" * 9:
        path.write_bytes(b"".join([*first, cut]))
        assert reader(path)[0] == clean[0]
        assert path.read_bytes() == b"".join(first)
    path.write_bytes(b"".join([*first, last.rstrip()]))
    assert reader(path) == clean
    assert path.read_bytes() == b"".join([*first, last])
    refused(reader, path, b"My notes", "line 1")


@kinds("portfolio")
@pytest.mark.parametrize("value", [b"NaN", b"[5]"])
def test_a_value_of_another_type_is_named(stored, value):
    path, reader = stored
    refused(
        reader, path, path.read_bytes().replace(b'"alpha"', value), "candidates: expected a finite"
    )


def test_compressed_files(tmp_path, monkeypatch):
    text = (INSTANCES / "cities.tsp").read_bytes()
    refused(read, tmp_path / "a.tsp.gz", text, "cannot be unpacked")
    refused(read, tmp_path / "a.txt.gz", gzip.compress(text)[:40], "cut off")
    monkeypatch.setattr(files, "MAX_LINES", 1000)
    refused(read, tmp_path / "a.tsp.gz", gzip.compress(text + b"\n" * 1000), "1,000 lines")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_only_filled_rows_count_towards_a_limit(end):
    text = end.join(['"a",1', ",,", "", "# note"] * 300)
    check_row_count(text, 300, "cities")
    with pytest.raises(InputError, match="limit of 150 cities"):
        check_row_count(text, 150, "cities")


@pytest.mark.parametrize("file", ["plan.lp", "plan.mps"])
def test_a_program_is_given_up_at_the_first_variable_too_many(file, monkeypatch):
    monkeypatch.setattr(draft, "MAX_VARIABLES", 1)
    with pytest.raises(InputError, match=r"line \d+: .* limit of 1 variables"):
        read(INSTANCES / file)


def test_yaml_that_stands_for_too_much(tmp_path):
    doubling = (f"- &a{k + 1} [*a{k}, *a{k}]\n" for k in range(60))
    path = tmp_path / "a.yaml"
    refused(read_space, path, f"- &a0 1\n{''.join(doubling)}".encode(), "1,000,000 values")
    refused(read_space, path, b"hyperparameters: &a [*a]", "1,000,000 values")
    refused(read_space, path, b"- " * 30_000, "100 levels")


def test_a_row_of_totals_never_counts_as_an_instance(tmp_path):
    path = tmp_path / "runs.csv"
    for text in ",instance,x,y\n0,a,1,2\n1,b,2,3\n,Total,3,5", "instance,x,y\na,1,2\nb,2,3\nTotal":
        path.write_text(text)
        assert list(read_runs(path).names) == ["a", "b"]
    refused(read_runs, path, b"instance,x,y\nTotal,3,5\na,1,2\nb,2,3", "line 2.* would count")
    matrix = (INSTANCES / "distances.csv").read_bytes()
    refused(read, tmp_path / "a.csv", matrix + b"Total,1,2,3,4\n", "row of totals")


def test_a_folder_leaves_out_no_file_unnoticed(tmp_path, caplog):
    (tmp_path / "a.foo").write_text("1 2")
    with pytest.raises(InputError, match=r"no instance files \(\.tsp, \.vrp.*'a\.foo'"):
        find_benchmark(tmp_path)
    for name in "b.txt", "b.sol", "README.txt":
        shutil.copy(INSTANCES / ("solomon.txt" if name == "b.txt" else "bag.kp"), tmp_path / name)
    assert len(find_benchmark(tmp_path).cases()) == 1
    assert caplog.messages == [
        f"{tmp_path}: left out 'a.foo', as not known to be vrp instance files."
    ]
    for name in "c.vrp", "d.vrp":
        (tmp_path / name).write_text("")
    with pytest.raises(InputError, match=r"c\.vrp: the file is empty.*d\.vrp: the file is empty"):
        problem_named("vrp").instances(tmp_path)
    wide = (INSTANCES / "solomon.txt").read_text().encode("utf-16")
    refused(lambda _: find_benchmark(tmp_path).cases(), tmp_path / "b.txt", wide, "UTF-16")
    refused(read, tmp_path / "b.txt", wide, "UTF-16")


def test_an_instance_that_opens_with_long_comments_is_no_list(tmp_path):
    paths = tmp_path / "a.txt", tmp_path / "b.txt"
    for path in paths:
        path.write_text("# a licence\n" * 500 + "1 2\n")
    assert set(split_files(Options(instances=paths)).instances) == set(paths)


def test_a_selector_names_the_problem_of_a_file_that_is_not_its_own():
    with pytest.raises(InputError, match="is for knapsack, but the selector is for tsp"):
        advise(l2o_zoo.load("tsp-selector"), [INSTANCES / "bag.kp"])
