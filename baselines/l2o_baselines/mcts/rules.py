"""What the search asks of a problem, and how compiled code calls the answers."""

from collections.abc import Callable
from typing import Any, Protocol

import numba
from numba.extending import overload

from l2o_envs.core.arrays import Array, Ints
from l2o_envs.core.clock import Clock

#: What ``suggest`` returns when the solution is complete. No action is negative.
DONE = -1


class Rules(Protocol):
    """A named tuple of the arrays of one episode, with methods that numba can compile.

    The methods allocate nothing, and charge their work to the clock. Less cost is better.
    """

    def restart(self, clock: Clock) -> None:
        """Go to the first state."""

    def play(self, action: int, clock: Clock) -> None:
        """Take an action."""

    def suggest(self, clock: Clock) -> int:
        """The action of a heuristic, or ``DONE``. Following it to the end is a rollout."""

    def branch(self, actions: Ints, bounds: Array, clock: Clock) -> int:
        """Write the legal actions, and for each a cost that no solution through it can beat.

        Return their number, which is 0 once the solution is complete. Dominated actions may be
        left out, if some optimum always remains.
        """

    def cost(self) -> float:
        """The cost of the complete solution."""


def generic[F: Callable[..., Any]](function: F) -> F:
    """Compile a kernel anew for each class of rules, and keep it out of numba's disk cache.

    An entry there would outlive a change to the rules, and name a class that other programs
    cannot import. A ``kernel`` beside the rules that calls this one is cached with all it calls.
    """
    compiled: F = numba.njit(error_model="numpy", no_cfunc_wrapper=True, _nrt=False)(function)
    return compiled


def _method(name: str) -> Callable[..., Any]:
    """A function that stands for ``rules.name(...)``, which numba cannot call on a tuple."""

    def call(rules: Rules, *arguments: object) -> Any:
        return getattr(rules, name)(*arguments)

    def find(rules: Any, *arguments: object) -> Any:
        return getattr(rules.instance_class, name)

    options = {"error_model": "numpy", "_nrt": False, "forceinline": True}
    overload(call, jit_options=options, strict=False)(find)
    return call


restart, play, suggest, branch, cost = map(
    _method, ("restart", "play", "suggest", "branch", "cost")
)
