"""Graph files as programs and people write them."""

import csv
import os
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from l2o_envs import GraphInstance, InputError, read, score
from l2o_envs.problems import problem_for
from l2o_envs.problems.graph.problem import MAXCUT, VERTEX_COVER

EDGES = [(0, 1), (1, 2), (0, 3)]
PLAIN, WEIGHTED = GraphInstance(EDGES), GraphInstance(EDGES, [2, -1, 0.5])
MARKET = "%%MatrixMarket matrix coordinate"
TOLD = [
    ("a.col", "c x\np edge 4 3\ne 1 2\ne 2 3\ne 4 1\n", PLAIN),
    ("a.txt", "\ufeffP  COL\t4 3 \r\np 1 2\r\n\r\np 2 3\r\np 1 4", PLAIN),
    ("a.col", "p edge 4 6\ne 1 2\ne 2 1\ne 2 3\ne 3 2\ne 1 4\ne 4 1\n", PLAIN),
    ("a.gr", "p td 4 3\n1 2\n2 3\n1 4\n", PLAIN),
    (
        "a.mis",
        "p edge 4 3\nn 2 7\ne 1 2 2\ne 2 3 -1\ne 1 4 .5\n",
        WEIGHTED.replace(vertex_weights=[1, 7, 1, 1]),
    ),
    ("G1", "4 3 \n1 2 2\n2 3 -1\n1 4 0.5\n", WEIGHTED),
    ("a.csv", "My graph\n4;3;\n1;2;2\n2;3;-1\n1;4;0,5\n", WEIGHTED),
    ("a.csv", "Source,Target,Type,Weight\nA,B,x,2\nB,C,x,-1\nA,D,x,0.5\n", WEIGHTED),
    ("a.csv", "Roads\n\n;from;to;cost\n0;9;10;2\n1;10;11;-1\n2;9;100;0,5\n", WEIGHTED),
    ("a.csv", "weight,target,source\r2,2.0,1\r-1,3,2\r0.5,4,1E+00\r", WEIGHTED),
    ("a.csv", "src,dst\n10.0.0.1,10.0.0.2\n10.0.0.2,10.0.0.3\n10.0.0.1,10.0.0.4\n", PLAIN),
    ("a.txt", "# FromNodeId\tToNodeId\n0\t1\n1\t2\n0\t3\n", PLAIN),
    ("a.edgelist", "a b {'weight': 2}\nb c {'weight': -1}\na d {'weight': 0.5}\n", WEIGHTED),
    ("a.csv", "origin,destination\nAnn,Bo\nBo,Cy\nAnn,Di\n", PLAIN),
    ("a.csv", "source,target\n#a,#b\n#b,%c\n%d,#a\n", PLAIN),
    ("a.mtx", f"{MARKET} pattern general\r\n% x\r\n4 4 4\r\n2 1\r\n1 2\r\n3 2\r\n4 1", PLAIN),
    ("a.txt", f"{MARKET} integer symmetric\n4 4 3\n2 1 2\n3 2 -1\n4 1 .5\n", WEIGHTED),
]
UNTOLD = [
    ("a.txt", "#my own graph file\n0 1\n#1 3\n1 2\n%2 3\n0 3\n", PLAIN),
    ("a.txt", "(0, 1)\n(1, 2)\n(0, 3)\n", PLAIN),
    ("a.txt", "% a remark\n1 2 2\n2 3 -1\n1 4 0.5\n", WEIGHTED),
    ("a.csv", "person1,person2\nAnn Lee,Bo\nBo,Cy\nAnn Lee,Di\n", PLAIN),
    ("a.csv", "left,right\n0,1\n1,2\n0,3\n", PLAIN),
    ("a.csv", ",0,1\n0,0,1\n1,1,2\n2,0,3\n", PLAIN),
    ("a", "u v\nv w\nu x\n", PLAIN),
]


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (tmp_path / name).write_text(text, newline="")
        return tmp_path / name

    return save


@pytest.mark.parametrize(("name", "text", "expected"), TOLD + UNTOLD)
def test_a_file_gives_its_graph(saved, name, text, expected):
    assert read(saved(name, text), problem="maxcut") == expected


@pytest.mark.parametrize(("name", "text", "expected"), TOLD)
def test_a_graph_file_is_recognised_but_its_problem_is_not_guessed(saved, name, text, expected):
    assert read(saved(name, text)) == expected
    with pytest.raises(InputError, match="vertex-cover or maxcut; name one with --problem"):
        problem_for(saved(name, text))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.col", "e 1 2\n", "line 1: expected 'p edge"),
        ("a.col", "p edge 3 2\ne 1 2\n", "line 1: 2 edges are announced but 1 follow"),
        ("a.col", "p edge 3 1\ne 0 2\n", "line 2: '0' is not one of the vertices 1 to 3"),
        ("a.col", "p edge 3 1\ne 1\n", "line 2: an edge is two vertices"),
        ("a.col", "p edge 99999999999 0\n", "line 1: a graph has 1 to"),
        ("a.gset", "3 2\n1 2 1\n2 3 x\n", "line 3: 'x' is not a finite number"),
        ("a.txt", "3 2\n1 2\n2 3\n", "line 1: this may be an edge or the graph's size"),
        ("a.csv", "source,target,score\na,b,3\n", "whether 'score' has the weights"),
        ("a.csv", "source,target\na,b\nc,\n", "line 3: an edge needs two vertices"),
        ("a.csv", "source,target\n1,2\n2,NaN\n", "line 3: 'NaN' is not a finite number"),
        ("a.csv", "target,weight\na,2\n", "needs both source and target"),
        ("a.csv", "person,friend\na,b\nb,c\n", "line 1: this may be an edge or a header"),
        ("a.txt", "a b\n#a c\n", "line 2: this may be an edge or a comment"),
        ("a.csv", "0,1,1\n1,0,1\n1,1,0\n", "edges or a matrix"),
        ("a.mtx", f"{MARKET} pattern general\n3 3 2\n1 2\n", "Truncated"),
        ("a.mtx", f"{MARKET} pattern general\n3 3 9999999999\n", "a graph has up to"),
        ("a.mtx", f"{MARKET} real general\n3 3 1\n1 2 2,5\n", "line 3: '2,5' is not"),
        ("a.csv", "0,1\n1,2\n0,3\n", "line 1: this may be an edge or the header that pandas"),
        ("a.csv", "source,target\n-,-\na,b\nb,c\n", "line 2: '- -' is unlike the other edges"),
        ("a.txt", "3 1\n1 2\n0 3\nThanks Ann\n", "line 4: 'Thanks Ann' is unlike the other"),
        ("a.csv", "1,2,3,4\n", "which of 4 columns"),
        ("a.csv", "source,target\n", "lists no edge"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(saved, name, text, message):
    with pytest.raises(InputError, match=message):
        read(saved(name, text), problem="vertex-cover")


def test_the_format_dimacs_is_a_graphs_or_a_formulas_by_the_file(saved):
    assert read(saved(*TOLD[1][:2]), "dimacs") == PLAIN
    assert problem_for(saved("b.txt", "p cnf 2 1\n1 2 0\n"), "dimacs").name == "sat"


def test_the_complement_is_that_of_networkx(tmp_path):
    graph = nx.gnp_random_graph(20, 0.3, seed=0)
    VERTEX_COVER.write(tmp_path / "a.clq", VERTEX_COVER.instance(graph))
    assert read(tmp_path / "a.clq", "dimacs-complement") == MAXCUT.instance(nx.complement(graph))


@pytest.mark.parametrize("problem", [VERTEX_COVER, MAXCUT])
def test_a_written_graph_is_read_back(tmp_path, problem):
    costs = None if problem.maximize else [0, 1 / 3, 2, 3, 4]
    graph = GraphInstance([*EDGES, (2, 2)], [0.1, -1e-9, 3, 1], n=5, vertex_weights=costs)
    problem.write(path := tmp_path / f"a{problem.suffix}.gz", graph)
    assert read(path) == graph


def test_solution_files_have_the_names_of_the_graphs_file(tmp_path, saved):
    named, path = WEIGHTED.replace(labels=["Ann Lee", "c", "#1", "7"]), tmp_path / "a.sol"
    for graph, side, text in (WEIGHTED, [2, 0], "1\n3\n"), (named, [0, 1], "Ann Lee\nc\n"):
        MAXCUT.write_solution(path, graph, np.array(side))
        assert path.read_text() == text
        assert score(graph, path, "maxcut") == score(graph, side, "maxcut")
    assert score(PLAIN, saved("pace.vc", "c hello\ns vc 4 2\n1, 2\n"), "vertex-cover") == 2
    assert score(PLAIN, saved("empty.sol", ""), "maxcut") == 0
    with pytest.raises(InputError, match="line 1: no vertex is '0'"):
        score(PLAIN, saved("zero.sol", "0 1"), "maxcut")


def test_the_public_graphs_have_their_published_sizes():
    folder = Path(os.environ["L2O_DATA"]) / "graphs" / "dimacs"
    if not folder.is_dir():
        pytest.skip("needs the DIMACS graphs in $L2O_DATA/graphs/dimacs")
    for row in csv.DictReader((folder / "optima.csv").read_text().splitlines()):
        assert read(folder / row["file"]).n == int(row["vertices"])
    assert read(folder / "queen5_5.col").m == 160
    complement = read(folder / "C125.9.clq", "dimacs-complement")
    assert complement == read(folder / "C125.9.clq-compliment.txt")
