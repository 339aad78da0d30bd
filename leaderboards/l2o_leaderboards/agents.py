"""Finding the agent that a name stands for."""

import os
import runpy
import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import l2o_zoo
from l2o_baselines import BASELINES
from l2o_envs.core.errors import InputError, blame, choose
from l2o_envs.core.settings import plain_errors


def is_registered(name: str) -> bool:
    """Whether a name stands for code and weights of ours, and so is safe to take from a file."""
    ours = {row.name for row in BASELINES} | {f"zoo:{model}" for model in l2o_zoo.names()}
    return name in ours


def load_agent(name: str, problem: str = "tsp", /, **settings: Any) -> Any:
    """Make an agent from a baseline's name, ``zoo:NAME``, a model folder or ``module:attribute``.

    The module may also be the path of a ``.py`` file. A class is called with the settings.
    """
    baselines = {row.name: row.target for row in BASELINES if row.problem in (problem, None)}
    if name not in baselines and (name.startswith("zoo:") or Path(name).is_dir()):
        return l2o_zoo.load(name if name.startswith("zoo:") else Path(name), **settings)
    if ":" in name:
        agent = _users_attribute(name)
    else:
        models = {f"zoo:{model}": "" for model in l2o_zoo.names()}
        agent = resolve_name(choose("agent", name, baselines | models))
    with blame(name), plain_errors():
        if not isinstance(agent, type):
            if settings:
                raise InputError("only a class takes settings")
            return agent
        try:
            return agent(**settings)
        except TypeError as error:
            raise InputError(str(error)) from None


def _users_attribute(name: str) -> Any:
    module, _, attribute = name.rpartition(":")
    if (here := os.fspath(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        if module.endswith(".py"):
            return choose("attribute", attribute, _public(runpy.run_path(module)))
        return resolve_name(name)
    except (ImportError, AttributeError, OSError, SyntaxError, ValueError) as error:
        raise InputError(f"{name}: {error}") from None


def _public(namespace: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in namespace.items() if not key.startswith("__")}
