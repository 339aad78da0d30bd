import pytest

from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.catalog import load_scenario

RUNS = "instance,x,y\na,1,20\nb,40,3\n"
FEATURES = "instance,n\na,1\nb,2\n"
ARFF = "".join(f"@attribute {title} string\n" for title in ("instance_id", "algorithm", "runtime"))


def write(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def aslib(tmp_path):
    description = "performance_type: runtime\nalgorithm_cutoff_time: 50\n"
    runs = ARFF + "@data\na,x,1\na,y,20\nb,x,40\nb,y,3\n"
    return write(tmp_path, {"description.txt": description, "algorithm_runs.arff": runs})


@pytest.mark.parametrize(
    "names",
    [
        ("runs.csv", "features.csv", "costs.csv"),
        ("Runtimes.CSV", "Feature_Values.tsv", "feature-costs.csv"),
    ],
)
def test_a_folder_is_read_like_its_files(tmp_path, names):
    write(tmp_path, dict(zip(names, (RUNS, FEATURES, "instance,cost\na,7\nb,8\n"), strict=True)))
    runs, features, costs = (tmp_path / name for name in names)
    folder = load_scenario(str(tmp_path), cutoff=50)
    files = load_scenario(runs, features=features, costs=costs, cutoff=50)
    assert (folder.name, folder.feature_costs.tolist()) == (tmp_path.name, [[7], [8]])
    assert (folder.menu, folder.digest(1)) == (files.menu, files.digest(1))


def test_a_description_stands_for_its_folder(aslib):
    assert load_scenario(aslib / "description.txt").sbs == load_scenario(aslib).sbs == 11.5


def test_a_cutoff_lowers_that_of_a_recorded_scenario(aslib):
    table = load_scenario(aslib)
    assert load_scenario(table) is table
    assert load_scenario(table, cutoff=10).sbs == load_scenario(aslib, cutoff=10).sbs == 50.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cutoff": 60}, "at most the recorded 50"),
        ({"features": "features.csv"}, "has its own features"),
        ({"objective": "maximize"}, "is 'runtime', not 'maximize'"),
    ],
)
def test_a_recorded_scenario_cannot_be_contradicted(aslib, options, message):
    with pytest.raises(InputError, match=message):
        load_scenario(aslib, **options)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"features.csv": FEATURES}, "neither runs.csv nor"),
        ({"description.txt": "a: b"}, "needs algorithm_runs.arff"),
        ({"runs.csv": RUNS, "results.csv": RUNS}, "may hold the runs"),
        ({"runs.csv": RUNS, "costs.csv": FEATURES}, "costs, but no features"),
    ],
)
def test_a_folder_that_is_no_scenario_says_why(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        load_scenario(write(tmp_path, files))


def test_an_unknown_name_lists_ours():
    with pytest.raises(InputError, match="none of our scenarios: tsp"):
        load_scenario("tps")
