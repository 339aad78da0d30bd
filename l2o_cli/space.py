"""``l2o space``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from l2o_cli import options
from l2o_cli.output import check_outputs, print_json, print_table, printable, working
lazy from l2o_envs.core.spelling import format_number
lazy from l2o_leaderboards import analyze_space
lazy from l2o_leaderboards.instance_space.report import COORDINATES, PAGE

_PATH_HELP = f"{options.SCENARIO_HELP} Or the folder of an earlier space."
_WITHIN_HELP = "A solver is good within this share of the best.  [default: 1; for a quality 0.01]"
#: The terminal lists at most so many new instances.
_MOST_LISTED = 50


def space(
    out: Annotated[Path, Option(help="The folder for the report, the coordinates and the space.")],
    path: Annotated[str | None, Argument(help=_PATH_HELP)] = None,
    features: options.Features = None,
    instances: Annotated[
        Path | None, Option(help="A folder of instances whose features are to be computed.")
    ] = None,
    problem: options.Problem = None,
    cutoff: options.Cutoff = None,
    objective: options.Aim = None,
    most_features: Annotated[
        int | None, Option(help="How many features the plane may rest on.  [default: 10]")
    ] = None,
    within: Annotated[float | None, Option(help=_WITHIN_HELP)] = None,
    threshold: Annotated[float | None, Option(help="Or it is good with such a score.")] = None,
    purity: Annotated[
        float | None,
        Option(help="The least share of good instances in a footprint.  [default: 0.75]"),
    ] = None,
    place: Annotated[
        list[Path] | None, Option(help="A file or a folder of new instances. May be repeated.")
    ] = None,
    place_features: Annotated[
        list[Path] | None, Option(help="A file of new instances' features. May be repeated.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Map instances: where is each solver good, and which regions are empty?"""
    check_outputs([out / PAGE, out / COORDINATES], [path, features, *(place_features or [])])
    aim: Any = objective and objective.value
    with working():
        figures = analyze_space(
            path,
            features=features,
            instances=instances,
            problem=problem,
            cutoff=cutoff,
            objective=aim,
            most_features=most_features,
            within=within,
            threshold=threshold,
            purity=purity,
            place=place or [],
            place_features_of=place_features or [],
            out=out,
        ).figures
    if as_json:
        print_json(figures | {"report": str(out / PAGE), "coordinates": str(out / COORDINATES)})
    else:
        _print_figures(figures)
        print("", printable(f"The maps are in {out / PAGE}."), sep="\n")


def _print_figures(figures: dict[str, Any]) -> None:
    used = ", ".join(feature["name"] for feature in figures["features"])
    print(printable(f"{figures['name']}: {figures['instances']:,} instances, laid out by {used}"))
    if figures["solvers"]:
        print()
        score = "PAR10>" if figures["judging"]["cutoff"] else "mean>"
        header = ["solver", score, "good on>", "recommended>", "area>", "density>", "purity>"]
        print_table(header, map(_solver_row, figures["solvers"]))
        if len(figures["solvers"]) > 1:
            print("", printable(_advice(figures)), sep="\n")
    if gaps := figures["gaps"]:
        print()
        rows = ([number, *map("{:.2f}".format, gap.values())] for number, gap in enumerate(gaps, 1))
        print_table(["gap", "x>", "y>", "radius>"], rows)
    if 0 < len(placed := figures["placed"]) <= _MOST_LISTED:
        print()
        header = ["new instance", "x>", "y>", "to the nearest>", "recommended"]
        print_table(header, map(_placed_row, placed))


def _advice(figures: dict[str, Any]) -> str:
    best = figures["solvers"][0]
    if best["recommended"] == 1:
        return f"Take {best['name']} everywhere: a choice by region is not clearly better."
    return "A choice by region scores {} on instances left out, {} alone {}, an oracle {}.".format(
        format_number(figures["recommended_score"]),
        best["name"],
        *(format_number(figures[key]) for key in ("sbs", "vbs")),
    )


def _solver_row(solver: dict[str, Any]) -> list[str]:
    footprint = solver["footprint"]
    shares = (f"{x:.0%}" for x in (solver["good"], solver["recommended"], footprint["area"]))
    inside = (
        [f"{footprint['density']:.2f}", f"{footprint['purity']:.0%}"] if footprint["area"] else []
    )
    return [solver["name"], format_number(solver["score"]), *shares, *inside]


def _placed_row(new: dict[str, Any]) -> list[str]:
    numbers = (f"{new[key]:.2f}" for key in ("x", "y", "clearance"))
    return [new["instance"], *numbers, new["recommended"]]
