"""The knapsack problem's parts, gathered for the shared machinery."""

from l2o_envs.core.problem import Format, Problem
from l2o_envs.problems.knapsack import files, solution_files
from l2o_envs.problems.knapsack.amounts import from_object
from l2o_envs.problems.knapsack.drawing import draw_packing
from l2o_envs.problems.knapsack.generators import DISTRIBUTIONS
from l2o_envs.problems.knapsack.instance import MAX_ITEMS, KnapsackInstance, packed_profit

KNAPSACK = Problem(
    name="knapsack",
    instance_type=KnapsackInstance,
    maximize=True,
    objective=packed_profit,
    from_object=from_object,
    formats={"plain": Format((".kp",), files.read_plain)},
    suffix=".kp",
    write=files.write_plain,
    read_solution=solution_files.read_solution,
    write_solution=solution_files.write_solution,
    distributions=DISTRIBUTIONS,
    sizes=(1, MAX_ITEMS),
    draw=draw_packing,
)
