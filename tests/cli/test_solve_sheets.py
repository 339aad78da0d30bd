"""A spreadsheet goes in, and one with the same names comes out."""

import json
from pathlib import Path

import pandas as pd
import pytest

import l2o_envs
from l2o_envs import InputError

SHOPS = 'id,region,shop,x,y\n7,N,Mill,0,0\n9,N,"Pier, 2",4,3\n3,S,=Forge,4,0\n5,S,Café,0,3\n'
CUSTOMERS = "name,x,y,demand,capacity\nDepot,0,0,0,9\nAda,3,0,5\nBo,3,4,4\nCy,0,4,9\n"


def test_a_tour_keeps_the_names_and_scores_the_same(l2o):
    Path("shops.csv").write_text(SHOPS)
    result = json.loads(l2o("solve shops.csv --out tour.CSV --json")[1])
    given, tour = pd.read_csv("shops.csv").loc[result["solution"]], pd.read_csv("tour.CSV")
    assert result["names"] == given["shop"].tolist()
    assert tour["name"].tolist() == given["shop"].replace("=Forge", "'=Forge").tolist()
    assert tour[["city", "x", "y"]].values.tolist() == list(
        map(list, given[["x", "y"]].itertuples())
    )
    assert l2o_envs.score(l2o_envs.read("shops.csv"), "tour.CSV") == result["objective"] == 14
    assert ", ".join(result["names"]) in l2o("solve shops.csv")[1]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("stop_id,region,x,y\n7,N,0,0\n9,N,4,3\n3,S,4,0\n", ("7", "9", "3")),
        ("load,region,x,y\n7,N,0,0\n9,N,4,3\n3,S,4,0\n", ()),
        ("name,x,y\na,0,0\n,4,3\nc,4,0\n", ()),
        ("name,x,y\na,0,0\nb,4,3\nc,4,0\nTotal,8,3\n", ("a", "b", "c")),
        ("a,0,0\nb,4,3\nc,4,0\n", ("a", "b", "c")),
        (",a,b,c,d\na,0,1,2,3\nb,1,0,1,2\nc,2,1,0,1\nd,3,2,1,0\n", ("a", "b", "c", "d")),
    ],
)
def test_only_a_column_that_tells_all_cities_apart_names_them(tmp_path, text, labels):
    (path := tmp_path / "a.csv").write_text(text)
    assert l2o_envs.read(path).labels == labels


def test_routes_keep_the_names_and_score_the_same(l2o):
    Path("day.csv").write_text(CUSTOMERS)
    result = json.loads(l2o("solve day.csv --ticks 1e5 --out routes.csv --json")[1])
    stops, instance = pd.read_csv("routes.csv"), l2o_envs.read("day.csv")
    assert sorted(stops.groupby("route")["name"].agg(sorted)) == [["Ada", "Bo"], ["Cy"]]
    assert l2o_envs.score(instance, "routes.csv") == result["objective"] == 20
    Path("typed.csv").write_text("Monday\n\nCustomer;Route\n1;1\n3;2\n2;1\n")
    assert l2o_envs.score(instance, "typed.csv") == 20
    Path("typed.csv").write_text("route,customer\n1,1\n1,2.5\n")
    with pytest.raises(InputError, match=r"typed.csv, line 3: there is no such customer"):
        l2o_envs.score(instance, "typed.csv")
