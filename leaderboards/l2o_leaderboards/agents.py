"""Finding the agent that a name stands for."""

import json
import os
import runpy
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
from pydantic import TypeAdapter

import l2o_zoo
from l2o_agents.models import Model
from l2o_agents.selection import SELECTORS
from l2o_baselines import BASELINES, Baseline
from l2o_envs.core.agents import signature
from l2o_envs.core.errors import InputError, blame, choose
from l2o_envs.core.plugins import Plugins
from l2o_envs.core.problem import PathLike
from l2o_envs.core.settings import plain_errors
from l2o_envs.envs import STEERED, rules_of
from l2o_envs.scenarios.tuning.catalog import is_description
from l2o_envs.scenarios.tuning.portfolio_file import portfolio_path, read_portfolio
from l2o_envs.solvers.parameters import check_active, idle_changes
from l2o_zoo.address import is_address
from l2o_zoo.card import CARD
from l2o_zoo.store import is_model
lazy from l2o_leaderboards.tuning.portfolios import load_portfolio

#: Every agent that a bare name stands for. Two problems may each have one of the same name.
AGENTS = (
    *BASELINES,
    Baseline("hydra", "portfolio", "l2o_agents.hydra:Hydra", "members with a selector over them"),
    *(Baseline(s.name, "selection", s.path, s.summary) for s in SELECTORS),
)
AGENT_PLUGINS = Plugins("l2o.agents", "agent", {row.name for row in AGENTS})


def is_baseline(name: str, problem: str) -> bool:
    """Whether a name stands for an agent of ours that needs no weights."""
    return any(row.name == name and row.problem in (problem, None) for row in BASELINES)


def is_ours(name: str) -> bool:
    """Whether a name is that of a baseline or of a model in the zoo."""
    return name in AGENT_PLUGINS.ours or name in (f"zoo:{model}" for model in l2o_zoo.names())


def is_registered(name: str) -> bool:
    """Whether a name is ours or an installed plug-in's, and so is safe to take from a file."""
    return is_ours(name) or name in AGENT_PLUGINS


def is_users_solver(source: PathLike) -> bool:
    """Whether a name stands for a portfolio of a user's own solver, which reads any file itself."""
    name = os.fspath(source)
    if is_address(name) or is_registered(name) or not (path := _portfolio(name)):
        return False
    return is_description(str(read_portfolio(path).target))


def identify(agent: Any) -> tuple[str, Mapping[str, Any]]:
    """An agent's name and settings, which for one of ours make it again."""
    if isinstance(agent, Model) and agent.loaded_as:
        return agent.loaded_as
    kind = type(agent)
    for row in AGENTS:
        module, _, attribute = row.target.partition(":")
        if attribute == kind.__name__ and kind.__module__.startswith(module):
            settings = agent.settings if isinstance(agent, Model) else agent
            fields = getattr(settings, "__pydantic_fields__", {})
            changed = {key for key in fields if getattr(settings, key) != fields[key].default}
            changed -= idle_changes(settings).keys()
            seed = {"seed": agent.seed} if getattr(agent, "seed", 0) else {}
            dump = TypeAdapter(type(settings)).dump_python
            return row.name, dump(settings, mode="json", include=changed) | seed
    if (plugin := AGENT_PLUGINS.behind(agent)) and plugin.name in AGENT_PLUGINS:
        return plugin.name, {}
    return getattr(agent, "__name__", kind.__name__), {}


def load_agent(source: PathLike, problem: str | None = None, /, **settings: Any) -> Any:
    """Make an agent from a registered name, what ``l2o_zoo.load`` takes, or ``module:attribute``.

    A portfolio's file or folder gives a solver that runs its members side by side.
    The module may also be the path of a ``.py`` file. A class is called with the settings.
    Without a problem, a name that two problems share is the first one's.
    """
    name, ours = os.fspath(source), dict[str, str]()
    steering = STEERED.get(problem or "", {})
    for tasks in (problem, None), steering:
        for row in AGENTS:
            if problem is None or row.problem in tasks:
                ours.setdefault(row.name, row.target)
    if name in ours:
        agent = resolve_name(ours[name])
    elif is_address(name) or (isinstance(source, str) and name.startswith("zoo:")):
        return l2o_zoo.load(name, **settings)
    elif isinstance(source, str) and is_registered(name):  # a file may name it, so it is no path
        plugged = problem if name == "auto" else name  # a new problem's own agent has its name
        if plugged is None or plugged not in AGENT_PLUGINS:
            raise _unknown(name, ours, problem)
        agent = AGENT_PLUGINS[plugged]
    elif path := _portfolio(name):
        return load_portfolio(path, problem, **settings)
    elif is_model(name):
        return l2o_zoo.load(Path(name), **settings)
    elif ":" in name:
        agent = _users_attribute(name)
    elif name.endswith(".py"):
        raise InputError(f"{name}: say which function or class, as in {name}:agent")
    elif Path(f"{name}.zip").is_file():  # SB3's ``save`` adds the ending
        return l2o_zoo.load(Path(f"{name}.zip"), **settings)
    else:
        raise _unknown(name, ours, problem)
    with blame(name), plain_errors():
        if not isinstance(agent, type):
            if settings:
                raise InputError("only a class takes settings")
            return agent
        try:
            if name not in ours:  # ours check their own settings, with better messages
                signature(agent).bind(**settings)
        except TypeError as error:
            raise InputError(str(error)) from None
        return check_active(agent(**settings))


def named_agent(
    agent: Any, problem: str, settings: Mapping[str, Any] | None
) -> tuple[Any, str, dict[str, Any]]:
    """Take an agent, or its name and settings. Return it with what a result records of it."""
    if isinstance(agent, str):
        name, used = agent, settings or {}
        agent = load_agent(name, problem, **used)
    elif settings:
        raise InputError("settings go with an agent's name; an object has its own")
    else:
        name, used = identify(agent)
    return agent, name, json.loads(json.dumps(dict(used), default=_plain))


def _portfolio(name: str) -> Path | None:
    return None if Path(name).name == CARD else portfolio_path(name)


def _unknown(name: str, ours: Iterable[str], problem: str | None) -> InputError:
    """The error that lists the agents which fit a problem."""
    tasks = problem, *STEERED.get(problem or "", ())
    models = [
        f"zoo:{model}"
        for model in l2o_zoo.names()
        if problem is None or rules_of(l2o_zoo.describe(model).environment).problem.name in tasks
    ]
    hint = f" (for the folder, write ./{name})" * Path(name).is_dir()
    names = ", ".join([*ours, *models, *AGENT_PLUGINS.names()])
    return InputError(f"unknown agent {name!r}{hint}; choose from {names}")


def _plain(setting: object) -> object:
    return setting.tolist() if isinstance(setting, np.ndarray | np.generic) else repr(setting)


def _users_attribute(name: str) -> Any:
    module, _, attribute = name.rpartition(":")
    folder = Path(module).parent if module.endswith(".py") else Path()
    if (place := os.fspath(folder.resolve())) not in sys.path:
        sys.path.append(place)
    try:
        if module.endswith(".py"):
            return choose("attribute", attribute, _public(runpy.run_path(module)))
        return resolve_name(name)
    except (ImportError, AttributeError, OSError, SyntaxError, ValueError) as error:
        raise InputError(f"{name}: {error}") from None


def _public(namespace: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in namespace.items() if not key.startswith("__")}
