"""``l2o list``."""

import inspect
from collections.abc import Callable
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from l2o_cli.options import Json
from l2o_cli.output import print_json, print_table
lazy from l2o_agents.models import ENCODER_PLUGINS, MODEL_PLUGINS
lazy from l2o_agents.recipe import RECIPE_PLUGINS, RECIPES, read_recipe
lazy from l2o_agents.trainers import TRAINER_PLUGINS
lazy from l2o_envs.core.errors import InputError
lazy from l2o_envs.envs import ENVIRONMENT_PLUGINS, ENVIRONMENTS, NAMESPACE, rules_of
lazy from l2o_envs.problems import PROBLEM_PLUGINS
lazy from l2o_envs.scenarios.tuning.catalog import TARGETS
lazy from l2o_leaderboards.agents import AGENT_PLUGINS, AGENTS
lazy from l2o_leaderboards.catalog import BENCHMARK_PLUGINS, BENCHMARKS
lazy from l2o_zoo import describe, names

if TYPE_CHECKING:
    from l2o_envs.core.plugins import Plugins

Rows = list[dict[str, str]]


def _envs() -> Rows:
    rows = [{"name": name, "summary": _first_line(rules_of(name))} for name in ENVIRONMENTS]
    plugged = _plugged(ENVIRONMENT_PLUGINS, _first_line)
    return rows + [row | {"name": NAMESPACE + row["name"]} for row in plugged]


def _agents() -> Rows:
    rows = [(agent.name, agent.problem or "any", agent.summary) for agent in AGENTS]
    for name, environment, summary in map(dict.values, _models()):
        rows.append((f"zoo:{name}", rules_of(environment).problem.name, summary))
    rows += [(row["name"], "", row["summary"]) for row in _plugged(AGENT_PLUGINS, _first_line)]
    return [dict(zip(["name", "problem", "summary"], row, strict=True)) for row in rows]


def _benchmarks() -> Rows:
    rows = [{"name": name, "summary": entry.summary} for name, entry in BENCHMARKS.items()]
    return rows + _plugged(BENCHMARK_PLUGINS, lambda benchmark: benchmark.summary)


def _models() -> Rows:
    return [
        {"name": name, "environment": card.environment, "summary": card.summary}
        for name, card in zip(names(), map(describe, names()), strict=True)
    ]


def _recipes() -> Rows:
    rows = [{"name": name, "summary": read_recipe(name).summary} for name in RECIPES]
    return rows + _plugged(RECIPE_PLUGINS, lambda path: read_recipe(path).summary)


def _targets() -> Rows:
    return [{"name": name, "summary": target.summary} for name, target in TARGETS.items()]


def _plugins() -> Rows:
    groups = [PROBLEM_PLUGINS, ENVIRONMENT_PLUGINS, AGENT_PLUGINS, BENCHMARK_PLUGINS]
    groups += [MODEL_PLUGINS, ENCODER_PLUGINS, TRAINER_PLUGINS, RECIPE_PLUGINS]
    return [
        {"name": row["name"], "kind": group.noun, "summary": row["summary"]}
        for group in groups
        for row in _plugged(group, lambda found: "")
    ]


def _plugged(plugins: Plugins, summary_of: Callable[[Any], str]) -> Rows:
    """A row for each plug-in. That of a broken one says why."""
    rows = []
    for plugin in plugins:
        try:
            summary = f"{summary_of(plugins.load(plugin))} (from {plugin.package})".lstrip()
        except InputError as error:
            summary = str(error)
        rows.append({"name": plugin.name, "summary": summary})
    return rows


def _first_line(thing: object) -> str:
    return inspect.cleandoc(thing.__doc__ or "").partition("\n")[0]


_LISTS = {
    lister.__name__[1:]: lister
    for lister in (_envs, _agents, _benchmarks, _models, _recipes, _targets, _plugins)
}
Kind = StrEnum("Kind", list(_LISTS))  # type: ignore[misc]


def listing(kind: Annotated[Kind, Argument(case_sensitive=False)], as_json: Json = False) -> None:
    """Show what there is."""
    rows = _LISTS[kind]()
    if as_json:
        print_json(rows)
    elif not rows:
        print(f"No {kind} are installed.")
    else:
        print_table(list(rows[0]), [list(row.values()) for row in rows])
