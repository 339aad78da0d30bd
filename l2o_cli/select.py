"""``l2o select``."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from l2o_cli import options
from l2o_cli.options import Aim, Costs, Cutoff, Features, Scenario
from l2o_cli.output import (
    check_outputs,
    print_json,
    print_table,
    printable,
    progress,
    working,
)
lazy import l2o_zoo
lazy from l2o_agents.selection.advice import advise
lazy from l2o_envs.core.files import write_atomically
lazy from l2o_envs.core.pictures import check_picture_name, save_picture
lazy from l2o_envs.core.spelling import csv_text, format_number
lazy from l2o_envs.scenarios.catalog import load_scenario
lazy from l2o_leaderboards import cross_validate, load_agent

if TYPE_CHECKING:
    from l2o_envs.scenarios.table import RunTable
    from l2o_leaderboards.selection.report import Report

app = Typer(help="Choose a solver for each instance.", no_args_is_help=True, rich_markup_mode=None)


Agent = Annotated[str, Option("--agent", "--selector", help=options.AGENT_HELP)]
#: So many solvers are named in a report.
_NAMED = 12


def _load(
    scenario: str, features: Path | None, costs: Path | None, cutoff: float | None, aim: Aim
) -> RunTable:
    objective: Any = aim and aim.value
    table = load_scenario(
        scenario, features=features, costs=costs, cutoff=cutoff, objective=objective
    )
    if not table.menu.features:
        print(
            "There are no features, so all instances look alike. Give --features a file, or the "
            "titles of the columns that hold features and not runs.",
            file=sys.stderr,
        )
    return table


@app.command()
def cv(
    scenario: Scenario,
    features: Features = None,
    costs: Costs = None,
    cutoff: Cutoff = None,
    objective: Aim = None,
    agent: Agent = "auto",
    settings: options.Settings = None,
    plot: Annotated[Path | None, Option(help="Draw it against the single best solver.")] = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    as_json: options.Json = False,
) -> None:
    """Cross-validate a selector: how much would it gain on new instances?"""
    if plot:
        check_picture_name(plot)
    check_outputs([plot], [scenario, features, costs])
    table = _load(scenario, features, costs, cutoff, objective)
    remark = f"fitting and playing {len(set(table.folds.tolist()))} folds"
    with progress(table.name) as show:
        report = cross_validate(
            agent,
            table,
            settings=options.parse_settings(settings),
            seed=seed,
            jobs=jobs,
            watch=lambda done, total: show(done / total, remark),
        )
    if as_json:
        print_json(report.figures())
    else:
        _print_report(report)
    if plot:
        save_picture(plot, report.draw, printable(table.name))


def _solvers(table: RunTable) -> str:
    """Shows a feature that was not listed as one, and so counts as a solver."""
    names = table.menu.solvers
    more = f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)
    return printable(f"Solvers: {', '.join(names[:_NAMED])}{more}")


def _print_report(report: Report) -> None:
    menu = report.table.menu
    sizes = f"{len(report.table):,} instances, {len(menu.solvers)} solvers"
    limit = f", cutoff {format_number(menu.cutoff)} {menu.unit}" if menu.cutoff else ""
    print(printable(f"{report.scenario}: {sizes}, {len(menu.features)} features{limit}"))
    print(_solvers(report.table), end="\n\n")
    rows = [
        (f"single best: {report.single_best}", report.sbs, f"{report.sbs_solved:.1%}"),
        (report.agent, report.score, f"{report.solved:.1%}"),
        ("oracle, chosen on other seeds", report.vbs_on_other_seeds, ""),
        ("oracle (virtual best)", report.vbs, ""),
    ]
    header = ["", "PAR10>", "solved>"] if menu.cutoff else ["", "mean>"]
    cells = [(name, format_number(score), rest) for name, score, rest in rows if score is not None]
    print_table(header, [row[: len(header)] for row in cells])
    if report.closed_gap_interval is None:
        print("\nOne solver is the best on every instance, so there is no gap to close.")
    else:
        low, high = report.closed_gap_interval
        print(f"\nClosed gap: {report.closed_gap:.1%} (95% interval {low:.1%} to {high:.1%}).")
    print(
        f"Without feature costs, it beats the single best solver on {report.improved:.1%} of the "
        f"instances and is no worse on {report.not_worse:.1%}. "
        f"Its average rank is {report.average_rank:.2f}."
    )


@app.command()
def fit(
    scenario: Scenario,
    out: Annotated[Path, Option(help="The model folder.")] = Path("runs/selector"),
    features: Features = None,
    costs: Costs = None,
    cutoff: Cutoff = None,
    objective: Aim = None,
    agent: Agent = "auto",
    settings: options.Settings = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Fit a selector to all instances, or on tsp and knapsack to the training split; store it."""
    table = _load(scenario, features, costs, cutoff, objective)
    if table.origin is not None:  # the last fold of a scenario of ours is its test split
        table = table.training()
    selector = load_agent(agent, "selection", **options.parse_settings(settings))
    summary = f"the selector {agent}, fitted to {len(table):,} instances of {table.name}"
    with progress(table.name) as show:
        selector.watch = lambda share: show(share, "fitting")
        card = l2o_zoo.fit(selector, table, out, summary, seed=seed)
    if as_json:
        print_json({"model": str(out), "instances": len(table), **card.model_dump(mode="json")})
    else:
        print(printable(f"{out}: {summary}"), _solvers(table), sep="\n")


@app.command()
def predict(
    model: Annotated[str, Argument(help="A folder from 'l2o select fit', or zoo:NAME.")],
    files: Annotated[
        list[Path] | None,
        Argument(help="Files of features; for a selector of tsp or knapsack, instance files."),
    ] = None,
    features: Annotated[Path | None, Option(help="A CSV file of the instances' features.")] = None,
    out: Annotated[Path | None, Option(help="Write the choices to this CSV file.")] = None,
    as_json: options.Json = False,
) -> None:
    """Choose solvers for new instances."""
    check_outputs([out], [*(files or []), features, *Path(model).glob("model.*")])
    with working():
        advice = advise(l2o_zoo.load(model), files or [], features)
    rows = [(name, solver, "; ".join(plan)) for name, solver, plan in advice]
    if out:
        write_atomically(out, csv_text(["instance", "solver", "plan"], rows).encode())
    if as_json:
        print_json([row._asdict() for row in advice])
    elif not out:
        print_table(["instance", "solver", "plan"], rows)
