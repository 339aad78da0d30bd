"""The parts of the two graph problems, gathered for the shared machinery."""

from dataclasses import replace

from l2o_envs.core.problem import Format, Problem
from l2o_envs.problems.graph import dimacs, edge_lists, files, matrix_market
from l2o_envs.problems.graph.conversion import NetworkXGraph, SparseMatrix, from_object
from l2o_envs.problems.graph.drawing import draw_cover, draw_cut
from l2o_envs.problems.graph.generators import COVER_DISTRIBUTIONS, CUT_DISTRIBUTIONS
from l2o_envs.problems.graph.instance import MAX_VERTICES, GraphInstance
from l2o_envs.problems.graph.objectives import cover_weight, cut_weight

_TEXT = "", ".txt", ".dat", ".csv", ".tsv"

VERTEX_COVER = Problem(
    name="vertex-cover",
    instance_type=GraphInstance,
    maximize=False,
    objective=cover_weight,
    from_object=from_object,
    formats={
        "dimacs": Format(
            (".col", ".clq", ".mis", ".gr"),
            dimacs.read_dimacs,
            opening=dimacs.OPENING,
            shared=(*_TEXT, ".dimacs", ".graph"),
        ),
        "dimacs-complement": Format((), dimacs.read_complement),
        "gset": Format(
            (".gset", ".mc", ".rud"), dimacs.read_gset, opening=dimacs.GSET_OPENING, shared=_TEXT
        ),
        "matrix-market": Format(
            (".mtx",), matrix_market.read_matrix_market, opening=matrix_market.OPENING, shared=_TEXT
        ),
        "edges": Format(
            (".edges", ".edgelist"),
            edge_lists.read_edges,
            opening=edge_lists.OPENING,
            shared=_TEXT,
            fallback=True,
        ),
    },
    suffix=".col",
    write=files.write_dimacs,
    read_solution=files.read_vertices,
    write_solution=files.write_vertices,
    distributions=COVER_DISTRIBUTIONS,
    sizes=(1, MAX_VERTICES),
    draw=draw_cover,
    foreign_types=(NetworkXGraph, SparseMatrix),
    tidy=files.tidy,
    names=files.vertex_names,
    posed=("vertex-cover", "maxcut"),
)
MAXCUT = replace(
    VERTEX_COVER,
    name="maxcut",
    maximize=True,
    objective=cut_weight,
    suffix=".gset",
    write=files.write_gset,
    distributions=CUT_DISTRIBUTIONS,
    draw=draw_cut,
)
