"""The table of environments."""

from pkgutil import resolve_name
from typing import Any

import gymnasium

#: Each id's rules. Beside a class ``X`` stand its shells, ``XEnv`` and ``XVectorEnv``.
ENVIRONMENTS = {
    "l2o/TSPConstruct-v0": "l2o_envs.envs.tsp_construct:TSPConstruct",
    "l2o/TSPTwoOpt-v0": "l2o_envs.envs.tsp_two_opt:TSPTwoOpt",
}


def register() -> None:
    """Tell Gymnasium where the environments are, without importing them."""
    for env_id, rules in ENVIRONMENTS.items():
        # The shells refuse a step out of order themselves, and the tests run Gymnasium's checks.
        gymnasium.register(
            env_id,
            f"{rules}Env",
            vector_entry_point=f"{rules}VectorEnv",
            order_enforce=False,
            disable_env_checker=True,
        )


def dynamics_of(env_id: str) -> Any:
    """The class with an environment's rules, whose docstring specifies it."""
    return resolve_name(ENVIRONMENTS[env_id])


def environments_of(problem: str) -> list[str]:
    """The ids of a problem's environments. The first is where a plain function is taken to play."""
    return [env_id for env_id in ENVIRONMENTS if dynamics_of(env_id).problem.name == problem]
