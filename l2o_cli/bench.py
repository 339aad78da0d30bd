"""``l2o bench``."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from l2o_cli import options
from l2o_cli.output import print_json, print_table, printable, progress, working
lazy import l2o_leaderboards
lazy from l2o_envs.core.agents import Budget
lazy from l2o_envs.core.errors import InputError
lazy from l2o_envs.core.spelling import format_number
lazy from l2o_leaderboards.boards.columns import format_score
lazy from l2o_leaderboards.catalog import find_benchmark

if TYPE_CHECKING:
    from l2o_leaderboards import Submission


def bench(
    benchmark: Annotated[str, Argument(help="A name from 'l2o list benchmarks', or a folder.")],
    agent: Annotated[str | None, Option(help=options.AGENT_HELP)] = None,
    solutions: Annotated[
        Path | None, Option(help="Score solutions from elsewhere: a folder, .json or .npy.")
    ] = None,
    export: Annotated[
        Path | None, Option(help="Only write the instances to this folder, for another solver.")
    ] = None,
    settings: options.Settings = None,
    problem: options.Problem = None,
    limit: Annotated[int | None, Option(min=1, help="Play only the first instances.")] = None,
    split: Annotated[str, Option(help="test, or validation for tuning.")] = "test",
    full: Annotated[bool, Option("--full", help="Play the whole set that papers use.")] = False,
    seconds: options.Seconds = None,
    ticks: options.Ticks = None,
    out: Annotated[
        Path | None, Option(help="Write the submission, as .json or .json.gz. Run again to resume.")
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Keep the finished episodes although the agent has changed.")
    ] = False,
    name: Annotated[str | None, Option(help="What boards call the agent.")] = None,
    track: Annotated[
        str | None, Option(help="one-rollout, learned-with-search or unrestricted.")
    ] = None,
    training: Annotated[str | None, Option(help="What training it took, in words.")] = None,
    hardware: Annotated[str | None, Option(help="What --solutions were computed on.")] = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    cluster: options.Cluster = None,
    as_json: options.Json = False,
) -> None:
    """Score an agent, or solutions from elsewhere, on a benchmark or a folder of instances."""
    if sum(given is not None for given in (agent, solutions, export)) != 1:
        raise InputError("give one of --agent, --solutions and --export")
    if full and split != "test":
        raise InputError(f"--full plays test instances, so it cannot go with --split {split}")
    if agent is None and (settings or ticks or resume or cluster):
        raise InputError("--set, --ticks, --resume and --cluster go with --agent")
    if hardware and solutions is None:
        raise InputError("--hardware goes with --solutions; that of an agent is recorded")
    scope: dict[str, Any] = {"split": "full" if full else split, "limit": limit}
    chosen = find_benchmark(benchmark, problem)
    if export is not None:
        if out is not None:
            raise InputError("--export writes instances and no submission, so it takes no --out")
        with working():
            files = l2o_leaderboards.export_instances(chosen, export, **scope)
        if as_json:
            print_json({"instances": len(files), "files": list(map(str, files))})
        else:
            print(printable(f"{export}: {len(files):,} instances, from {files[0].name} on"))
        return
    scope |= {"name": name, "track": track, "training": training, "out": out}
    budget = Budget(ticks, seconds)
    with progress(benchmark) as show:
        if solutions is not None:
            result = l2o_leaderboards.collect_solutions(
                solutions, chosen, seconds=seconds, hardware=hardware or "", **scope
            )
        else:
            try:
                result = l2o_leaderboards.evaluate(
                    agent,
                    chosen,
                    seed=seed,
                    budget=budget,
                    jobs=jobs,
                    cluster=cluster,
                    settings=options.parse_settings(settings),
                    resume=resume,
                    watch=lambda done, total: show(done / total, f"{done} of {total}"),
                    say=lambda remark: print(printable(remark), file=sys.stderr),
                    **scope,
                )
            except l2o_leaderboards.AgentError as error:
                raise InputError(f"{error}{_what_is_kept(len(error.episodes), out)}") from None
    _report(result, as_json)


def _what_is_kept(count: int, out: Path | None) -> str:
    if not count:
        return ""
    if out is None:
        return f" ({count:,} episodes were finished; a run with --out keeps them)"
    return f" ({count:,} episodes are kept in {out}.partial; mend the agent and add --resume)"


def _report(result: Submission, as_json: bool) -> None:
    if as_json:
        facts = {"instances": result.instances, "objective": result.mean_objective}
        print_json(result.model_dump(mode="json", exclude={"episodes"}) | facts)
        return
    score, mean = format_score(result.metric, result.score), format_number(result.mean_objective)
    seconds = "-" if result.seconds is None else f"{result.seconds:.2f}"
    print_table(
        ["benchmark", "agent", "instances>", "score>", "mean objective>", "seconds>"],
        [[result.benchmark, result.label, result.instances, score, mean, seconds]],
    )
