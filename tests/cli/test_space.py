import json
import os
from pathlib import Path

import pytest

ASLIB = Path(os.environ["L2O_DATA"], "aslib")


def test_a_space_is_made_and_then_takes_new_instances(l2o):
    code, printed, _ = l2o("space tsp --out map")
    assert code == 0
    assert printed.startswith("tsp: 1,200 instances")
    assert {"report.html", "coordinates.csv", "space.json"} < {
        x.name for x in Path("map").iterdir()
    }
    figures = json.loads(l2o("space map --place box.tsp --purity 0.9 --out map --json")[1])
    (box,) = figures["placed"]
    assert (box["instance"], box["covered"]) == ("box", False)
    assert {
        x["footprint"]["purity"] >= 0.9 for x in figures["solvers"] if x["footprint"]["area"]
    } <= {True}
    assert figures["vbs"] < figures["recommended_score"] <= figures["sbs"]


def test_a_report_in_the_scenarios_folder_does_not_hide_new_runs(l2o):
    rows = [f"i{k},{k % 7},{k * k % 11}" for k in range(30)]
    Path("features.csv").write_text("\n".join(["instance,a,b", *rows]))
    for solvers in "one,two", "three,four":
        Path("runs.csv").write_text("\n".join([f"instance,{solvers}", *rows]))
        figures = json.loads(l2o("space . --cutoff 20 --out . --json")[1])
        assert {solver["name"] for solver in figures["solvers"]} == set(solvers.split(","))


def test_without_a_source_it_says_so(l2o):
    assert l2o("space --out map") == (2, "", "error: name a scenario, or instances\n")
    assert "a folder of instances goes after --instances" in l2o("space . --out map")[2]


@pytest.mark.parametrize(
    ("name", "sbs"),
    [("MIP-2016", 3007.927), ("OPENML-WEKA-2017", 0.855673), ("CSP-2010", 7201.556)],
)
def test_published_scenarios_give_reports(l2o, name, sbs):
    if not (ASLIB / name).is_dir():
        pytest.skip(f"needs $L2O_DATA/aslib/{name}")
    figures = json.loads(l2o(f"space {ASLIB / name} --out map --json")[1])
    assert figures["sbs"] == pytest.approx(sbs, 1e-6)
    assert any(solver["footprint"]["area"] for solver in figures["solvers"])
    assert Path(figures["report"]).stat().st_size < 2e6


def test_a_gap_is_filled_and_the_new_instances_are_placed_in_it(l2o):
    gap = json.loads(l2o("space tsp --out map --json")[1])["gaps"][1]
    run = json.loads(l2o("harden map --gap 2 --count 1 --budget 30 --out filled --json")[1])
    (new,) = json.loads(l2o("space map --place filled --out map --json")[1])["placed"]
    assert run["point"] == pytest.approx([gap["x"], gap["y"]], abs=1e-4)
    assert run["instances"][0]["position_after"] == pytest.approx([new["x"], new["y"]], abs=1e-4)
    assert run["cost_after"] < run["cost_before"]
    assert Path("filled/report/map.png").is_file()

    printed = l2o("harden map/space.json --point -1.5,2 --n 20 --budget 8 --out near")[1]
    assert printed.startswith("Moved towards -1.50, 2.00 in tsp by diverse: 8 of 8 steps")
    for options, message in {
        "map --point 1,5,2": "--point takes X,Y",
        "map --point 1,2 --gap 1": "not both",
        "map --rival lk": "takes no rival",
        "tsp-lk --gap 1": "tsp-lk is no instance space",
    }.items():
        code, _, error = l2o(f"harden {options} --out no")
        assert (code, message in error) == (2, True)
