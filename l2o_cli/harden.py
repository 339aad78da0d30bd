"""``l2o harden``."""

import shlex
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from l2o_cli import options
from l2o_cli.output import print_json, print_table, printable, progress
lazy import l2o_leaderboards
lazy from l2o_envs.core.errors import InputError
lazy from l2o_envs.core.spelling import format_number
lazy from l2o_leaderboards.hardening.report import DistanceReport

if TYPE_CHECKING:
    from l2o_leaderboards.hardening.hardener import Standing
    from l2o_leaderboards.hardening.report import HardnessReport, Report

_OPPONENT = "A name from 'l2o list targets', a TOML file, a portfolio file, or an agent."
_ROWS_SHOWN, _FAILURES_SHOWN = 20, 3


def harden(
    scenario: Annotated[
        str, Argument(help=f"Who is to find them hard. {_OPPONENT} Or the folder of 'l2o space'.")
    ],
    out: Annotated[Path, Option(help="A new or empty folder for the instances and the report.")],
    configuration: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="Parameters of the opponent. May be repeated."),
    ] = None,
    problem: Annotated[
        str | None, Option(help="tsp or knapsack, where neither opponent nor --instances tells.")
    ] = None,
    agent: Annotated[
        str, Option("--agent", "--generator", help=f"The generator. {options.AGENT_HELP}")
    ] = "diverse",
    settings: options.Settings = None,
    measure: Annotated[
        str | None, Option(help="work, gap or ratio.  [default: what suits the opponent]")
    ] = None,
    rival: Annotated[str | None, Option(help=f"Who is to find them easy. {_OPPONENT}")] = None,
    gap: Annotated[
        int | None, Option(help="The number of the space's gap to fill.  [default: 1, the widest]")
    ] = None,
    point: Annotated[
        str | None, Option(metavar="X,Y", help="Or else the point of the space to reach.")
    ] = None,
    count: Annotated[
        int | None, Option(help="The number of instances.  [default: 4, or all that are given]")
    ] = None,
    n: Annotated[
        int | None, Option("--n", help="The size of generated starts.  [default: 100]")
    ] = None,
    distribution: Annotated[str | None, Option(help="Their family.")] = None,
    instances: Annotated[
        list[Path] | None, Option(help="A file or folder to start from. May be repeated.")
    ] = None,
    budget: Annotated[
        int | None,
        Option(help="The number of steps.  [default: 200 an instance; vrp 100; a model 60]"),
    ] = None,
    cutoff: Annotated[float | None, Option(help="The opponent's longest run.")] = None,
    test_seeds: Annotated[int, Option(help="The runs of each instance for the report.")] = 10,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    cluster: options.Cluster = None,
    as_json: options.Json = False,
) -> None:
    """Evolve instances that a solver finds hard, or that fill a gap of an instance space.

    Ctrl-C writes the best so far.
    """
    assignments = [word for text in configuration or [] for word in _words(text)]
    with progress(Path(scenario).stem) as show:
        report = l2o_leaderboards.harden(
            scenario,
            agent,
            configuration=options.parse_settings(assignments, "--configuration") or None,
            problem=problem,
            measure=measure,
            rival=rival,
            gap=gap,
            point=None if point is None else _coordinates(point),
            count=count,
            n=n,
            distribution=distribution,
            instances=instances or None,
            budget=budget,
            cutoff=cutoff,
            test_seeds=test_seeds,
            out=out,
            seed=seed,
            jobs=jobs,
            cluster=cluster,
            settings=options.parse_settings(settings),
            watch=lambda standing: show(standing.steps / standing.budget, _remark(standing)),
        )
    if as_json:
        print_json(report.figures() | {"out": str(out)})
    else:
        _print_report(report)
        print(f"\nThe instances are in {printable(str(out))}, with starts/ and report/ below it.")


def _words(text: str) -> list[str]:
    """One text may hold a whole configuration, as ``l2o tune`` prints it."""
    with suppress(ValueError):
        if len(words := shlex.split(text)) > 1 and all("=" in word for word in words):
            return words
    return [text]


def _coordinates(text: str) -> tuple[float, float]:
    try:
        x, y = map(
            float, text.strip("()[] ").replace("\N{MINUS SIGN}", "-").replace(",", " ").split()
        )
    except ValueError:
        raise InputError(f"--point takes X,Y, such as 0.5,-1.2, not {text!r}") from None
    return x, y


def _remark(standing: Standing) -> str:
    return f"{standing.steps:,} steps; the kept ones seem at {standing.cost:.3g} {standing.unit}"


def _print_report(report: Any) -> None:
    (_print_distances if isinstance(report, DistanceReport) else _print_hardness)(report)


def _steps(report: Report[Any]) -> str:
    return f"{report.steps:,} of {report.budget:,} steps" + "; interrupted" * report.interrupted


def _print_distances(report: DistanceReport) -> None:
    figures, where = report.figures(), "{:.2f}, {:.2f}".format
    point = where(*report.gauge.point)
    print(
        printable(
            f"Moved towards {point} in {report.space.name} by {report.agent}: {_steps(report)}"
        ),
        "\n",
    )
    rows = [
        [
            *(row[key] for key in ("file", "start", "n", "edits")),
            *(f"{row[key]:.3f}" for key in ("cost_before", "cost_after")),
            where(*row["position_after"]),
        ]
        for row in figures["instances"][:_ROWS_SHOWN]
    ]
    means = f"{report.cost_before:.3f}", f"{report.cost_after:.3f}"
    header = ["distance", "start", "n>", "edits>", "before>", "after>", "now at>"]
    print_table(header, [*rows, [f"all {len(report.pairs):,}", "", "", "", *means]])
    print(
        f"\nThe nearest of the space's own instances is {report.clearance:.3f} from the point. "
        f"Nearer than that: {report.nearer:,} of the {len(report.pairs):,} new ones."
    )
    if not report.nearer:
        print("A higher --budget or other starts may help, or no instance may lie there.")


def _print_hardness(report: HardnessReport) -> None:
    figures, against = report.figures(), f" against {report.rival}" * bool(report.rival)
    print(
        printable(f"Hardened for {report.opponent}{against} by {report.agent}: {_steps(report)}"),
        "\n",
    )
    total = figures | {"file": f"all {len(report.pairs):,}", "n": "", "edits": ""}
    print_table(
        [
            *(f"{figures['measure']}, {figures['unit']}", "n>", "edits>"),
            *("before>", "after>", "factor>", "runs at the cutoff>"),
        ],
        map(_row, [*figures["instances"][:_ROWS_SHOWN], total]),
    )
    print("", *_verdict(report), sep="\n")
    failures = filter(None, [figures["failure"], *report.failures])
    for failure in list(dict.fromkeys(failures))[:_FAILURES_SHOWN]:
        print("\nA run gave no result:")
        print(*(f"  {printable(line)}" for line in failure.splitlines()), sep="\n")


def _row(figures: dict[str, Any]) -> list[object]:
    return [
        *(figures[key] for key in ("file", "n", "edits")),
        *(format_number(figures[key]) for key in ("cost_before", "cost_after")),
        "-" if figures["factor"] is None else f"{figures['factor']:.3g}",
        f"{figures['unfinished_before']} -> {figures['unfinished_after']}",
    ]


def _verdict(report: HardnessReport) -> list[str]:
    before, after, interval = report.before, report.after, report.factor_interval
    seeds = report.gauge.test_seeds
    lines = [f"Each instance was run with {seeds:,} fresh seed{'s' * (seeds > 1)}."]
    if not any(pair.edits for pair in report.pairs):
        lines += ["The search has kept the starts as they were. A higher --budget may help."]
    elif not after.cost:
        lines += ["Every run finds the best known solution. A larger n or --budget may help."]
    elif interval:
        low, high = interval
        span = f"from {low:.3g}" if high is None else f"{low:.3g} to {high:.3g}"
        lines += [f"The factor is {report.factor:.3g} (95% interval {span})."]
        lines += ["So these runs do not show that the instances are harder."] * (low <= 1)
    if 2 * before.unfinished > before.runs:
        lines += ["Most runs of the starts reach the cutoff: raise --cutoff, or start smaller."]
    elif after.unfinished:
        lines += [
            f"{after.unfinished:,} of {after.runs:,} runs reached the cutoff and count as no more "
            "than that. A higher --cutoff leaves room for harder instances."
        ]
    return lines
