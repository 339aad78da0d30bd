import numpy as np
import pytest
from numpy.testing import assert_array_equal

from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.files import assembly, sheet
from l2o_envs.scenarios.files.csv_runs import read_runs

WIDE = "instance,fast,slow\ni1,1.5,60\ni2,100,20.25\ni10,3,40\n"
LONG = (
    "instance,solver,runtime,status\ni1,fast,1.5,ok\ni1,slow,60,ok\ni2,fast,7,crash\n"
    "i2,slow,20.25,ok\ni10,fast,3,ok\ni10,slow,40,ok\n"
)
FEATURES = "instance,size,ratio\ni1,10,0.5\ni2,20,NA\ni10,30,0.25\n"


@pytest.fixture
def read(tmp_path):
    def read(runs, features=None, cutoff=100, **options):
        (tmp_path / "runs.csv").write_bytes(runs.encode())
        (tmp_path / "features.csv").write_bytes((features or "").encode())
        described = features and tmp_path / "features.csv"
        return read_runs(tmp_path / "runs.csv", described, cutoff=cutoff, **options)

    return read


def rows_of(text, change):
    """Apply a change to the list of rows, each a list of cells."""
    rows = change([line.split(",") for line in text.splitlines()])
    return "".join(",".join(row) + "\n" for row in rows)


def indexed(rows):
    return [[str(i - 1) if i else "", *row] for i, row in enumerate(rows)]


SAVED = {
    "clean": lambda text: text,
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t").replace("NA", ""),
    "mark and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "empty rows": lambda text: text.replace("\n", "\n\n,,\n"),
    "titles": lambda text: "Results of May\nExported,2024\n\n" + text,
    "empty columns": lambda text: rows_of(text, lambda rows: [["", *r, "", ""] for r in rows]),
    "remarks": lambda text: text.replace("\n", ",Notes\n"),
    "quotes": lambda text: rows_of(text, lambda rows: [[f'"{c}"' for c in r] for r in rows]),
    "other row order": lambda text: rows_of(text, lambda rows: rows[:1] + rows[:0:-1]),
    "index column": lambda text: rows_of(text, indexed),
    "untitled instances": lambda text: text.replace("instance", ""),
    "index and own title": lambda text: rows_of(text.replace("instance", "graph"), indexed),
    "capitals": lambda text: text.replace("instance", "Instance ID").replace("ok", "OK"),
    "totals": lambda text: rows_of(text, lambda rows: [*rows, ["Total", *rows[1][1:]]]),
}


@pytest.mark.parametrize("runs", [WIDE, LONG], ids=["wide", "long"])
@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_files_as_spreadsheets_save_them_give_the_clean_table(read, save, runs):
    clean = read(WIDE, FEATURES)
    for table in read(save(runs), FEATURES), read(runs, save(FEATURES)):
        assert (table.names, table.menu) == (["i1", "i2", "i10"], clean.menu)
        assert_array_equal(table.scores, [[1.5, 60], [1000, 20.25], [3, 40]])
        assert_array_equal(table.features, [[10, 0.5], [20, np.nan], [30, 0.25]])
        assert_array_equal(table.folds, clean.folds)


@pytest.mark.parametrize("runs", [WIDE, LONG], ids=["wide", "long"])
def test_columns_may_be_in_any_order(read, runs):
    table = read(rows_of(runs, lambda rows: [row[::-1] for row in rows]))
    assert_array_equal(table.performance, read(WIDE).performance)


@pytest.mark.parametrize(
    "cell", ["NA", "", "timeout", "TO", ">100", "> 3600", "inf", "nan", "crash", "Memout", "1000"]
)
def test_an_unfinished_run_has_many_spellings(read, cell):
    assert read(WIDE.replace("100", cell)).scores[1, 0] == 1000


def test_decimal_commas_make_points_thousands_in_every_column(read):
    table = read("instance;x;y\na;1.200;0,5\nb;7;t.o.\n", cutoff=2000)
    assert_array_equal(table.scores, [[1200, 0.5], [7, 20000]])


def test_accents_match_however_they_are_composed(read):
    table = read(WIDE.replace("i2", "\u00e9"), FEATURES.replace("i2", "e\u0301"))
    assert table.features[table.names.index("\u00e9"), 0] == 20


def test_numbers_may_name_instances_and_solvers(read):
    for header in ",0,1", "id,0,1":
        table = read(f"{header}\n10,1,2\n9,3,4\n", "instance,f\n9,90\n10,100\n")
        assert (table.names, table.menu.solvers) == (["9", "10"], ("0", "1"))
        assert_array_equal(table.features, [[90], [100]])


def test_repetitions_are_penalised_and_then_averaged(read):
    wide = read("instance,seed,x,y\na,2,TO,4\na,1,2,2\nb,1,5,6\n")
    long = read("Algorithm,CPU time (s),name\nx,TO,a\nx,2,a\ny,2,a\ny,4,a\nx,5,b\ny,6,b\n")
    assert_array_equal(wide.scores, [[501, 3], [5, 6]])
    assert_array_equal(long.performance, wide.performance)


@pytest.mark.parametrize(("title", "yes", "no"), [("solved", "1", "0"), ("timed_out", "no", "yes")])
def test_the_status_may_be_a_flag(read, title, yes, no):
    text = LONG.replace("status", title).replace("ok", yes).replace("crash", no)
    assert_array_equal(read(text).scores, read(LONG).scores)


def test_either_file_may_give_the_folds(read):
    assert_array_equal(read("instance,fold,x,y\na,5,1,2\nb,0,3,4\nc,5,5,6\n").folds, [2, 1, 2])
    table = read(WIDE, "instance,Fold,size\ni10,1,3\ni1,2,1\ni2,1,2\n")
    assert (table.folds.tolist(), table.menu.features) == ([2, 1, 1], ("size",))


def test_a_quality_is_told_from_the_time_beside_it(read):
    text = "instance,solver,time,accuracy\na,x,9,.5\na,y,1,.7\nb,x,1,.9\nb,y,9,.6\n"
    assert read(text, cutoff=None, objective="maximize").vbs == pytest.approx(0.8)
    assert read(text, cutoff=None, objective="minimize").vbs == pytest.approx(0.55)
    with pytest.raises(InputError, match=r"line 5, column 'accuracy': 'NA' is no quality"):
        read(text.replace(".6", "NA"), cutoff=None, objective="maximize")


def test_without_a_cutoff_finished_runs_score_their_runtimes(read):
    assert_array_equal(read(WIDE, cutoff=None).scores, [[1.5, 60], [100, 20.25], [3, 40]])


@pytest.mark.parametrize(
    "runs",
    [
        LONG,
        WIDE.replace("100", ">100"),
        WIDE.replace("60", "100").replace("40", "100"),
        "instance,x,y\n" + "".join(f"i{i},{i},{3600 + i / 10}\n" for i in range(6)),
    ],
)
def test_signs_of_timeouts_ask_for_the_cutoff(read, runs):
    with pytest.raises(InputError, match=r"runs\.csv.*--cutoff"):
        read(runs, cutoff=None)


@pytest.mark.parametrize(
    ("runs", "message"),
    [
        (WIDE.replace("20.25", "2o"), "line 3, column 'slow': '2o' is not a number"),
        (WIDE.replace("20.25", "-1"), "line 3, column 'slow': '-1' is negative"),
        (WIDE.replace("20.25", ">50"), "line 3, column 'slow': '>50' was given up before"),
        (WIDE.replace("20.25", "20,25"), "line 3: 4 cells, but 3 columns"),
        (WIDE.replace(",20.25", ""), "line 3: 2 cells, but 3 columns"),
        (WIDE.replace("i2", ""), "line 3, column 'instance': an empty cell names nothing"),
        (WIDE.replace("i10", "i1"), "line 4, column 'instance': 'i1' is on line 2 already"),
        (WIDE.replace("slow", "fast"), "two columns are called 'fast'"),
        (WIDE.replace("fast", ""), "line 2, column 2: '1.5' has no title"),
        (WIDE.replace("slow", "VBS"), "'VBS' would count as a solver"),
        (WIDE.partition("\n")[2], "line 1: the header is missing"),
        ("instance;x;y\na;1,234;2\nb;3;4\n", "line 2, column 'x': the comma in '1,234'"),
        ("x,y,z\n1,2,3\n4,5,6\n", "no column names the instances"),
        ("instance,x,y\n", "no rows follow the header"),
        ("instance,x,y\na,1,2\n", "at least 2 instances, not 1"),
        ("instance,seed,fold,x,y\na,1,1,1,1\na,2,2,1,1\nb,1,2,1,1\n", "line 3, column 'fold'"),
        (LONG.replace("crash", "odd"), "line 4, column 'status': 'odd' is no status"),
        (LONG.replace("60", "NA"), "line 3, column 'runtime': 'NA' is no runtime"),
        (LONG.replace("i2,slow,20.25,ok\n", ""), "no run of 'slow' on 'i2'"),
        (LONG.replace("runtime", "accuracy"), "'accuracy' is no runtime.*--objective"),
        (
            LONG.replace("status", "wall time").replace(",ok", ",1"),
            "there are 'runtime', 'wall time'",
        ),
        (LONG.replace("status", "seed") + "i1,slow,9,ok\n", "line 8.*on line 3 already"),
    ],
)
def test_a_fault_is_named_with_its_file_and_cell(read, runs, message):
    with pytest.raises(InputError, match=rf"runs\.csv.*{message}"):
        read(runs)


def test_an_instance_missing_from_either_file_is_named(read):
    with pytest.raises(InputError, match=r"features\.csv has no row for 'i2'"):
        read(WIDE, FEATURES.replace("i2,20,NA\n", ""))
    with pytest.raises(InputError, match=r"runs\.csv has no row for 'i7'"):
        read(WIDE, FEATURES + "i7,1,1\n")


def test_sizes_beyond_the_limits_are_refused(read, monkeypatch):
    with pytest.raises(InputError, match="1,001 solvers are more than the limit"):
        read("instance,solver,time\n" + "".join(f"i{i},s{i},1\n" for i in range(1001)))
    monkeypatch.setattr(assembly, "MAX_INSTANCES", 2)
    with pytest.raises(InputError, match="3 instances are more than the limit"):
        read(WIDE)
    monkeypatch.setattr(sheet, "MAX_CELLS", 100)
    with pytest.raises(InputError, match="limit of 100 cells"):
        read(WIDE + "i,1,1\n" * 30_000)


@pytest.mark.parametrize(
    ("title", "good", "bad"),
    [("result", "ok", "crash"), ("timeout", "False", "True"), ("how it went", "SAT", "memout")],
)
def test_a_failed_run_is_noticed_whatever_its_column_is_called(read, title, good, bad):
    rows = "".join(f"{name},x,0.01,{bad}\n{name},y,50,{good}\n" for name in "ab")
    assert read(f"instance,solver,runtime,{title}\n{rows}").scores.tolist() == [[1000, 50]] * 2


def test_a_column_with_the_time_limit_is_no_status(read):
    rows = "".join(f"{name},x,1,100\n{name},y,50,100\n" for name in "ab")
    assert read(f"instance,solver,runtime,timeout\n{rows}").sbs == 1


def test_a_crashed_run_has_no_quality_but_one_out_of_time_has(read):
    rows = "".join(f"{name},x,0,STATUS\n{name},y,50,ok\n" for name in "ab")
    text, options = f"instance,solver,objective,status\n{rows}", {"objective": "minimize"}
    assert read(text.replace("STATUS", "timeout"), cutoff=None, **options).sbs == 0
    with pytest.raises(InputError, match=r"line 2.*marks a failed run"):
        read(text.replace("STATUS", "crash"), cutoff=None, **options)


def test_no_cutoff_is_made_up_from_the_runtimes(read):
    assert read(WIDE, cutoff=None).menu.cutoff is None


BESIDE = "instance,size,fast,ratio,slow\ni1,10,1.5,0.5,60\ni2,20,100,NA,20.25\ni10,30,3,0.25,40\n"
BESIDE_LONG = (
    "instance,solver,size,ratio,runtime\ni1,fast,10,0.5,1.5\ni1,slow,10,0.5,60\ni2,fast,20,,100\n"
    "i2,slow,20,,20.25\ni10,fast,30,0.25,3\ni10,slow,30,0.25,40\n"
)


@pytest.mark.parametrize("listed", ["size,ratio", "RATIO, Size", "si*,*tio"])
@pytest.mark.parametrize("text", [BESIDE, BESIDE_LONG])
def test_features_beside_the_runs_give_the_table_of_two_files(read, tmp_path, text, listed):
    (tmp_path / "all.csv").write_text(text)
    one, two = read_runs(tmp_path / "all.csv", listed, cutoff=100), read(WIDE, FEATURES)
    assert one.menu == two.menu
    assert_array_equal(one.features, two.features)
    assert_array_equal(one.performance, two.performance)


def test_runs_are_not_their_own_features_and_a_wrong_title_is_named(tmp_path):
    (path := tmp_path / "all.csv").write_text(BESIDE)
    with pytest.raises(InputError, match="its runs would count as features"):
        read_runs(path, path, cutoff=100)
    with pytest.raises(InputError, match=r"'rate' is no file, and no column .*: size, fast"):
        read_runs(path, "size,rate", cutoff=100)


def test_a_workbook_is_to_be_saved_as_csv(tmp_path):
    (tmp_path / "Runs.XLSX").write_bytes(b"PK\3\4\0")
    with pytest.raises(InputError, match="XLSX: this is a workbook; save its sheet as CSV"):
        read_runs(tmp_path / "Runs.XLSX")


def test_decimal_commas_among_the_runs_tell_what_a_features_points_mean(tmp_path):
    text = "instance;rows;share;fast;slow\na;1.500;0.125;1,5;2\nb;300;1.250;3;4\n"
    (path := tmp_path / "all.csv").write_text(text.replace(";0.125", ";7").replace(";1.250", ";8"))
    assert read_runs(path, "rows,share").features.tolist() == [[1500, 7], [300, 8]]
    path.write_text(text.replace("1.500", "900"))  # 0.125 cannot be thousands
    assert read_runs(path, "rows,share").features.tolist() == [[900, 0.125], [300, 1.25]]


def test_a_column_of_text_is_no_solver(read, caplog):
    table = read("instance,family,fast,slow\na,routing,1,TL\nb,,3,4\n")
    assert (table.menu.solvers, table.sbs) == (("fast", "slow"), 2)
    assert "left out 'family'" in caplog.text
    with pytest.raises(InputError, match="'2s' is not a number"):
        read("instance,new,fast,slow\na,2s,1,2\nb,3s,3,4\n")


def test_names_in_excels_own_encoding_are_refused_and_not_garbled(tmp_path):
    path, text = tmp_path / "runs.csv", "März\ninstance;fast;slow;notes\na;1;2;größer\nb;3;4;\n"
    path.write_text(text, "cp1252")
    assert len(read_runs(path)) == 2
    for name in "fast", "\nb":
        path.write_text(text.replace(name, f"{name}é"), "cp1252")
        with pytest.raises(InputError, match="is not UTF-8; save the sheet as CSV UTF-8"):
            read_runs(path)
