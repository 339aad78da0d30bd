"""The parts of mixed-integer programming, gathered for the shared machinery."""

from operator import attrgetter

from pyscipopt import Model

from l2o_envs.core.problem import Format, Problem
from l2o_envs.problems.mip import files, orlib
from l2o_envs.problems.mip.conversion import from_model
from l2o_envs.problems.mip.drawing import draw_program
from l2o_envs.problems.mip.generators import FAMILIES
from l2o_envs.problems.mip.instance import MAX_VARIABLES, MIPInstance, objective
from l2o_envs.problems.mip.lp import read_lp
from l2o_envs.problems.mip.mps import read_mps

MIP = Problem(
    name="mip",
    instance_type=MIPInstance,
    maximize=None,
    objective=objective,
    from_object=from_model,
    formats={
        "mps": Format((".mps",), read_mps),
        "lp": Format((".lp",), read_lp),
        "gap-max": Format((), orlib.reader(maximize=True), orlib.MAXIMIZED),
        "gap-min": Format((), orlib.reader(maximize=False), orlib.MINIMIZED),
    },
    suffix=".mps",
    write=files.write_program,
    read_solution=files.read_solution,
    write_solution=files.write_solution,
    distributions=FAMILIES,
    sizes=(1, MAX_VARIABLES),
    draw=draw_program,
    labels=attrgetter("variable_names"),
    foreign_types=(Model,),
    portable=False,
)
