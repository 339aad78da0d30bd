"""Evolving hard instances (van Hemert, 2006): one episode evolves a set of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from gymnasium import spaces

from l2o_envs.core.arrays import Floats, Observation
from l2o_envs.core.boxes import Step, box, checked_actions
from l2o_envs.core.edit import Edit
from l2o_envs.core.environment import Environment, NoEpisodeError, given_instance, since_reset
from l2o_envs.core.errors import InputError, whole_number
from l2o_envs.core.parallel import Workers
from l2o_envs.core.problem import Task
from l2o_envs.scenarios.editing.editor import FEATURE_BOUND
from l2o_envs.scenarios.hardening.actions import Brief, Finding, Probe
from l2o_envs.scenarios.hardening.case import MAX_STEPS, Hardening
from l2o_envs.scenarios.hardening.gauge import Gauge, Tally
from l2o_envs.scenarios.hardening.pedigree import Pedigree, Variant
from l2o_envs.scenarios.hardening.setup import Starts, load_gauge
from l2o_envs.scenarios.tuning.target import TRAINING_SEEDS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The steps for each start, unless a budget is given.
STEPS = 200
#: That of levels and offsets.
_BOUND = 1000.0


class InstanceGeneration(Environment):
    """Edit instances so that an opponent finds them hard, or so that they reach a point of a space.

    Each step measures one instance: by a few runs of the opponent, or by its distance from the
    point. For each start, one of its descendants is kept. Those are the result.

    Action
    ------
    Seven numbers from -1 to 1, which ``encode`` builds. The first names the instance: up to 0 the
    one kept for the start whose turn it is, and above 0 any made so far. The second names a
    mutator, or in its first interval none, which measures the instance again. Four give the
    stroke: a place, a strength and a shape. The thirds of the last say whether the result is kept:
    no, if it seems at least as good, yes.

    Observation
    -----------
    Of the instance last measured: its ``level``, which is the logarithm of its hardness over that
    of the starts; its ``features``; and the logarithm of one more than its ``number``. Of the kept
    one whose turn is next: ``kept_level``, ``kept_features``, and a ``view`` with a row for each
    city, customer or variable, padded with -1. The share of the steps ``remaining``.

    With a space, the level is ten times the distance by which the instance is nearer to the point
    than the starts are. The ``offset`` and the ``kept_offset`` are the ways to the point.

    Rewards
    -------
    The rise in the level of the kept instances together. The last step makes the sum the level of
    the objective, which is their hardness on fresh seeds and against a thorough reference. So what
    luck has added is taken back. With a space, the objective is their mean distance, and is
    minimized.

    Episode end
    -----------
    After ``budget`` steps.

    Arguments
    ---------
    opponent, configurations
        A tuning target, with a configuration or a list that runs side by side; a portfolio file;
        or a solver, such as a model of the zoo. The default is ``"tsp-lk"``.
    space, point
        In place of an opponent: an instance space, its folder or file, or the name of one of our
        scenarios; and x and y, or the number of a gap, by default the widest.
    measure, rival
        ``"work"`` to reach the optimum, the default for a target that is judged by runtime;
        ``"gap"``, the default for any other; or with a second opponent the ``"ratio"`` of their
        work.
    n, distribution, instances, count
        Where the starts come from, and how many an episode has: 1, or all the instances given.
        The space of one of our scenarios has its own: those nearest to the point.
    budget
        The number of steps. The default is 200 for each start.
    repeats, test_seeds, cutoff
        The runs of a step, those of each instance for the score, and the longest run.
    jobs, cluster
        The processes, or the address of a Dask scheduler, for ``step_many`` and the score.

    Attributes
    ----------
    pedigree
        The episode's instances so far.
    """

    problem: Task[Hardening] = Task("generation", maximize=None, objective=Hardening.score)

    def __init__(
        self,
        opponent: Any = None,
        *,
        space: Any = None,
        point: Any = None,
        n: int | None = None,
        distribution: str | None = None,
        instances: Any = None,
        count: int | None = None,
        budget: int | None = None,
        repeats: int | None = None,
        jobs: int = 1,
        cluster: str | None = None,
        render_mode: str | None = None,
        **measuring: Any,
    ) -> None:
        super().__init__(render_mode)
        self.gauge = gauge = load_gauge(opponent, space, point, **measuring)
        self._starts = starts = Starts(gauge, n, distribution, instances, count)
        budget = min(STEPS * starts.count, MAX_STEPS) if budget is None else budget
        steps = whole_number("the budget", budget, 1, MAX_STEPS)
        self.brief = Brief(tuple(gauge.editor.mutators), steps)
        usual = gauge.repeats
        self._repeats = whole_number("repeats", usual if repeats is None else repeats, 1, 1000)
        self._workers = Workers(jobs, cluster)
        self.action_space = box(-1, 1, self.brief.width)
        self.observation_space = _observation_space(gauge, starts)
        self.pedigree: Pedigree | None = None
        self.steps, self._origin, self._paid, self._seed_offset = steps, 0.0, 0.0, 0

    @staticmethod
    def arguments_for(case: Hardening) -> dict[str, Any]:
        """The arguments of an environment that can play a case."""
        return {"opponent": case.gauge, "instances": case.starts}

    def encode(
        self, edit: Edit | None = None, instance: int | None = None, keep: bool | None = None
    ) -> Floats:
        """The action that edits an instance, by default the kept one, or measures it again."""
        action: Floats = self.brief.encode([Probe(instance, edit, keep)])[0]
        return action

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begin an episode, and measure its starts."""
        super().reset(seed=seed)
        case = self._starts.case(self.np_random, given_instance(options))
        self._seed_offset = int(self.np_random.integers(TRAINING_SEEDS))
        pedigree = Pedigree(case)
        starts = pedigree.variants
        for start, tally in zip(starts, self._measure(starts, -len(starts)), strict=True):
            if tally.failure:
                raise StartFailsError(f"a solver fails before any edit: {tally.failure}")
            start.tally = tally
        self.pedigree, self.steps, self._paid, self._latest = pedigree, 0, 0.0, starts[0]
        self._origin = self.gauge.level(pedigree.cost)
        self.brief = replace(self.brief, starts=tuple(map(self._finding, starts)))
        return self._observe(pedigree), {"instance": case, "brief": self.brief}

    def step(self, action: Any) -> Step:
        """Take an action. The last step's info has the ``objective`` and the ``solution``."""
        return self.step_many([action])[0]

    def step_many(self, actions: Sequence[Any] | Floats) -> list[Step]:
        """Measure a batch in parallel. The steps are those that ``step`` gives, up to the last."""
        if self.steps == self.brief.budget:
            raise NoEpisodeError
        probes = self.brief.decode(checked_actions(actions, self.action_space))
        pedigree, steps = since_reset(self.pedigree), list[Step]()
        for batch in _independent(probes[: self.brief.budget - self.steps], pedigree.room):
            variants = [self._variant(pedigree, probe) for probe in batch]
            tallies = self._measure(variants, self.steps)
            for probe, variant, tally in zip(batch, variants, tallies, strict=True):
                pedigree.note(variant, tally, probe.keep)
                self.steps, self._latest = self.steps + 1, variant
                steps.append(self._conclude(pedigree, tally))
            pedigree.trim()
        return steps

    def _variant(self, pedigree: Pedigree, probe: Probe) -> Variant:
        known = pedigree.kept if probe.instance is None else pedigree.variants
        variant = known[(self.steps if probe.instance is None else probe.instance) % len(known)]
        if probe.edit is None:
            return pedigree.recall(variant)
        seed = self._seed_offset + len(pedigree.variants)
        return pedigree.mutant(variant, probe.edit._replace(seed=seed))

    def _measure(self, variants: Sequence[Variant], step: int) -> Iterator[Tally]:
        """Each step has seeds of its own."""
        count = len(variants) * self._repeats
        seeds = (self._seed_offset + step * self._repeats + np.arange(count)) % TRAINING_SEEDS
        rows = seeds.reshape(len(variants), -1).tolist()
        jobs = zip((variant.instance for variant in variants), rows, strict=True)
        return iter(list(self._workers.map(partial(_tally, self.gauge), jobs)))

    def _conclude(self, pedigree: Pedigree, tally: Tally) -> Step:
        info: dict[str, Any] = {"failure": tally.failure} if tally.failure else {}
        if ended := self.steps == self.brief.budget:
            info |= self.outcome()
        due = self.episode_return(info["objective"] if ended else pedigree.cost)
        reward, self._paid = due - self._paid, due
        return self._observe(pedigree), reward, ended, False, info

    def _finding(self, variant: Variant) -> Finding:
        return Finding(variant.number, self.episode_return(variant.tally.cost), variant.features)

    def _observe(self, pedigree: Pedigree) -> Observation:
        kept = pedigree.kept[self.steps % len(pedigree.kept)]
        latest, turn = self._finding(self._latest), self._finding(kept)
        view = np.full(cast(Any, self.observation_space)["view"].shape, -1.0)
        view[: kept.instance.n] = pedigree.editor.view(kept.instance)
        return {
            "features": latest.features.copy(),
            "kept_features": turn.features.copy(),
            "kept_level": np.array([turn.level]),
            "level": np.array([latest.level]),
            "number": np.log1p([latest.instance]),
            "remaining": np.array([1 - self.steps / self.brief.budget]),
            "view": view,
            **_hints(self.gauge, self._latest.tally, kept.tally),
        }

    def outcome(self) -> dict[str, Any]:
        """The last step's info. It can be had at any time, at the price of the test runs.

        Beside the objective and the solution, it has the kept ``instances``, and for each the tally
        of every one of its ``test_runs`` and their sum in ``tallies``.
        """
        pedigree = since_reset(self.pedigree)
        instances = [variant.instance for variant in pedigree.kept]
        runs = self.gauge.test_runs(instances, self._workers)
        tallies = [*map(Tally.pooled, runs)]
        return {
            "illegal_action": False,
            "objective": Tally.pooled(tallies).cost,
            "solution": pedigree.solution(),
            "instances": instances,
            "tallies": tallies,
            "test_runs": runs,
        }

    def score(self, instance: Hardening, solution: Any) -> float:
        """Apply a list of changes to a case's starts, and measure the results on fresh seeds."""
        return instance.score(solution, self._workers)

    def episode_return(self, objective: float) -> float:
        """What this episode's rewards sum to if it ends with that objective."""
        return self.gauge.level(objective) - self._origin

    def draw(self, axes: Axes) -> None:
        """The instance last measured."""
        axes.set_position((0.1, 0.1, 0.85, 0.82))
        since_reset(self.pedigree).editor.problem.draw(
            axes, self._latest.instance, np.empty(0, int)
        )
        axes.set_title(f"step {self.steps}: {self._latest.tally.cost:.3g} {self.gauge.unit}")


class StartFailsError(InputError):
    """An opponent or a rival gives no result on an instance that is to be hardened."""

    several_lines = True


def _independent(probes: Sequence[Probe], most: int) -> Iterator[list[Probe]]:
    """Cut before each probe of a kept instance, because the earlier ones may replace that."""
    cuts = [k for k, probe in enumerate(probes) if k % most == 0 or probe.instance is None]
    return (list(probes[a:b]) for a, b in zip(cuts, [*cuts[1:], None], strict=False))


def _tally(gauge: Gauge, job: tuple[Any, list[int]]) -> Tally:
    return gauge.tally(*job)


def _hints(gauge: Gauge, latest: Tally, kept: Tally) -> Observation:
    hints = gauge.hints(latest) | {f"kept_{key}": x for key, x in gauge.hints(kept).items()}
    return {key: x.clip(-_BOUND, _BOUND) for key, x in hints.items()}


def _observation_space(gauge: Gauge, starts: Starts) -> Any:
    features = box(-FEATURE_BOUND, FEATURE_BOUND, len(gauge.editor.feature_names))
    hints = _hints(gauge, blank := Tally(0, 1, 1), blank)
    return spaces.Dict(
        {
            "features": features,
            "kept_features": features,
            "kept_level": box(-_BOUND, _BOUND),
            "level": box(-_BOUND, _BOUND),
            "number": box(0, 50),
            "remaining": box(0, 1),
            "view": box(-1, 1, *starts.view_shape),
            **{key: box(-_BOUND, _BOUND, *hint.shape) for key, hint in hints.items()},
        }
    )
