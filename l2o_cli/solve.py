"""``l2o solve``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from l2o_cli import options
from l2o_cli.output import check_outputs, print_json, printable, working


def solve(
    file: Annotated[Path, Argument(help="An instance: TSPLIB, CSV or .npy.")],
    agent: Annotated[str, Option(help=options.AGENT_HELP)] = "auto",
    settings: options.Settings = None,
    problem: Annotated[str | None, Option(help="The problem, if the file does not tell.")] = None,
    format: Annotated[str | None, Option(help="The format, if the name does not tell.")] = None,
    seconds: options.Seconds = None,
    ticks: options.Ticks = None,
    target: Annotated[float | None, Option(help="Stop at this objective.")] = None,
    out: Annotated[Path | None, Option(help="Write the solution to this file.")] = None,
    plot: Annotated[Path | None, Option(help="Draw the solution into this file.")] = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Solve one instance. Ctrl-C gives the best solution so far."""
    import numpy as np

    import l2o_leaderboards
    from l2o_envs.core.agents import Budget, Interrupted
    from l2o_envs.core.errors import blame
    from l2o_envs.core.jit import now
    from l2o_envs.core.pictures import check_picture_name, save_picture
    from l2o_envs.problems import problem_of, read
    from l2o_envs.solvers.anytime import TARGET_TOLERANCE

    budget = Budget(ticks, seconds, target)
    if plot:
        check_picture_name(plot)
    check_outputs([out, plot], [file])
    instance = read(file, format, problem)
    rules = problem_of(instance)

    with working():
        solver = l2o_leaderboards.load_agent(agent, rules.name, **options.parse_settings(settings))
        start = now()
        with blame(file):
            try:
                answer = l2o_leaderboards.solve(instance, solver, seed, budget)
            except Interrupted as interrupt:
                answer = interrupt.answer
            elapsed, objective = now() - start, rules.objective(instance, answer.solution)

    solution = np.asarray(answer.solution)
    missed = target is not None and objective > target + TARGET_TOLERANCE * abs(target)
    headline = printable(f"{instance.name}: {objective:.10g}")
    if as_json:
        print_json(
            {
                "instance": instance.name,
                "summary": instance.summary,
                "agent": agent,
                "objective": objective,
                "optimal": bool(answer.optimal),
                "interrupted": answer.interrupted,
                "seconds": elapsed,
                "ticks": answer.ticks,
                "solution": solution.tolist(),
            }
        )
    else:
        remarks = ["optimal" if answer.optimal else "not proven optimal"]
        remarks += ["target not reached"] * missed + ["interrupted"] * answer.interrupted
        print(
            f"{headline} ({', '.join(remarks)}), by {agent} in {elapsed:.2f} s; {instance.summary}"
        )
        if out is None:
            print(*solution if len(solution) <= 200 else ["Use --out to save the solution."])
    if out:
        rules.write_solution(out, instance, solution)
    if plot:
        save_picture(plot, lambda axes: rules.draw(axes, instance, solution), headline)
