"""The two kinds of agent: a policy takes steps, a solver returns whole solutions."""

import inspect
import math
from annotationlib import Format
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from l2o_envs.core.arrays import Array, Observation
from l2o_envs.core.errors import InputError, check_positive


@dataclass(frozen=True)
class Budget:
    """When a solver must stop on each instance: at whichever limit comes first.

    Attributes
    ----------
    ticks
        Units of counted work. The same seed and ticks always give the same solution.
    seconds
        Wall time, set-up included.
    target
        An objective that is good enough.
    """

    ticks: float | None = None
    seconds: float | None = None
    target: float | None = None

    def __post_init__(self) -> None:
        check_positive("ticks", self.ticks)
        check_positive("seconds", self.seconds)
        if self.target is not None and not math.isfinite(self.target):
            raise InputError(f"the target must be a finite number, not {self.target}")


#: No stated limit: each solver spends what it thinks the instance deserves.
DEFAULT_BUDGET = Budget()


@dataclass(frozen=True, eq=False)
class Answer:
    """What a solver found for one instance.

    Attributes
    ----------
    solution
        For the TSP, the 0-based cities in the order visited. ``None`` if the solver has none.
    optimal
        Whether the solver proved that there is none better.
    ticks
        The work done, where the solver counts it.
    trace
        The ``(ticks, objective)`` of each improvement.
    interrupted
        Whether Ctrl-C ended the search.
    infeasible
        Whether the solver proved that there is no solution.
    unbounded
        Whether it proved that there are ever better solutions. It then gives none.
    bound
        An objective that no solution can beat, where the solver knows one.
    member
        For a portfolio, the number of the member whose answer this is, from 0.
    """

    solution: Array | None
    optimal: bool = False
    ticks: int | None = None
    trace: Sequence[tuple[int, float]] = ()
    interrupted: bool = False
    infeasible: bool = False
    member: int | None = None
    unbounded: bool = False
    bound: float | None = None


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a solver. ``answer`` is its best on the instance that it had in hand."""

    def __init__(self, answer: Answer) -> None:
        super().__init__(answer)
        self.answer = answer


class Policy(Protocol):
    """Maps an observation to an action.

    Two members are optional. ``reset(info)`` is called before each episode, with the raw
    ``info["instance"]`` and an ``info["seed"]`` for the policy's own randomness.
    ``environment`` is the id of the environment that the policy is made for.
    """

    def __call__(self, observation: Observation, /) -> Any: ...


@runtime_checkable
class Solver(Protocol):
    """Solves a batch of instances, each as if it were alone with that seed and budget."""

    def solve(
        self, instances: Sequence[Any], seed: int = 0, budget: Budget = DEFAULT_BUDGET
    ) -> Sequence[Answer]: ...


type Agent = Policy | Solver


def signature(function: Callable[..., Any]) -> inspect.Signature:
    """A function's parameters. Its annotations are not evaluated, so they may name anything."""
    return inspect.signature(function, annotation_format=Format.STRING)


def accepted(function: Callable[..., Any], **keywords: Any) -> dict[str, Any]:
    """Those of some keywords that a function takes."""
    parameters = signature(function).parameters
    takes_all = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    return {name: value for name, value in keywords.items() if takes_all or name in parameters}
