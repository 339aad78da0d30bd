"""The table of environments."""

from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

import gymnasium

from l2o_envs.core.errors import choose
from l2o_envs.core.plugins import Plugins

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
#: The ids of plug-ins are their names with this in front, as ours are.
NAMESPACE = "l2o/"
#: Each is a ``Dynamics``, with its shells beside it.
ENVIRONMENT_PLUGINS = Plugins(
    "l2o.environments",
    "environment",
    {env_id.removeprefix(NAMESPACE) for env_id in ENVIRONMENTS},
    "l2o_envs.core.dynamics:Dynamics",
    classes=True,
)


def register() -> None:
    """Tell Gymnasium where the environments are, without importing them."""
    for env_id, rules in ENVIRONMENTS.items():
        _register(env_id, rules)
    for env_id, rules in _plugged().items():
        with suppress(gymnasium.error.Error):  # an id that it refuses must not stop our import
            _register(env_id, rules)


def _register(env_id: str, rules: str) -> None:
    # Ours refuse a step out of order themselves, and the tests run Gymnasium's checks.
    gymnasium.register(
        env_id,
        f"{rules}Env" if has_dynamics(env_id) else rules,
        vector_entry_point=f"{rules}VectorEnv" if has_dynamics(env_id) else None,
        order_enforce=False,
        disable_env_checker=True,
    )


def _plugged() -> dict[str, str]:
    """Where each plug-in's id says that its rules are."""
    usable = (plugin for plugin in ENVIRONMENT_PLUGINS if plugin.name in ENVIRONMENT_PLUGINS)
    return {NAMESPACE + plugin.name: plugin.entry.value for plugin in usable}


def environment_ids() -> list[str]:
    """Ours, and then those of the installed plug-ins. None is imported."""
    return [*ENVIRONMENTS, *_plugged()]


def has_dynamics(env_id: str) -> bool:
    """Whether an environment's rules are a ``Dynamics``."""
    return env_id in COMPILED or env_id in _plugged()


def rules_of(env_id: str) -> Any:
    """The class with an environment's rules, whose docstring specifies it.

    It has the task as ``problem``, and ``arguments_for(instance)``. It may have
    ``solver_for(policy)``, a solver that plays under its caller's budget. With
    ``anytime = True`` every state has a solution, so a budget of seconds may end an episode.
    """
    if env_id in ENVIRONMENTS:
        return resolve_name(ENVIRONMENTS[env_id])
    choose("environment", env_id, dict.fromkeys(environment_ids()))
    return ENVIRONMENT_PLUGINS[env_id.removeprefix(NAMESPACE)]


def environments_of(problem: str, wanted: str | None = None) -> list[str]:
    """The ids of a problem's environments. The first is where a plain function is taken to play.

    Plug-ins are imported only if we have none, or if one of theirs is ``wanted``.
    """
    ids = [env_id for env_id in ENVIRONMENTS if rules_of(env_id).problem.name == problem]
    if not ids or wanted in _plugged():
        plugged = ENVIRONMENT_PLUGINS.working()
        ids += [NAMESPACE + name for name, rules in plugged if rules.problem.name == problem]
    return ids
