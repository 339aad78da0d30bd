import csv
import json
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path as Polygon
from scipy import optimize, stats

from l2o_envs import InputError
from l2o_envs.problems.sat.problem import SAT
from l2o_envs.scenarios.catalog import load_scenario
from l2o_envs.scenarios.files.arrays import table_from_arrays
from l2o_envs.scenarios.instance_space.fitting import Features
from l2o_envs.scenarios.instance_space.mesh import Mesh
from l2o_envs.scenarios.instance_space.neighbors import LocalMeans
from l2o_envs.scenarios.instance_space.pilot import pilot
from l2o_envs.scenarios.instance_space.scaling import Scale
from l2o_envs.scenarios.instance_space.space import InstanceSpace
from l2o_leaderboards import analyze_space

HOLE, HOLE_RADIUS = np.array([0.45, -0.45]), 0.3
OCCUPIED = 4 - np.pi * HOLE_RADIUS**2
AREAS = {"west": 1.6, "north": 1.4, "core": 0.73}  # the hole takes 0.056 of the core


def regions(hidden):
    """Where each solver is fast."""
    u, v = hidden.T
    return pd.DataFrame({"west": u < -0.2, "north": v > 0.3, "core": np.hypot(u, v) < 0.5})


def planted(count=1000, seed=0):
    """Points of a square with a hole, noisy views of them in any unit, and runtimes."""
    rng = np.random.default_rng(seed)
    hidden = rng.uniform(-1, 1, (2 * count, 2))
    hidden = hidden[np.linalg.norm(hidden - HOLE, axis=1) > HOLE_RADIUS][:count]
    angles = np.arange(6) * np.pi / 6
    views = hidden @ [np.cos(angles), np.sin(angles)] + 0.03 * rng.normal(size=(count, 6))
    views[:, 1], views[:, 3] = 1e6 * np.exp(views[:, 1] / 2), 1e-5 * views[:, 3]
    features = pd.DataFrame(views).add_prefix("view")
    features = features.join(pd.DataFrame(rng.normal(size=(count, 12))).add_prefix("noise"))
    fast = regions(hidden).assign(lucky=rng.random(count) < 0.5)
    return hidden, features, (50 - 45 * fast) * rng.uniform(0.9, 1.1, fast.shape)


def space_of(features, runtimes, **options):
    table = table_from_arrays(features, runtimes, cutoff=100)
    return analyze_space(table, **{"threshold": 10} | options).space


@pytest.fixture(scope="module", params=[0, 1, 2])
def case(request):
    hidden, features, runtimes = planted(seed=request.param)
    return hidden, space_of(features, runtimes)


def to_hidden(space, hidden):
    """The affine map from the plane that comes nearest to the planted points."""
    fit = np.linalg.lstsq(np.pad(space.coordinates, ((0, 0), (0, 1)), constant_values=1), hidden)[0]
    return lambda points: points @ fit[:2] + fit[2]


def test_the_projection_recovers_the_planted_plane(case):
    hidden, space = case
    assert all(name.startswith("view") for name in space.projection.features)
    errors = to_hidden(space, hidden)(space.coordinates) - hidden
    assert (errors.var(axis=0) < 0.01 * hidden.var(axis=0)).all()
    pairs = [np.linalg.norm(x[1:] - x[:-1], axis=1) for x in (hidden, space.coordinates)]
    assert np.corrcoef(pairs)[0, 1] > 0.99


def test_footprints_match_the_planted_regions(case):
    hidden, space = case
    mesh = space.mesh
    centres = to_hidden(space, hidden)(mesh.sites[mesh.triangles].mean(axis=1))
    for name, flags in regions(centres).items():
        footprint, truth = space.footprints[name], flags.to_numpy() & mesh.occupied
        inside = np.isin(np.arange(len(truth)), footprint.triangles)
        assert mesh.areas[inside & truth].sum() > 0.88 * mesh.areas[inside | truth].sum()
        assert footprint.area == pytest.approx(AREAS[name] / OCCUPIED, abs=0.05)
        assert 0.85 < footprint.density < 1.35
        assert footprint.purity > 0.85
    assert space.footprints["lucky"].area == 0


def test_the_planted_hole_is_the_first_gap(case):
    hidden, space = case
    gap, back = space.gaps[0], to_hidden(space, hidden)
    assert np.linalg.norm(back(np.array([gap.x, gap.y])) - HOLE) < 0.08
    assert np.linalg.norm(space.coordinates - gap[:2], axis=1).min() == pytest.approx(
        gap.radius, 1e-4
    )
    assert space.mesh.covers(np.array([gap[:2], [50, 50], space.coordinates[0]])).tolist() == [
        0,
        0,
        1,
    ]


def test_a_solver_is_recommended_where_it_alone_is_fast(case):
    hidden, space = case
    fast = regions(hidden)
    alone = fast.sum(axis=1) == 1
    recommended = np.array(space.recommend(space.coordinates))
    assert np.mean(recommended[alone] == fast.idxmax(axis=1)[alone]) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_where_the_place_tells_nothing_the_single_best_is_recommended(seed):
    _, features, runtimes = planted(150, seed)
    runtimes[:] = np.random.default_rng(seed).uniform(1, 99, runtimes.shape)
    report = analyze_space(table_from_arrays(features.filter(like="view"), runtimes, cutoff=100))
    assert {row.recommended for row in report.positions()} == {runtimes.mean().idxmin()}
    assert report.figures["recommended_score"] == pytest.approx(runtimes.mean().min())


def test_constant_duplicate_and_absent_features_change_nothing():
    _, features, runtimes = planted(300)
    junk = {"same": 7.0, "none": np.nan, "copy": features.view0, "twice": 3 - 2 * features.view2}
    junk["rare"] = features.view4.where(features.index < 30)
    clean, messy = space_of(features, runtimes), space_of(features.assign(**junk), runtimes)
    assert messy.projection == clean.projection


def test_missing_values_and_outliers_do_little_harm():
    hidden, features, runtimes = planted()
    chance = np.random.default_rng(1).random(features.shape)
    space = space_of(features.mask(chance < 0.05).mask(chance > 0.998, 1e30), runtimes)
    errors = to_hidden(space, hidden)(space.coordinates) - hidden
    assert np.median(np.linalg.norm(errors, axis=1)) < 0.08
    assert space.footprints["west"].area == pytest.approx(AREAS["west"] / OCCUPIED, abs=0.07)


def test_pilot_reaches_the_optimum_of_a_numerical_search():
    rng = np.random.default_rng(0)
    features = stats.zscore(rng.normal(size=(60, 4)) @ rng.normal(size=(4, 4)))
    targets = stats.zscore(features @ rng.normal(size=(4, 4)) + rng.normal(size=(60, 4)))
    both = np.hstack([features, targets])

    def loss(matrix):
        return np.linalg.lstsq(features @ matrix.reshape(4, 2), both)[1].sum()

    searched = min(optimize.minimize(loss, rng.normal(size=8)).fun for _ in range(3))
    matrix = pilot(features, targets, trend := targets[:, 0])
    assert loss(matrix) == pytest.approx(searched, 1e-6)
    slope = np.linalg.lstsq(features @ matrix, trend)[0]
    assert (slope[0] > 0, slope[1]) == (True, pytest.approx(0, abs=1e-9))


def test_a_scale_removes_skew_whatever_the_unit():
    column = np.random.default_rng(0).lognormal(0, 0.6, 2000)
    scaled = Scale.fit(column)(column)
    assert abs(stats.skew(scaled)) < 0.25 < 1.5 < stats.skew(column)
    assert Scale.fit(1e-9 * column)(1e-9 * column) == pytest.approx(scaled)


def test_an_outline_encloses_exactly_its_triangles():
    rng = np.random.default_rng(0)
    mesh, probes = Mesh(rng.random((80, 2))), rng.random((500, 2))
    chosen = np.flatnonzero(rng.random(len(mesh.triangles)) < 0.6)
    crossings = sum(Polygon(line).contains_points(probes) * 1 for line in mesh.outline(chosen))
    assert (crossings % 2 == np.isin(mesh.triangle_at(probes), chosen)).all()


def test_quality_may_be_maximised():
    hidden, features, runtimes = planted(400)
    table = table_from_arrays(features, -runtimes, objective="maximize")
    space = analyze_space(table, threshold=-10).space
    assert (space.good[:, :3] == regions(hidden)).all(axis=None)
    assert space.recommend(space.coordinates[[hidden @ [1, 1]][0].argmin()]) == ["west"]


def test_by_default_a_good_solver_finishes_in_twice_the_best_time():
    _, features, runtimes = planted(50)
    runtimes.iloc[:2] = [[3, 6, 6.1, 100], [100, 100, 100, 100]]
    space = space_of(features, runtimes, threshold=None)
    assert space.good[:2].tolist() == [[True, True, False, False], [False] * 4]


def test_runtimes_without_a_cutoff_are_treated_as_with_one():
    _, features, runtimes = planted(50)
    runtimes *= np.random.default_rng(0).lognormal(0, 0.5, runtimes.shape)
    free, capped = (
        analyze_space(table_from_arrays(features, runtimes, cutoff=cutoff)).space
        for cutoff in (None, 1e4)
    )
    assert (free.projection, free.good.tolist()) == (capped.projection, capped.good.tolist())


def test_one_solver_is_enough_for_a_space_but_not_for_selection(tmp_path):
    _, features, runtimes = planted(400)
    features.rename_axis("instance").to_csv(tmp_path / "features.csv")
    runtimes[["west"]].rename_axis("instance").to_csv(path := tmp_path / "runs.csv")
    space = analyze_space(tmp_path, cutoff=20, out=tmp_path / "map").space
    assert space.footprints["west"].area == pytest.approx(AREAS["west"] / OCCUPIED, abs=0.08)
    with pytest.raises(InputError, match=r"runs\.csv: selection needs at least 2 solvers, not 1"):
        load_scenario(path, cutoff=20)


def test_a_tie_goes_to_the_solver_that_is_better_elsewhere():
    _, features, runtimes = planted(300)
    runtimes = runtimes.assign(broken=100, west=runtimes.west.where(runtimes.west < 10, 100))
    space = space_of(features, runtimes[["broken", "west"]])
    assert set(space.recommend(space.coordinates)) == {"west"}
    table = table_from_arrays(features, runtimes[["broken", "west"]], objective="minimize")
    assert {row.best for row in analyze_space(table).positions()} == {"west"}


def test_local_means_are_those_of_the_nearest_instances():
    rng = np.random.default_rng(0)
    points, values = rng.random((40, 2)), rng.random((40, 3))
    order = np.linalg.norm(points[:, None] - points, axis=2).argsort()
    means = LocalMeans(Mesh(points), values)
    assert means.at(points, 7) == pytest.approx(values[order[:, :7]].mean(axis=1))
    assert means.around(np.arange(40), 7) == pytest.approx(values[order[:, 1:8]].mean(axis=1))


def test_instances_at_one_place_count_alike():
    points = np.repeat([[0.0, 0], [1, 0], [0, 2]], [4, 2, 1], axis=0)
    mesh = Mesh(points)
    means = LocalMeans(mesh, np.array([[0], [0], [0], [12], [10], [20], [7]]))
    assert means.at(points[[0, 4, 6]], 3)[:, 0] == pytest.approx([3, 33 / 3, 13 / 3])
    assert means.around(np.array([0, 3, 4]), 2)[:, 0] == pytest.approx([4, 0, 23 / 2])
    assert mesh.own_clearance.tolist() == [0] * 6 + [2]


def test_runs_may_name_instances_by_any_path():
    features = Features(["a.csv#1", "a.csv#2", "b.kp"], {"n": np.arange(3)}, "knapsack")
    assert features.of(["x/A.csv#2", "x/a.csv#1", r"C:\x\b"]).columns["n"].tolist() == [1, 0, 2]


def test_a_problem_is_checked():
    _, features, runtimes = planted(30)
    with pytest.raises(InputError, match="nonsense"):
        space_of(features, runtimes, problem="nonsense")
    with pytest.raises(InputError, match="are not those of sat"):
        analyze_space(space_of(features, runtimes), problem="sat")


def test_a_stored_space_places_instances_where_it_has_them(tmp_path):
    table = load_scenario("tsp").subset(np.arange(150))
    first = analyze_space(table, out=tmp_path)
    assert InstanceSpace.load(tmp_path).members == first.space.members
    again = analyze_space(tmp_path, place=[table.instance(0), table.instance(1)], out=tmp_path)
    assert again.placed[0].coordinates == pytest.approx(first.space.coordinates[:2], abs=1e-3)
    rows = list(csv.DictReader((tmp_path / "coordinates.csv").read_text().splitlines()))
    assert [row["instance"] for row in rows] == [*table.names, *table.names[:2]]
    assert float(rows[7]["y"]) == first.space.coordinates[7, 1]


def test_features_in_a_file_are_placed_by_their_titles(tmp_path):
    _, features, runtimes = planted(100)
    space = space_of(features, runtimes)
    features.iloc[:5, ::-1].rename_axis("instance").to_csv(tmp_path / "new.csv", sep=";")
    (new,) = analyze_space(space, place_features_of=[tmp_path / "new.csv"]).placed
    assert new.coordinates == pytest.approx(space.coordinates[:5])
    features.filter(like="noise").rename_axis("instance").to_csv(tmp_path / "new.csv")
    with pytest.raises(InputError, match=r"new\.csv: the space needs the feature 'view"):
        analyze_space(space, place_features_of=[tmp_path / "new.csv"])
    with pytest.raises(InputError, match="not ours to compute"):
        analyze_space(space, place=tmp_path)


def test_a_folder_of_instances_gives_the_features_with_runs_or_without(tmp_path):
    for number, formula in enumerate(SAT.generate(30, 20)):
        SAT.write(tmp_path / f"f{number}.cnf", formula)
    alone = analyze_space(instances=tmp_path, out=tmp_path / "alone").space
    assert (alone.problem, alone.solvers, len(alone.names)) == ("sat", (), 20)
    runs = pd.DataFrame(np.random.default_rng(0).random((12, 2)), [f"x/F{k}" for k in range(12)])
    space = analyze_space(table_from_arrays(None, runs, cutoff=9), instances=tmp_path).space
    (new,) = analyze_space(space, place=tmp_path / "f11.cnf").placed
    assert new.coordinates[0] == pytest.approx(space.coordinates[11])
    (tmp_path / "f11.cnf").unlink()
    with pytest.raises(InputError, match="x/F11 has runs, but is none of the instances"):
        analyze_space(table_from_arrays(None, runs, cutoff=9), instances=tmp_path)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def test_the_page_stands_alone_and_names_stay_text(tmp_path):
    _, features, runtimes = planted(60)
    name = '=1+1"><script>alert(1)</script>'
    features = features.rename(index={0: name}, columns={"view0": name})
    runtimes = runtimes.rename(index={0: name}, columns={"west": name})
    analyze_space(table_from_arrays(features, runtimes, cutoff=100), out=tmp_path)
    page = Page((tmp_path / "report.html").read_text())
    assert (page.links, page.tags.count("script")) == (["data:,"], 1)
    assert page.texts.count(name) >= 4
    cells = list(csv.reader((tmp_path / "coordinates.csv").read_text().splitlines()))
    assert cells[1][0] == f"'{name}"


def test_a_file_of_the_users_is_not_overwritten(tmp_path):
    _, features, runtimes = planted(30)
    (tmp_path / "coordinates.csv").write_text("mine")
    with pytest.raises(InputError, match="is not overwritten"):
        space_of(features, runtimes, out=tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda x: None, {}, "no features; give --features, or --instances"),
        (lambda x: x[["view0"]], {}, "needs 2 to 5,000 features, not 1"),
        (lambda x: x[["view0"]].assign(a=1, b=-x.view0), {}, "needs two features that vary"),
        (lambda x: x, {"within": 0.1}, "within or a threshold, not both"),
        (lambda x: x, {"purity": 75}, "purity: Input should be less than or equal to 1"),
        (lambda x: x, {"most_features": 1}, "most_features must be a whole number from 2"),
    ],
)
def test_bad_input_is_named(change, options, message):
    _, features, runtimes = planted(30)
    with pytest.raises(InputError, match=message):
        space_of(change(features), runtimes, **options)


def test_a_damaged_space_is_named(tmp_path):
    stored = json.loads(space_of(*planted(30)[1:]).model_dump_json())
    stored["members"][3]["scores"].pop()
    (tmp_path / "space.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match=r"space\.json: 3 needs \d+ features and 4 scores"):
        analyze_space(tmp_path)
