"""The reference of the commands, from the Typer app, and of each package's public names."""

import html

import typer
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from typer.cli import get_docs_for_click

from l2o_cli.app import app

#: Modules whose ``__all__`` is public.
PUBLIC = "l2o_envs", "l2o_agents.sb3", "l2o_zoo", "l2o_leaderboards"
#: What the guides tell users to implement.
BASES = (
    "l2o_envs.core.agents.Policy",
    "l2o_envs.core.agents.Solver",
    "l2o_envs.core.problem.Task",
    "l2o_envs.core.problem.Problem",
    "l2o_envs.core.dynamics.Dynamics",
    "l2o_envs.solvers.anytime.SerialSolver",
    "l2o_envs.solvers.anytime.AnytimeSolver",
    "l2o_baselines.configurators.configurator.Configurator",
    "l2o_baselines.portfolios.builder.Builder",
    "l2o_baselines.generators.generator.Generator",
    "l2o_agents.selection.selector.Selector",
    "l2o_agents.models.Model",
    "l2o_agents.trainers.Trainer",
    "l2o_agents.routing.encoders.Encoder",
    "l2o_leaderboards.benchmark.Benchmark",
    "l2o_leaderboards.benchmark.Case",
)


def on_files(files: Files, config: MkDocsConfig) -> None:
    pages = {module: f"# `{module}`\n\n::: {module}\n" for module in PUBLIC}
    for name, page in (pages | {"l2o": _commands(), "extending": _bases()}).items():
        files.append(File.generated(config, f"reference/{name}.md", content=page))


def _commands() -> str:
    command = typer.main.get_command(app)
    page = get_docs_for_click(obj=command, ctx=typer.Context(command), name="l2o")
    return html.unescape(page)


def _bases() -> str:
    options = "{show_root_heading: true, show_if_no_docstring: true}"
    blocks = (f"::: {name}\n    options: {options}" for name in BASES)
    return "\n\n".join(["# Classes to extend", *blocks])
