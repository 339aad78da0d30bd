"""Options that several commands share."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

AGENT_HELP = (
    "A name from 'l2o list agents', zoo:NAME, a model folder, hf://owner/repo, https://..., "
    "SB3's model.zip, or module:attribute."
)

Json = Annotated[bool, Option("--json", help="Print only JSON.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="The seed of all randomness.")]
Jobs = Annotated[int, Option(help="The number of processes; -1 for all cores.")]
Cluster = Annotated[str | None, Option(help="The address of a Dask scheduler.")]
Problem = Annotated[
    str | None, Option(help="The problem, where the files do not tell: maxcut, vertex-cover, ...")
]
Seconds = Annotated[float | None, Option(help="A solver's wall time for each instance.")]
Ticks = Annotated[
    float | None, Option(help="A solver's work for each instance; 1e9 is about a second.")
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="A setting of the agent. May be repeated."),
]


class Objective(StrEnum):
    runtime = "runtime"
    minimize = "minimize"
    maximize = "maximize"


SCENARIO_HELP = "An ASlib folder, a CSV file of runs, a folder of CSV files, tsp or knapsack."
Scenario = Annotated[str, Argument(help=SCENARIO_HELP)]
Features = Annotated[
    Path | None,
    Option(help="A CSV file of the instances' features, or their columns among the runs: A,B,C*."),
]
Costs = Annotated[Path | None, Option(help="A CSV file of what the features cost.")]
Cutoff = Annotated[float | None, Option(help="The time after which a run counts as unfinished.")]
Aim = Annotated[
    Objective | None,
    Option(case_sensitive=False, help="What a CSV file's numbers are.  [default: runtime]"),
]


def parse_settings(assignments: list[str] | None, option: str = "--set") -> dict[str, Any]:
    """Read each value as JSON, or else as a word."""
    settings = {}
    for assignment in assignments or []:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise BadParameter(f"expected KEY=VALUE, not {assignment!r}", param_hint=option)
        try:
            settings[key.strip().replace("-", "_")] = json.loads(value)
        except ValueError:
            settings[key.strip().replace("-", "_")] = value.strip()
    return settings
