"""Who an instance is to be hard for."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, cast

from l2o_envs.core.agents import Budget, Solver
from l2o_envs.core.errors import InputError, blame
from l2o_envs.scenarios.editing import EDITORS, editor_of
from l2o_envs.scenarios.editing.editor import Editor
from l2o_envs.scenarios.editing.posing import Editing
from l2o_envs.scenarios.race import prove, race
from l2o_envs.scenarios.scenario import Outcome, Run
from l2o_envs.scenarios.tuning.catalog import TARGETS, is_description, load_target
from l2o_envs.scenarios.tuning.portfolio_file import portfolio_path, read_portfolio
from l2o_envs.scenarios.tuning.space import Values
from l2o_envs.scenarios.tuning.target import TRAINING_SEEDS, Target


@dataclass(frozen=True, eq=False)
class Configured:
    """A tuning target in one configuration, or in several that run side by side."""

    target: Target
    configurations: Sequence[Values]

    @property
    def editing(self) -> Editing:
        """How its target takes new instances."""
        return cast(Editing, self.target.editing)

    @property
    def editor(self) -> Editor[Any]:
        return self.editing.editor

    @property
    def identity(self) -> str:
        """What decides its runs."""
        return repr((self.target.name, self.configurations))

    def race(
        self, instance: Any, seeds: Sequence[int], cap: float, thorough: bool
    ) -> list[Outcome]:
        """For each seed, the run until the instance is solved."""
        with self.editing.lent(instance, thorough) as posed:
            return self._outcomes(posed, seeds, cap)

    def gaps(self, instance: Any, seeds: Sequence[int], cap: float, thorough: bool) -> list[float]:
        """For each seed, by how many percent it misses the best solution that anyone has found."""
        posed = self.editing.pose(instance, thorough, ticks=cap if cap < math.inf else None)
        costs = [100 + outcome.value for outcome in self._outcomes(posed.instance, seeds, None)]
        return _gaps(costs, min(100, *costs))

    def _outcomes(self, posed: Any, seeds: Sequence[int], cutoff: float | None) -> list[Outcome]:
        seeded = self.target.seeded
        slots = (
            [Run(tuple(values.items()), 0, (seed + slot * _SLOT_SEEDS) * seeded) for seed in seeds]
            for slot, values in enumerate(self.configurations)
        )
        return replace(self.target, instances=[posed], cutoff=cutoff).best_outcomes(slots)


@dataclass(frozen=True, eq=False)
class Solving:
    """Any solver. For a race it must count its ticks and stop at a target."""

    solver: Solver
    editor: Editor[Any]

    @property
    def identity(self) -> str:
        """What decides its runs, as far as it tells."""
        return repr(getattr(self.solver, "loaded_as", None) or type(self.solver).__name__)

    def race(
        self, instance: Any, seeds: Sequence[int], cap: float, thorough: bool
    ) -> list[Outcome]:
        """For each seed, the run until the reference is reached."""
        best = self._best(instance, thorough)
        return [race(self.solver, instance, best, seed, cap)[0] for seed in seeds]

    def gaps(self, instance: Any, seeds: Sequence[int], cap: float, thorough: bool) -> list[float]:
        """For each seed, by how many percent it misses the best solution that anyone has found."""
        problem, budget = self.editor.problem, Budget(cap if cap < math.inf else None)
        answers = (self.solver.solve([instance], seed, budget)[0] for seed in seeds)
        found = [problem.objective(instance, getattr(x, "solution", x)) for x in answers]
        best = (max if problem.sign(instance) < 0 else min)(self._best(instance, thorough), *found)
        return _gaps(found, best)

    def _best(self, instance: Any, thorough: bool) -> float:
        if self.editor.reference is None:
            raise InputError(f"for {self.editor.problem.name}, the opponent is a tuning target")
        return self.editor.reference(instance, thorough).objective


class Proving(Solving):
    """One of an editor's ``provers``. It needs no reference, and no second run."""

    @property
    def identity(self) -> str:
        """What decides its runs."""
        return repr(self.solver)

    def race(
        self, instance: Any, seeds: Sequence[int], cap: float, thorough: bool
    ) -> list[Outcome]:
        """For each seed, the one run until the optimum is proven."""
        return [_proof(cast(Hashable, self.solver), instance, cap)] * len(seeds)


Opponent = Configured | Solving
_proof = lru_cache(maxsize=16)(prove)
#: Members' seeds are this far apart.
_SLOT_SEEDS = 4 * TRAINING_SEEDS


def _gaps(objectives: Sequence[float], best: float) -> list[float]:
    return [100 * abs(objective - best) / (abs(best) or 1) for objective in objectives]


def has_fixed_runs(opponent: Opponent | None) -> bool:
    """Whether it is a target whose runs all take the same work, so that only their gaps differ."""
    return isinstance(opponent, Configured) and opponent.editing.gaps


def _solving(source: Any, problem: str) -> Solving | None:
    """The opponent for a solver or a prover's name. A prover tells its problem itself."""
    if isinstance(source, Solver) or (isinstance(source, str) and source not in TARGETS):
        for editor in map(editor_of, EDITORS):
            for name, kind in editor.provers.items():
                if source == name or isinstance(source, kind):
                    return Proving(kind() if isinstance(source, str) else source, editor)
    return Solving(source, editor_of(problem)) if isinstance(source, Solver) else None


def users_target(opponent: Opponent) -> Target | None:
    """An opponent's target, if that is a user's program on files."""
    own = isinstance(opponent, Configured) and opponent.editing.own_files
    return cast(Configured, opponent).target if own else None


def opposing_target(source: Any, **options: Any) -> Target:
    """Load a target. The options only go to a user's, as no other needs its own instances."""
    users = not isinstance(source, Target) and is_description(source)
    return load_target(source, **options if users else {})


def load_opponent(
    source: Any, configurations: Any = None, problem: str = "tsp", **options: Any
) -> Opponent:
    """Take a solver, a prover's name, a portfolio file, or what ``opposing_target`` takes.

    The configurations are a target's, and the problem is a solver's.
    """
    if path := portfolio_path(source):
        if configurations is not None:
            raise InputError("configurations go with a tuning target; a portfolio has its own")
        stored = read_portfolio(path)
        with blame(path):
            return load_opponent(stored.target, stored.configurations, **options)
    if ready := source if isinstance(source, Opponent) else _solving(source, problem):
        if configurations is not None:
            raise InputError("configurations go with a tuning target; a solver has its own")
        return ready
    if not isinstance(source, Target | str) and not hasattr(source, "__fspath__"):
        raise InputError(
            f"a {type(source).__name__} is no opponent: give a target or a solver, or make one of "
            "a policy with l2o_leaderboards.as_solver"
        )
    if isinstance(source, str) and source.startswith("zoo:"):
        raise InputError(f"an environment loads no model; pass l2o_zoo.load({source[4:]!r})")
    target = opposing_target(source, **options)
    with blame(target.name):
        if target.editing is None:
            raise InputError(
                "it cannot run on new instances. A target can if it is no surrogate and its "
                "problem has mutators; your own must be judged by runtime, on that problem's "
                "standard files"
            )
        return Configured(target, target.checked({} if configurations is None else configurations))
