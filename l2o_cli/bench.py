"""``l2o bench``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from l2o_cli import options
from l2o_cli.output import format_number, format_score, print_json, print_table, progress


def bench(
    benchmark: Annotated[str, Argument(help="A name from 'l2o list benchmarks', or a folder.")],
    agent: Annotated[str, Option(help=options.AGENT_HELP)],
    settings: options.Settings = None,
    limit: Annotated[int | None, Option(min=1, help="Play only the first instances.")] = None,
    split: Annotated[str, Option(help="test, or validation for tuning.")] = "test",
    full: Annotated[bool, Option("--full", help="Play the whole set that papers use.")] = False,
    seconds: options.Seconds = None,
    ticks: options.Ticks = None,
    out: Annotated[Path | None, Option(help="Write the submission, as .json or .json.gz.")] = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    as_json: options.Json = False,
) -> None:
    """Score an agent on a benchmark, or on a folder of instances."""
    from l2o_envs.core.agents import Budget
    from l2o_envs.core.errors import InputError
    from l2o_envs.core.files import check_writable
    from l2o_leaderboards import evaluate

    if full and split != "test":
        raise InputError(f"--full plays test instances, so it cannot go with --split {split}")
    if out:
        if not out.name.lower().endswith((".json", ".json.gz")):
            raise InputError(f"{out}: a submission's name must end in .json or .json.gz")
        check_writable(out)
    with progress(benchmark) as show:
        result = evaluate(
            agent,
            benchmark,
            split="full" if full else split,
            limit=limit,
            seed=seed,
            budget=Budget(ticks, seconds),
            jobs=jobs,
            settings=options.parse_settings(settings),
            watch=lambda done, total: show(done / total, f"{done} of {total}"),
        )
    if out:
        result.save(out)
    if as_json:
        facts = {"instances": result.instances, "objective": result.mean_objective}
        print_json(result.model_dump(mode="json", exclude={"episodes"}) | facts)
    else:
        score, mean = (
            format_score(result.metric, result.score),
            format_number(result.mean_objective),
        )
        print_table(
            ["benchmark", "agent", "instances>", "score>", "mean objective>", "seconds>"],
            [[benchmark, result.label, result.instances, score, mean, f"{result.seconds:.2f}"]],
        )
