"""The TSP's parts, gathered for the shared machinery."""

from l2o_envs.core.problem import Format, Problem
from l2o_envs.problems.tsp import coordinate_files, stop_sheets, tsplib
from l2o_envs.problems.tsp.drawing import draw_tour
from l2o_envs.problems.tsp.generators import DISTRIBUTIONS
from l2o_envs.problems.tsp.instance import (
    MAX_CITIES,
    MIN_CITIES,
    TSPInstance,
    from_array,
    names,
    objective,
    tidy_tour,
)

TSP = Problem(
    name="tsp",
    instance_type=TSPInstance,
    maximize=False,
    objective=objective,
    from_object=from_array,
    formats={
        "tsplib": Format((".tsp", ".atsp"), tsplib.read_instance),
        "csv": Format((".csv", ".tsv"), coordinate_files.read_csv),
        "npy": Format((".npy",), coordinate_files.read_npy),
    },
    suffix=".tsp",
    write=tsplib.write_instance,
    read_solution=stop_sheets.read_tour,
    write_solution=stop_sheets.write_tour,
    distributions=DISTRIBUTIONS,
    sizes=(MIN_CITIES, MAX_CITIES),
    tidy=tidy_tour,
    names=names,
    draw=draw_tour,
)
