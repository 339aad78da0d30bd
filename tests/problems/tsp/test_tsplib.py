import gzip

import numpy as np
import pytest

from l2o_envs import InputError, read, score
from l2o_envs.problems.tsp.problem import TSP

SQUARE = """NAME : square
TYPE : TSP
DIMENSION : 4
EDGE_WEIGHT_TYPE : EUC_2D
NODE_COORD_SECTION
1 0 0
2 0 3
3 4 3
4 4 0
EOF
"""
MATRIX = np.array([[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]])


@pytest.fixture
def read_text(tmp_path):
    def read_it(text, name="a.tsp"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return read(tmp_path / name)

    return read_it


def test_every_library_file_loads_except_the_one_with_a_fixed_edge(tsplib):
    files = [path for path in tsplib.glob("*.tsp") if path.stem != "linhp318"]
    assert len(files) >= 71
    assert all(path.stem.endswith(str(read(path).n)) for path in files)
    with pytest.raises(InputError, match="line 6: FIXED_EDGES_SECTION is not supported"):
        read(tsplib / "linhp318.tsp")


def test_optimal_tours_cost_their_published_optimum(tsplib, tsplib_optima):
    names = [path.name.split(".")[0] for path in tsplib.glob("*.opt.tour")]
    costs = {
        name: score(read(tsplib / f"{name}.tsp"), tsplib / f"{name}.opt.tour") for name in names
    }
    assert len(names) >= 23
    assert costs == {name: tsplib_optima[name] for name in names}


@pytest.mark.parametrize(
    ("layout", "weights"),
    [
        ("FULL_MATRIX", "0 1 2 3 1 0 4 5 2 4 0 6 3 5 6 0"),
        ("UPPER_ROW", "1 2 3\n4 5\n6"),
        ("LOWER_ROW", "1\n2 4\n3 5 6"),
        ("UPPER_DIAG_ROW", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_ROW", "0 1 0 2 4 0 3 5 6 0"),
        ("UPPER_COL", "1 2 4 3 5 6"),
        ("LOWER_COL", "1 2 3 4 5 6"),
        ("UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"),
        ("LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"),
    ],
)
def test_every_matrix_layout_gives_the_same_matrix(read_text, layout, weights):
    head = f"DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout}\n"
    assert (read_text(f"{head}EDGE_WEIGHT_SECTION\n{weights}\n").matrix == MATRIX).all()
    with pytest.raises(InputError, match=f"line 4: {layout} with DIMENSION 4 has"):
        read_text(f"{head}EDGE_WEIGHT_SECTION\n{weights[:-2]}\n")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + SQUARE.replace("\n", "\r\n"),
        SQUARE.lower(),
        SQUARE.replace(" ", "\t").replace("\n", "\n\n"),
        SQUARE.replace(" : ", " "),
        "Our four depots\n" + SQUARE + "made by hand\n",
        SQUARE.replace("EOF\n", "").replace("SECTION", "SECTION :"),
        SQUARE.replace("2 0 3\n3 4 3", "003 4e0 3.0\n2 0 +3"),
        SQUARE.replace("square", "carré").encode("latin-1"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read_text, text):
    assert read_text(text, "b.TSP") == read_text(SQUARE)


def test_a_compressed_file_reads_like_a_plain_one(read_text):
    packed = read_text(gzip.compress(SQUARE.encode()), "a.tsp.gz")
    assert (packed, packed.name) == (read_text(SQUARE), "a")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "a.tsp: the file is empty"),
        (SQUARE[:-10], "a.tsp, line 5: DIMENSION is 4 but 3 cities follow"),
        (SQUARE[:-7], "line 9: expected a city's number and 2 coordinates"),
        (SQUARE[:-5], "the last number may be cut off"),
        (SQUARE[:60], "EDGE_WEIGHT_TYPE"),
        (SQUARE.replace("4 3", "4 north"), "line 8: 'north' is not a finite number"),
        (SQUARE.replace("4 3", "4 NaN"), "line 8: 'NaN' is not a finite number"),
        (SQUARE.replace(": 4", ": 99999999999"), "line 3: DIMENSION is 99999999999, above the"),
        (SQUARE.replace(": 4", ": four"), "line 3: 'FOUR' is not"),
        (SQUARE.replace("3 4 3", "2 4 3"), "line 8: the cities must be numbered 1 to 4, each once"),
        (SQUARE.replace(": TSP", ": ATSP"), "line 2: TYPE ATSP is not supported"),
        (SQUARE.replace("EUC_2D", "SPECIAL"), "line 4: unknown EDGE_WEIGHT_TYPE 'SPECIAL'"),
        (SQUARE.replace("EOF", "FIXED_EDGES_SECTION\n1 2\n-1"), "FIXED_EDGES_SECTION is not"),
        (SQUARE.replace("EOF", "FIXED_EDGES :\n1 2\n-1"), "FIXED_EDGES is not supported"),
        (SQUARE.replace("EDGE_WEIGHT_TYPE : EUC_2D\n", ""), "EDGE_WEIGHT_TYPE is missing"),
        (SQUARE.encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(read_text, text, cause):
    with pytest.raises(InputError, match=cause):
        read_text(text)


def test_a_tour_is_written_from_one_and_read_from_zero(read_text, tmp_path):
    TSP.write_solution(tmp_path / "a.tour", read_text(SQUARE), np.array([2, 0, 1, 3]))
    assert "TOUR_SECTION\n3\n1\n2\n4\n-1\nEOF\n" in (tmp_path / "a.tour").read_text()
    assert TSP.read_solution(tmp_path / "a.tour").tolist() == [2, 0, 1, 3]


@pytest.mark.parametrize(
    ("cities", "cause"),
    [("1 2 2 -1", "city 2 is visited twice"), ("1 2 3 -1 3 2 1 -1", "more than one"), ("", "list")],
)
def test_a_bad_tour_file_is_refused(tmp_path, cities, cause):
    (tmp_path / "a.tour").write_text(f"TYPE: TOUR\nTOUR_SECTION\n{cities}\n")
    with pytest.raises(InputError, match=cause):
        TSP.read_solution(tmp_path / "a.tour")
