import numpy as np
import pytest

from l2o_envs import InputError, read
from l2o_envs.problems.tsp.problem import TSP

POINTS = [[0.5, 1.0], [20.0, 3.25], [-4.0, 5.0]]


def read_csv(tmp_path, text):
    (tmp_path / "a.csv").write_text(text, encoding="utf-8")
    return read(tmp_path / "a.csv")


@pytest.mark.parametrize(
    "text",
    [
        "0.5,1\n20,3.25\n-4,5",
        "\ufeffX, Y\r\n0.5, 1\r\n\r\n20, 3.25\r\n,\r\n-4, 5\r\n",
        "x;y\n0,5;1\n20;3,25\n-4;5\n",
        '"x","y"\n"0,5","1"\n"20","3,25"\n"-4","5"\n',
        "0.5\t1\n20\t3.25\n-4\t5\n",
        "  0.5   1\n 20  3.25\n -4  5\n",
        'Depots in 2027,,\n\nname,y_coord,x_coord\nA,1,0.5\n"B, east",3.25,20\nC,5,-4\n',
        ",x,y,demand\n0,0.5,1,7\n1,20,3.25,8\n2,-4,5,9\n",
        "1,0.5,1\n2,20,3.25\n3,-4,5\n",
        "#1,0.5,1\n#2,20,3.25\n#3,\N{MINUS SIGN}4,5\nTotal,16.5,9.25\n",
        ",0,1\n0,0.5,1\n1,20,3.25\n2,-4,5\n",
        "# y x\n1 0.5\n3.25 20\n5 -4\n",
        "x,y,z_score,x_error\n0.5,1,7,7\n20,3.25,8,8\n-4,5,9,9\n",
        "Oslo,0.5,1\nRome,20,3.25\nLima,-4,5\n",
        "# from the survey\neast,north\n0.5,1,\n20,3.25,\n-4,5,\n",
    ],
)
def test_a_table_as_people_save_it_gives_the_same_cities(tmp_path, text):
    instance = read_csv(tmp_path, text)
    assert (instance.coordinates.tolist(), instance.metric) == (POINTS, "EUCLIDEAN")


@pytest.mark.parametrize("cell", ["1,200.5", "1.200,5", "1\N{NO-BREAK SPACE}200,5"])
def test_thousands_separators_are_read_where_they_can_be_nothing_else(tmp_path, cell):
    assert read_csv(tmp_path, f"x;y\n{cell};0\n1;1\n2;2\n").coordinates[0, 0] == 1200.5


@pytest.mark.parametrize(
    "text",
    [
        "0,1,2,3\n1,0,4,5\n2,4,0,6\n3,5,6,0\n",
        ";W;X;Y;Z\nW;0;1;2;3\nX;1;0;4;5\nY;2;4;0;6\nZ;3;5;6;0\n",
        ",0,1,2,3\n0,0,1,2,3\n1,1,0,4,5\n2,2,4,0,6\n3,3,5,6,0\n",
    ],
)
def test_a_square_table_is_a_matrix(tmp_path, text):
    assert read_csv(tmp_path, text).matrix[np.triu_indices(4, 1)].tolist() == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("header", ["Longitude,Latitude", "stop_lon,stop_lat", "# LngDD,LatDD"])
def test_degrees_are_measured_on_the_globe(tmp_path, header):
    instance = read_csv(tmp_path, f"{header}\n2.3522,48.8566\n-0.1278,51.5074\n0,0\n")
    assert instance.distances()[0, 1] == pytest.approx(343.6, abs=0.5)  # Paris to London


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y\n0,0\n1,oops\n2,2\n", "a.csv, line 3: 'oops' is not a finite number"),
        ("0,oops\n0,0\n1,1\n2,2\n", "line 1: 'oops'"),
        ("x,y\n0,0\n1,\n2,2\n", "line 3: a number is missing"),
        ("x,y\n0,0\nnan,1\n2,2\n", "line 3: 'nan'"),
        ("7,0,0\n3,1,1\n9,2,2\n", "cannot tell which of 3 columns"),
        ("x,y\n0,5,1,5\n1,5,2,5\n2,5,3,5\n", "line 2: 4 cells, but 2 columns"),
        ("x;y\n1,200;5\n3,400;6\n7;8\n", "line 2: the comma in '1,200' may mark"),
        ("x;y\n1.25;5,5\n3;6\n7;8\n", "may mark decimals or thousands"),
        ("NA,NA\n0,0\n1,1\n2,2\n", "line 1: 'NA'"),
        ("0,1\n0.5,0.5\n1.5,1.5\n2.5,2.0\n", "line 1: this may be a city or a header"),
        ("hello\nworld\n", "no row has a number"),
        ("x,y\n", "cities, not 0"),
    ],
)
def test_a_bad_or_ambiguous_table_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_csv(tmp_path, text)


def test_arrays_are_read_but_never_unpickled(tmp_path):
    np.save(tmp_path / "a.npy", POINTS)
    np.save(tmp_path / "b.npy", np.array(POINTS, dtype=object))
    assert read(tmp_path / "a.npy").coordinates.tolist() == POINTS
    with pytest.raises(InputError, match=r"b\.npy: this is not a \.npy array of numbers"):
        read(tmp_path / "b.npy")


def test_a_name_that_does_not_tell_needs_the_format(tmp_path):
    (tmp_path / "a.txt").write_text("0.5 1\n20 3.25\n-4 5\n")
    assert read(tmp_path / "a.txt", format="csv").coordinates.tolist() == POINTS
    with pytest.raises(InputError, match="does not tell the format"):
        read(tmp_path / "a.txt")
    with pytest.raises(InputError, match="no tsp instance files"):
        TSP.instances(tmp_path)
