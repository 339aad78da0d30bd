"""``l2o list``."""

from enum import StrEnum
from typing import Annotated

from typer import Argument

from l2o_cli.options import Json
from l2o_cli.output import print_json, print_table

Rows = list[dict[str, str]]


def _envs() -> Rows:
    from l2o_envs.envs import ENVIRONMENTS, rules_of

    return [{"name": n, "summary": rules_of(n).__doc__.splitlines()[0]} for n in ENVIRONMENTS]


def _agents() -> Rows:
    from l2o_envs.envs import rules_of
    from l2o_leaderboards.agents import AGENTS

    rows = [(agent.name, agent.problem or "any", agent.summary) for agent in AGENTS]
    for name, environment, summary in map(dict.values, _models()):
        rows.append((f"zoo:{name}", rules_of(environment).problem.name, summary))
    return [dict(zip(["name", "problem", "summary"], row, strict=True)) for row in rows]


def _benchmarks() -> Rows:
    from l2o_leaderboards.catalog import BENCHMARKS

    return [{"name": name, "summary": entry.summary} for name, entry in BENCHMARKS.items()]


def _models() -> Rows:
    from l2o_zoo import describe, names

    return [
        {"name": name, "environment": card.environment, "summary": card.summary}
        for name, card in zip(names(), map(describe, names()), strict=True)
    ]


def _recipes() -> Rows:
    from l2o_agents.recipe import RECIPES, read_recipe

    return [{"name": name, "summary": read_recipe(name).summary} for name in RECIPES]


def _targets() -> Rows:
    from l2o_envs.scenarios.tuning.catalog import TARGETS

    return [{"name": name, "summary": target.summary} for name, target in TARGETS.items()]


_LISTS = {f.__name__[1:]: f for f in (_envs, _agents, _benchmarks, _models, _recipes, _targets)}
Kind = StrEnum("Kind", list(_LISTS))  # type: ignore[misc]


def listing(kind: Annotated[Kind, Argument(case_sensitive=False)], as_json: Json = False) -> None:
    """Show what there is."""
    rows = _LISTS[kind]()
    if as_json:
        print_json(rows)
    else:
        print_table(list(rows[0]), [list(row.values()) for row in rows])
