"""Telling which environment a model is being given, so that a wrong one gets a clear error."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pkgutil import resolve_name
from typing import Any

import gymnasium

from l2o_envs.core.errors import InputError
from l2o_envs.envs import ENVIRONMENTS, rules_of

#: Keys that tell an environment's observations. Without a row, it is made once to see its keys.
_KEYS = (
    ("l2o/TSPConstruct-v0", "coordinates action_mask current first"),
    ("l2o/TSPTwoOpt-v0", "coordinates tour best_tour"),
    ("l2o/CVRPConstruct-v0", "coordinates demands action_mask room"),
    ("l2o/VertexCover-v0", "edges action_mask chosen degrees"),
    ("l2o/MaxCut-v0", "edges action_mask chosen gains"),
    ("l2o/CraneScheduling-v0", "times assigned ready action_mask"),
    ("l2o/Knapsack-v0", "profits weights action_mask room"),
    ("l2o/VRPNeighborhood-v0", "search instance record"),
    ("l2o/SolverSelection-v0", "features known bought tried"),
    ("l2o/Configuration-v0", "cost censored incumbent"),
    ("l2o/Portfolio-v0", "cost censored incumbent filled"),
    ("l2o/InstanceGeneration-v0", "level kept_level"),
    ("l2o/BnBHeuristic-v0", "node fractional record"),
    ("l2o/BnBBranching-v0", "action_mask variables edges"),
    ("l2o/BnBBranching-v0", "action_mask features"),
    ("l2o/FeasibilityPump-v0", "point features"),
)
#: The class of ``info["brief"]``, where policies need one.
_BRIEFS = {
    "l2o/Configuration-v0": "l2o_envs.scenarios.tuning.actions:Brief",
    "l2o/InstanceGeneration-v0": "l2o_envs.scenarios.hardening.actions:Brief",
    "l2o/FeasibilityPump-v0": "l2o_envs.envs.feasibility_pump:Brief",
}


def source_of(observation: object) -> str | None:
    """The environment that an observation comes from, if it is one of ours."""
    return _source(frozenset(observation)) if isinstance(observation, Mapping) else None


def misfit(environment: str, observation: object) -> InputError:
    """The error for a model that is given what it was not made for."""
    source = source_of(observation)
    whose = "not one of its own" if source in (None, environment) else f"one of {source}"
    return InputError(f"the model is made for {environment}, and this observation is {whose}")


def check_observation(environment: str, observation: object) -> None:
    """Refuse an observation of another environment. Those that are not ours are not known."""
    if environment in ENVIRONMENTS and source_of(observation) != environment:
        raise misfit(environment, observation)


def check_info(environment: str, info: Mapping[str, Any]) -> None:
    """Refuse the first info of another environment's episode, where it would be read."""
    brief = _BRIEFS.get(environment)
    if brief and not isinstance(info.get("brief"), resolve_name(brief)):
        raise InputError(f"the model is made for {environment}, and this info is not its reset's")


def check_instances(environment: str, instances: Sequence[Any]) -> None:
    """Refuse what is no instance of an environment's problem."""
    problem = rules_of(environment).problem if environment in ENVIRONMENTS else None
    wanted = getattr(problem, "instance_type", object)
    for instance in instances:
        if not isinstance(instance, wanted):
            raise InputError(
                f"the model is made for {environment}, so it solves a list of {wanted.__name__}, "
                f"not of {type(instance).__name__}"
            )


@cache
def _source(keys: frozenset[str]) -> str | None:
    """Of the environments whose keys are all there, that with the most."""
    matches = {len(marks): name for name, marks in _marks() if marks <= keys}
    return matches[max(matches)] if matches else None


def _marks() -> Iterator[tuple[str, frozenset[str]]]:
    yield from ((name, frozenset(keys.split())) for name, keys in _KEYS)
    for name in sorted(ENVIRONMENTS.keys() - dict(_KEYS).keys()):
        with gymnasium.make(name) as env:
            yield name, frozenset(getattr(env.observation_space, "spaces", ()))
