"""The parts of crane scheduling, gathered for the shared machinery."""

from l2o_envs.core.problem import Format, Problem
from l2o_envs.problems.cranes import files
from l2o_envs.problems.cranes.drawing import draw_schedule
from l2o_envs.problems.cranes.generators import distributions
from l2o_envs.problems.cranes.instance import MAX_BAYS, CraneInstance, from_mapping
from l2o_envs.problems.cranes.schedule import crane_lines, makespan

CRANES = Problem(
    name="cranes",
    instance_type=CraneInstance,
    maximize=False,
    objective=makespan,
    from_object=from_mapping,
    formats={
        "qcsp": Format(
            (".qcsp",),
            files.read_instance,
            opening=files.OPENING,
            shared=("", ".txt", ".dat", ".csv", ".tsv"),
        )
    },
    suffix=".qcsp",
    write=files.write_instance,
    read_solution=files.read_solution,
    write_solution=files.write_solution,
    distributions=distributions(),
    sizes=(1, MAX_BAYS),
    draw=draw_schedule,
    solution_lines=crane_lines,
)
