"""The table of environments."""

import gymnasium

#: Each id's module and the stem of its classes, ``<stem>Env`` and ``<stem>VectorEnv``.
ENVIRONMENTS = {
    "l2o/TSPConstruct-v0": "l2o_envs.envs.tsp_construct:TSPConstruct",
    "l2o/TSPTwoOpt-v0": "l2o_envs.envs.tsp_two_opt:TSPTwoOpt",
}


def register() -> None:
    """Tell Gymnasium where the environments are, without importing them."""
    for env_id, stem in ENVIRONMENTS.items():
        gymnasium.register(env_id, f"{stem}Env", vector_entry_point=f"{stem}VectorEnv")
