"""One tuning run: check the target, play the episode, and judge the result."""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from l2o_agents.hydra import Hydra
from l2o_envs.core.errors import InputError, whole_number
from l2o_envs.core.parallel import Workers
from l2o_envs.core.playing import steps_of
from l2o_envs.core.problem import PathLike
from l2o_envs.envs.configuration import Configuration
from l2o_envs.envs.portfolio import Portfolio
from l2o_envs.scenarios.scenario import Outcome, Run
from l2o_envs.scenarios.tuning.catalog import load_target
from l2o_envs.scenarios.tuning.history import OUTAGE, kept_history
from l2o_envs.scenarios.tuning.log import Log
from l2o_envs.scenarios.tuning.target import Target
from l2o_leaderboards.agents import AGENTS, named_agent
from l2o_leaderboards.playing import as_solver
from l2o_leaderboards.tuning.portfolios import save_portfolio
from l2o_leaderboards.tuning.report import Report, Sitting, report_on

#: The agents that tune unless another is named: one configuration, and a portfolio.
CONFIGURATOR, BUILDER = "smac", "pcit"
#: Tuning stops at once if the default configuration finishes none of its first so many runs.
_TRIAL_RUNS = 5


def tune(
    target: Target | PathLike,
    agent: Any = None,
    *,
    slots: int = 1,
    budget: float | None = None,
    out: PathLike | None = None,
    seed: int = 0,
    jobs: int = 1,
    cluster: str | None = None,
    settings: Mapping[str, Any] | None = None,
    watch: Callable[[Log], object] = lambda log: None,
) -> Report:
    """Tune a target, and compare the result with the default on the test instances.

    The first Ctrl-C ends the search, and the incumbent so far is judged.

    Parameters
    ----------
    agent
        A policy for ``Configuration``, or with slots for ``Portfolio``; or its name and
        ``settings``. With slots, a configurator's name has the default builder call that one.
    slots
        The most members of a portfolio.
    out
        A folder for the run history, the report and ``portfolio.json``. Runs that are there
        already are not repeated.
    jobs, cluster
        The number of processes, or a Dask scheduler's address. On a work clock they change nothing.
    watch
        Called with the episode's log after each batch of runs.
    """
    start, workers = time.monotonic(), Workers(jobs, cluster)
    chosen = replace(load_target(target))  # with no runs remembered that the history would lack
    agent, name, used = _agent_for(whole_number("slots", slots, 1, 64), agent, settings)
    kind = Portfolio if slots > 1 else Configuration
    env = kind(chosen, slots=slots, budget=budget, jobs=jobs, cluster=cluster)
    with nullcontext(0) if out is None else kept_history(Path(out), chosen) as resumed:
        probe = _try_default(chosen, env.brief.budget)
        observation, info = env.reset(seed=seed)
        log, finished, checked = cast(Log, env.log), False, 0
        with suppress(KeyboardInterrupt):
            for _ in steps_of(agent, env, observation, info | {"seed": seed}):
                watch(log)
                latest = log.entries[max(checked, len(log.entries) - OUTAGE) :]
                if sum(entry.failed for entry in latest) == OUTAGE:
                    _check_still_works(chosen, probe)
                    checked = len(log.entries)
            finished = True
        sitting = Sitting(name, used, seed, resumed, not finished, start)
        selector = agent.fitted if isinstance(agent, Hydra) else None
        report = report_on(chosen, sitting, log, workers, selector)
    if out is not None:
        save_portfolio(Path(out), chosen, report.configurations, selector)
        report.save(Path(out))
        if chosen.reduction:
            chosen.reduction.save(Path(out))
    return report


def _agent_for(
    slots: int, agent: Any, settings: Mapping[str, Any] | None
) -> tuple[Any, str, dict[str, Any]]:
    """What ``named_agent`` gives, once it is sure that the agent can fill so many slots."""
    if agent is None:
        agent = BUILDER if slots > 1 else CONFIGURATOR
    made_for = {row.problem for row in AGENTS if isinstance(agent, str) and row.name == agent}
    if slots == 1 and made_for == {"portfolio"}:
        raise InputError(f"{agent} builds portfolios; say of how many members, as in --slots 4")
    if slots > 1 and made_for == {"configuration"}:
        own = {"configurator": agent, "configurator_settings": dict(settings or {})}
        agent, settings = BUILDER, own
    problem = "portfolio" if slots > 1 else "configuration"
    named = named_agent(agent, problem, settings)
    as_solver(named[0], problem, f"l2o/{problem.title()}-v0")
    return named


def _try_default(target: Target, budget: float) -> Run:
    """A run of the default that finishes. A target set up wrongly would waste its whole budget."""
    default = tuple(target.space.default_values.items())
    for instance in target.training[:_TRIAL_RUNS]:
        run = Run(default, instance, 0, target.cutoff or math.inf)
        known = target.memory.recall(run)
        outcome = known or _afresh(target, run)
        if outcome.finished:
            if known is None:
                target.memory.remember(run, outcome)
            if budget < outcome.work:
                raise InputError(
                    f"the budget is in {target.unit}, and {budget:g} is less than one run of the "
                    f"default takes: {outcome.work:g}"
                )
            return run
        if outcome.work < run.cap:
            raise DefaultFailsError(f"fails on {target.names[instance]}: {outcome.failure}")
    tried = min(len(target.training), _TRIAL_RUNS)
    raise DefaultFailsError(
        f"finishes none of the first {tried} instances within the cutoff of {target.cutoff:g} "
        f"{target.unit}. {outcome.failure}"
    )


def _check_still_works(target: Target, probe: Run) -> None:
    """After a streak of failures, tell bad configurations from a full disk or a lost licence."""
    if not (outcome := _afresh(target, probe)).finished and outcome.work < probe.cap:
        raise DefaultFailsError(f"has begun to fail; mend that and resume: {outcome.failure}")


def _afresh(target: Target, run: Run) -> Outcome:
    """Not through the memory: once its cause is mended, a failure must not be remembered."""
    default = target.space.default_values
    return target.perform(default, target.instances[run.instance], run.seed, run.cap)


class DefaultFailsError(InputError):
    """The default configuration gives no result."""

    several_lines = True

    def __init__(self, cause: str) -> None:
        super().__init__(f"the default configuration {cause}".strip())
