import gzip
import os
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.attempt import Trial, replay
from l2o_envs.scenarios.catalog import load_scenario
from l2o_envs.scenarios.files.arff import read_arff
from l2o_envs.scenarios.files.csv_features import read_features

NAN = np.nan
DESCRIPTION = """\
scenario_id: TOY
performance_measures: [runtime]
maximize: [false]
performance_type: [runtime]
algorithm_cutoff_time: 100
algorithm_cutoff_memory: ?
default_steps: [base, algorithm_code]
feature_steps:
  probe:
    requires: [base]
    provides: [depth]
  base:
    provides: [size, ratio]
"""


def arff(titles, rows):
    attributes = "".join(f"@ATTRIBUTE {title} STRING\n" for title in titles.split())
    return f"@RELATION toy\n{attributes}@DATA\n" + "\n".join(rows.split()) + "\n"


def runs(rows):
    return arff("instance_id repetition algorithm PAR10 runstatus", rows)


FILES = {
    "description.txt": DESCRIPTION,
    "algorithm_runs.arff": runs(
        "a,1,x,10,ok a,1,y,1000,timeout b,1,x,3,crash b,1,y,20,ok c,1,x,100,ok c,1,y,100.5,ok"
    ),
    "feature_values.arff": arff(
        "instance_id repetition depth size ratio", "c,1,?,3,.3 a,1,7,1,.1 b,1,8,2,?"
    ),
    "feature_costs.arff": arff("instance_id repetition base probe", "a,1,1,2 b,1,1,5 c,1,4,?"),
    "feature_runstatus.arff": arff(
        "instance_id repetition probe base", "a,1,ok,ok b,1,crash,ok c,1,unknown,presolved"
    ),
    "cv.arff": arff("instance_id repetition fold", "a,2,2 a,1,1 b,1,2 c,1,2 b,2,1 c,2,1"),
}


@pytest.fixture
def toy(tmp_path):
    """Load the small scenario, with some files replaced or left out."""

    def load(cutoff=None, **changes):
        for name, text in FILES.items():
            (tmp_path / name).unlink(missing_ok=True)
            if (text := changes.get(name.partition(".")[0], text)) is not None:
                (tmp_path / name).write_text(text)
        return load_scenario(tmp_path, cutoff=cutoff)

    return load


def public(name):
    folder = Path(os.environ["L2O_DATA"]) / name
    if not folder.is_dir():
        pytest.skip(f"needs ASlib's scenario in $L2O_DATA/{name}")
    return load_scenario(folder)


@pytest.mark.parametrize(
    ("name", "sbs", "vbs"),
    [
        ("aslib/SAT11-HAND", 25589.269, 13360.664),
        ("aslib/SAT11-RAND", 19916.356, 9186.441),
        ("aslib/MIP-2016", 3007.927, 281.518),
        ("aslib/CSP-2010", 7201.556, 6344.251),
        ("aslib/QBF-2011", 15330.171, 8337.099),
        ("aslib/MAXSAT12-PMS", 4893.141, 3127.236),
        ("aslib/OPENML-WEKA-2017", 0.855673, 0.875657),
        ("aslib_partial/TSP-LION2015", 112.800, 21.914),
    ],
)
def test_public_scenarios_have_their_known_bounds(name, sbs, vbs):
    table = public(name)
    assert (table.sbs, table.vbs) == pytest.approx((sbs, vbs), abs=5e-4 if sbs > 1 else 5e-7)


@pytest.mark.parametrize(
    ("name", "instances", "solvers", "features", "cutoff"),
    [
        ("aslib/SAT12-INDU", 1167, 31, 115, 1200),
        ("aslib/SAT18-EXP-ALGO", 353, 37, 50, 5000),
        ("aslib/CSP-Minizinc-Time-2016", 100, 20, 95, 1200),
        ("aslib/CSP-Minizinc-Obj-2016", 100, 22, 95, None),
    ],
)
def test_public_scenarios_have_their_published_sizes(name, instances, solvers, features, cutoff):
    table = public(name)
    assert table.features.shape == (instances, features)
    assert (len(table.menu.solvers), table.menu.cutoff) == (solvers, cutoff)
    assert set(table.folds) == set(range(1, 11))


def test_a_run_counts_only_if_it_is_ok_and_within_the_cutoff(toy):
    table = toy()
    assert (table.name, table.names, table.menu.solvers) == ("TOY", ["a", "b", "c"], ("x", "y"))
    assert_array_equal(table.scores, [[10, 1000], [1000, 20], [100, 1000]])


def test_steps_follow_those_that_they_require(toy):
    groups = [(g.name, g.features, g.requires, g.default) for g in toy().menu.groups]
    assert groups == [
        ("base", ("size", "ratio"), (), True),
        ("probe", ("depth",), ("base",), False),
    ]


def test_a_failed_step_gives_no_features_and_is_paid(toy):
    table = toy()
    assert_array_equal(table.features, [[1, 0.1, 7], [2, NAN, NAN], [3, 0.3, NAN]])
    assert_array_equal(table.feature_costs, [[1, 2], [1, 5], [4, 0]])
    assert replay(Trial(table, 1), [table.menu.buy(1), 1]) == 1 + 5 + 20


def test_a_presolved_instance_costs_its_features_alone(toy):
    table = toy()
    assert replay(Trial(table, 2), [table.menu.buy(0)]) == 4


def test_the_folds_are_those_of_the_first_cross_validation(toy):
    assert_array_equal(toy().folds, [1, 2, 2])


def test_without_cv_the_folds_are_even_and_ignore_the_order_of_rows(toy):
    rows = [f"i{i},1,{solver},{i},ok" for i in range(25) for solver in "xy"]
    forward, backward = (
        toy(algorithm_runs=runs(" ".join(order)), cv=None, feature_values=None)
        for order in (rows, rows[::-1])
    )
    assert_array_equal(forward.folds, backward.folds)
    assert sorted(Counter(forward.folds).values()) == [2] * 5 + [3] * 5
    assert sorted(toy(cv=None).folds) == [1, 2, 3]


def test_unequal_repetitions_keep_their_means_and_a_missing_run_is_unsolved(toy):
    rows = "a,1,x,1,ok a,2,x,9,timeout a,1,y,1,ok a,2,y,2,ok a,3,y,6,ok b,1,x,5,ok c,1,y,7,ok"
    table = toy(algorithm_runs=runs(rows))
    assert table.repetitions == 6
    assert_array_equal(table.scores, [[500.5, 3], [5, 1000], [1000, 7]])


def test_repetitions_without_a_small_common_multiple_name_a_pair(toy):
    counts = {"a,{},x": 37, "a,{},y": 41, "b,{},x": 41, "b,{},y": 41}
    rows = [f"{pair.format(r)},1,ok" for pair, count in counts.items() for r in range(count)]
    with pytest.raises(InputError, match="x has 37 runs on a"):
        toy(algorithm_runs=runs(" ".join(rows)))


def test_repeated_features_are_averaged_and_absent_steps_are_free(toy):
    table = toy(
        feature_values=arff(
            "instance_id repetition SIZE x", "a,1,1,0 a,2,3,0 b,1,?,0 b,2,4,0 c,1,5,0"
        ),
        feature_costs=arff("instance_id repetition Base", "a,1,1 a,2,2 b,1,1 c,1,1"),
        feature_runstatus=arff("instance_id repetition probe", "a,1,ok b,1,ok c,1,ok"),
    )
    assert_array_equal(table.features, [[2], [4], [5]])
    assert_array_equal(table.feature_costs, [[1.5, 0], [1, 0], [1, 0]])


def test_a_feature_of_two_steps_comes_with_either(toy, tmp_path):
    table = toy(description=DESCRIPTION.replace("[depth]", "[depth, size]"))
    assert table.menu.features == ("size", "ratio", "depth", "size@probe")
    new = read_features(tmp_path / "feature_values.arff", table.menu)
    assert (new.names, new.absent) == (["c", "a", "b"], ())
    assert_array_equal(new.values[1], [1, 0.1, 7, 1])


def test_the_older_description_means_the_same(toy):
    older = (
        "scenario_id: TOY\nperformance_measures: PAR10, memory\nmaximize: false, false\n"
        "performance_type: runtime, solution_quality\nalgorithm_cutoff_time: 1e2\n"
        "features_cutoff_time: ?\nfeature_step probe: depth\n"
        "feature_step base: size, ratio, depth\ndefault_steps: base\n"
    )
    assert toy(description=older).menu == toy().menu


def test_a_quality_has_no_cutoff_no_costs_and_no_presolving(toy):
    text = DESCRIPTION.replace("type: [runtime]", "type: solution_quality").replace(
        "[false]", "yes"
    )
    rows = "a,1,x,.5,ok a,1,y,.7,timeout b,1,x,?,crash b,1,y,.2,ok c,1,x,.9,ok"
    table = toy(description=text, algorithm_runs=runs(rows))
    assert (table.menu.cutoff, table.menu.maximize) == (None, True)
    assert_array_equal(table.scores, [[0.5, 0.7], [0.2, 0.2], [0.9, 0.2]])
    assert not table.feature_costs.any()
    assert not table.presolved.any()


def test_an_unknown_cutoff_is_asked_for(toy):
    text = DESCRIPTION.replace("time: 100", "time: '?'")
    with pytest.raises(InputError, match=r"y did not finish on a.*--cutoff"):
        toy(description=text)
    assert toy(50, description=text).menu.cutoff == 50


def test_arff_may_be_quoted_sparse_nominal_and_packed(tmp_path):
    text = (
        "% note\r\n@relation 'a b'\r\n@attribute 'the id' string\r\n@Attribute\tkind{lo, 'h i'}\r\n"
        '@attribute "n" {2,4}\r\n\r\n@data\r\n'
        "'it\\'s, so' , 'h i', 4\r\n\"b\",?,2,\r\n% note\r\n{0 c, 2 4}\r\nd\tlo\t2\r\n"
    )
    (tmp_path / "a.arff.gz").write_bytes(gzip.compress(text.encode()))
    sheet = read_arff(tmp_path / "a.arff.gz")
    assert (sheet.titles, sheet.labels(0)) == (["the id", "kind", "n"], ["it's, so", "b", "c", "d"])
    assert_array_equal(sheet.numbers([1, 2]), [[1, 4], [NAN, 2], [0, 4], [0, 2]])


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("algorithm_runs.arff", "20,ok", "2o,ok", "line 11, column 'PAR10': '2o' is not a number"),
        ("algorithm_runs.arff", "20,ok", "20", "line 11: 4 cells, but 5 attributes"),
        ("algorithm_runs.arff", "@DATA", "", "this is not ARFF"),
        ("algorithm_runs.arff", "algorithm", "who", "no column is called 'algorithm'"),
        ("feature_values.arff", "b,1,8,2,?\n", "", "has no row for 'b'"),
        ("description.txt", "requires: [base]", "requires: [bass]", "requires bass"),
        ("description.txt", "  base:", "  base:\n    requires: probe", "require each other"),
        ("description.txt", "[depth]", "[depth", "this is not YAML"),
        ("description.txt", "time: 100", "time: long", "'long' is not a number"),
    ],
)
def test_a_fault_is_named_with_its_file(toy, file, old, new, message):
    with pytest.raises(InputError, match=f"{file}.*{message}"):
        toy(**{file.partition(".")[0]: FILES[file].replace(old, new)})
