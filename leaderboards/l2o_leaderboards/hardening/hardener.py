"""One hardening run: play the episode, save its instances, and compare them with their starts."""

import os
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any, NamedTuple, cast

from l2o_envs.core.errors import InputError
from l2o_envs.core.parallel import Workers
from l2o_envs.core.playing import steps_of
from l2o_envs.core.problem import PathLike
from l2o_envs.envs.instance_generation import InstanceGeneration
from l2o_envs.scenarios.hardening.case import MAX_STEPS
from l2o_envs.scenarios.hardening.destination import Destination
from l2o_envs.scenarios.hardening.gauge import Gauge
from l2o_envs.scenarios.hardening.opponents import Configured, has_fixed_runs
from l2o_envs.scenarios.hardening.pedigree import Pedigree
from l2o_envs.scenarios.hardening.setup import load_yardstick, refuse_beside_space
from l2o_envs.scenarios.instance_space.sources import is_space, load_space
from l2o_leaderboards.agents import named_agent
from l2o_leaderboards.hardening import folder
from l2o_leaderboards.hardening.naming import is_model, named_opponent, races
from l2o_leaderboards.hardening.report import DistanceReport, HardnessReport, Pair, Report
from l2o_leaderboards.playing import as_solver

#: The number and the size of the starts, unless they are given. On smaller instances good solvers
#: are nearly always optimal at once, which leaves the search little to go by.
COUNT, SIZE = 4, 100
#: The steps for each start if the opponent is a model, whose runs take far longer than a solver's.
MODEL_STEPS = 60
#: Those if it is a target whose runs never end early.
FIXED_RUN_STEPS = 100


class Standing(NamedTuple):
    """How far an episode is. The cost is that seen so far, which luck flatters."""

    steps: int
    budget: int
    cost: float
    unit: str


class _Plan(NamedTuple):
    """What is measured, the report with its own facts, and a start's steps if not the usual."""

    gauge: Gauge
    report: type[Report[Any]]
    facts: dict[str, Any]
    steps: int | None = None


def harden(
    opponent: Any,
    agent: Any = "diverse",
    *,
    configuration: Any = None,
    problem: str | None = None,
    measure: str | None = None,
    rival: Any = None,
    gap: int | None = None,
    point: Any = None,
    count: int | None = None,
    n: int | None = None,
    distribution: str | None = None,
    instances: Any = None,
    budget: int | None = None,
    cutoff: float | None = None,
    test_seeds: int = 10,
    out: PathLike | None = None,
    seed: int = 0,
    jobs: int = 1,
    cluster: str | None = None,
    settings: Mapping[str, Any] | None = None,
    watch: Callable[[Standing], object] = lambda standing: None,
) -> Report[Any]:
    """Evolve instances that an opponent finds hard, or that lie at a point of an instance space.

    The first Ctrl-C ends the search, and the instances kept so far are saved and measured. The
    arguments not described here are those of ``InstanceGeneration``.

    Parameters
    ----------
    opponent, rival
        A tuning target, a portfolio file, or any agent or its name. An instance space, its folder
        or its file may take the opponent's place.
    agent
        A policy for ``InstanceGeneration``, or its name and ``settings``.
    configuration
        The opponent's: a target's parameters, a list of those for a portfolio, or the settings of
        an agent's name.
    problem
        The opponent's, if it is an agent that does not tell. The default is that of the
        ``instances``, or else the TSP.
    measure
        By default the ``"ratio"`` if there is a rival, the ``"work"`` of a target that is judged by
        runtime or of one of our anytime solvers, and else the ``"gap"``.
    gap, point
        Where to go in a space: the number of a gap, by default the widest, or x and y. With either,
        the name of one of our scenarios stands for its space.
    out
        A new or empty folder for the instances and the report.
    watch
        Called after each batch of steps.
    """
    began, workers = time.monotonic(), Workers(jobs, cluster)
    agent, name, used = named_agent(agent, "generation", settings)
    as_solver(agent, "generation", "l2o/InstanceGeneration-v0")
    terms = {"configuration": configuration, "measure": measure, "rival": rival, "cutoff": cutoff}
    if gap is not None or point is not None or is_space(opponent):
        refuse_beside_space(**terms, problem=problem)
        plan = _towards(opponent, gap, point)
    else:
        plan = _against(opponent, problem, instances, test_seeds, **terms)
    gauge = plan.gauge
    starts = _starts(gauge, n, distribution, instances, count)
    if budget is None and plan.steps:
        budget = min(plan.steps * starts["count"], MAX_STEPS)
    env = InstanceGeneration(gauge, **starts, budget=budget, jobs=jobs, cluster=cluster)
    with nullcontext() if out is None else folder.claimed(Path(out)):
        last, failures = _evolve(agent, env, seed, watch)
        pairs = _conclude(env, last, plan.report.stem, out, workers)
        report = plan.report(
            **plan.facts,
            agent=name,
            settings=used,
            seed=seed,
            budget=env.brief.budget,
            steps=env.steps,
            interrupted=last is None,
            seconds=time.monotonic() - began,
            failures=failures,
            gauge=gauge,
            pairs=pairs,
        )
        if out is not None:
            folder.write_report(Path(out), report, workers)
    return report


def _against(
    opponent: Any,
    problem: str | None,
    instances: Any,
    test_seeds: int,
    *,
    configuration: Any,
    measure: str | None,
    rival: Any,
    cutoff: float | None,
) -> _Plan:
    own: dict[str, Any] = {"cutoff": cutoff, "instances": _paths(instances)}
    first, title = named_opponent(opponent, configuration, problem, instances, **own)
    own["problem"] = first.editor.problem.name
    second, other = (None, None) if rival is None else named_opponent(rival, **own)
    measure = measure or ("ratio" if second else "work" if races(first) else "gap")
    gauge = load_yardstick(
        first, measure=measure, rival=second, cutoff=cutoff, test_seeds=test_seeds
    )
    used = first.configurations if isinstance(first, Configured) else configuration
    facts = {"opponent": title, "configuration": used, "rival": other}
    steps = MODEL_STEPS if is_model(first) else FIXED_RUN_STEPS if has_fixed_runs(first) else None
    return _Plan(gauge, HardnessReport, facts, steps)


def _towards(source: Any, gap: int | None, point: Any) -> _Plan:
    if gap is not None and point is not None:
        raise InputError("give a gap or a point, not both")
    space = load_space(source)
    return _Plan(
        Destination.of(space, point if gap is None else gap), DistanceReport, {"space": space}
    )


def _evolve(
    agent: Any, env: InstanceGeneration, seed: int, watch: Callable[[Standing], object]
) -> tuple[dict[str, Any] | None, list[str]]:
    """The last info, unless Ctrl-C came first, and one failure of each kind that the steps had."""
    observation, info = env.reset(seed=seed)
    pedigree, last = cast(Pedigree, env.pedigree), None
    with suppress(KeyboardInterrupt):
        for latest in steps_of(agent, env, observation, info | {"seed": seed}):
            last = latest if "objective" in latest else None
            watch(Standing(env.steps, env.brief.budget, pedigree.cost, env.gauge.unit))
    reports = filter(None, (variant.tally.failure for variant in pedigree.variants))
    return last, [*{report.partition("\n")[0]: report for report in reports}.values()]


def _conclude(
    env: InstanceGeneration,
    last: dict[str, Any] | None,
    stem: str,
    out: PathLike | None,
    workers: Workers,
) -> list[Pair]:
    """Save the kept instances before any further run, so that a second Ctrl-C leaves them."""
    pedigree = cast(Pedigree, env.pedigree)
    starts, new = pedigree.case.starts, [variant.instance for variant in pedigree.kept]
    names = folder.file_names(stem, pedigree.editor, len(starts))
    if out is not None:
        folder.write_instances(Path(out), pedigree.editor, names, starts, new)
    after, before = (last or env.outcome())["test_runs"], env.gauge.test_runs(starts, workers)
    edits = Counter(change["start"] for change in pedigree.solution())
    return [Pair(x, starts[k], new[k], edits[k], before[k], after[k]) for k, x in enumerate(names)]


def _starts(
    gauge: Gauge, n: int | None, distribution: str | None, instances: Any, count: int | None
) -> dict[str, Any]:
    """The environment's arguments for the starts: those given, the gauge's own, or new ones."""
    usual = COUNT
    if instances is not None:
        read = gauge.editor.problem.instances
        instances = [x for source in _paths(instances) or [instances] for x in read(source)]
        usual = len(instances)
    elif gauge.stock and n is None and distribution is None:
        usual = min(COUNT, gauge.stock)
    elif n is None:
        n = SIZE
    count = usual if count is None else count
    return {"n": n, "distribution": distribution, "instances": instances, "count": count}


def _paths(instances: Any) -> tuple[Path, ...] | None:
    """The files and folders, if that is how the instances are given."""
    sources = instances if isinstance(instances, list | tuple) else [instances]
    given = sources and all(isinstance(source, str | os.PathLike) for source in sources)
    return tuple(map(Path, sources)) if given else None
