"""The table of environments."""

from pkgutil import resolve_name
from typing import Any

import gymnasium

#: Beside each of these dynamics, ``X``, stand its shells, ``XEnv`` and ``XVectorEnv``.
COMPILED = {
    "l2o/TSPConstruct-v0": "l2o_envs.envs.tsp_construct:TSPConstruct",
    "l2o/TSPTwoOpt-v0": "l2o_envs.envs.tsp_two_opt:TSPTwoOpt",
    "l2o/CVRPConstruct-v0": "l2o_envs.envs.cvrp_construct:CVRPConstruct",
    "l2o/VertexCover-v0": "l2o_envs.envs.vertex_cover:VertexCover",
    "l2o/MaxCut-v0": "l2o_envs.envs.max_cut:MaxCut",
    "l2o/CraneScheduling-v0": "l2o_envs.envs.crane_scheduling:CraneScheduling",
    "l2o/Knapsack-v0": "l2o_envs.envs.knapsack:Knapsack",
}
#: Each id's rules: its compiled dynamics, or else the environment's own class.
ENVIRONMENTS = COMPILED | {
    "l2o/VRPNeighborhood-v0": "l2o_envs.envs.vrp_neighborhood:VRPNeighborhood",
    "l2o/SolverSelection-v0": "l2o_envs.envs.solver_selection:SolverSelection",
    "l2o/Configuration-v0": "l2o_envs.envs.configuration:Configuration",
    "l2o/Portfolio-v0": "l2o_envs.envs.portfolio:Portfolio",
    "l2o/InstanceGeneration-v0": "l2o_envs.envs.instance_generation:InstanceGeneration",
    "l2o/BnBHeuristic-v0": "l2o_envs.envs.bnb_heuristic:BnBHeuristic",
    "l2o/BnBBranching-v0": "l2o_envs.envs.bnb_branching:BnBBranching",
    "l2o/FeasibilityPump-v0": "l2o_envs.envs.feasibility_pump:FeasibilityPump",
}
#: The problems that a policy solves from within a solver: for each task whose policies can, the
#: solver, which takes a ``policy``.
STEERED = {
    "mip": {
        "heuristic": "l2o_envs.envs.steering:SteeredScip",
        "branching": "l2o_envs.envs.steering:SteeredScip",
        "pump": "l2o_envs.envs.pumping:PumpSolver",
    }
}


def register() -> None:
    """Tell Gymnasium where the environments are, without importing them."""
    for env_id, rules in ENVIRONMENTS.items():
        # Ours refuse a step out of order themselves, and the tests run Gymnasium's checks.
        gymnasium.register(
            env_id,
            f"{rules}Env" if env_id in COMPILED else rules,
            vector_entry_point=f"{rules}VectorEnv" if env_id in COMPILED else None,
            order_enforce=False,
            disable_env_checker=True,
        )


def rules_of(env_id: str) -> Any:
    """The class with an environment's rules, whose docstring specifies it.

    It has the task as ``problem``, and ``arguments_for(instance)``. It may have
    ``solver_for(policy)``, a solver that plays under its caller's budget.
    """
    return resolve_name(ENVIRONMENTS[env_id])


def environments_of(problem: str) -> list[str]:
    """The ids of a problem's environments. The first is where a plain function is taken to play."""
    return [env_id for env_id in ENVIRONMENTS if rules_of(env_id).problem.name == problem]
