"""``l2o solve``."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option
lazy import numpy as np

from l2o_cli import options
from l2o_cli.output import check_outputs, print_json, printable, working
lazy import l2o_leaderboards
lazy from l2o_envs.core.agents import Budget, Interrupted
lazy from l2o_envs.core.errors import InputError, blame
lazy from l2o_envs.core.files import write_atomically
lazy from l2o_envs.core.jit import now
lazy from l2o_envs.core.pictures import check_picture_name, save_picture
lazy from l2o_envs.problems import problem_for
lazy from l2o_leaderboards.agents import is_users_solver

if TYPE_CHECKING:
    from l2o_envs.core.agents import Answer
    from l2o_envs.core.arrays import Array
    from l2o_envs.core.problem import Problem
    from l2o_envs.scenarios.tuning.users.portfolio import Printed

_FILE_HELP = (
    "An instance: TSPLIB, CVRPLIB, Solomon's, CSV, .npy, CNF, MPS, LP, a graph (DIMACS, Gset or "
    "an edge list), a knapsack, or bays for cranes."
)
_AGENT_HELP = f"{options.AGENT_HELP} Or the portfolio.json of 'l2o tune', or its folder."


def solve(
    file: Annotated[Path, Argument(help=_FILE_HELP)],
    agent: Annotated[str, Option(help=_AGENT_HELP)] = "auto",
    settings: options.Settings = None,
    problem: options.Problem = None,
    format: Annotated[str | None, Option(help="The format, if the file does not tell.")] = None,
    seconds: options.Seconds = None,
    ticks: options.Ticks = None,
    target: Annotated[float | None, Option(help="Stop at this objective.")] = None,
    out: Annotated[Path | None, Option(help="Write the solution to this file.")] = None,
    plot: Annotated[Path | None, Option(help="Draw the solution into this file.")] = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Solve one instance. Ctrl-C gives the best solution so far."""
    budget = Budget(ticks, seconds, target)
    if plot:
        check_picture_name(plot)
    check_outputs([out, plot], [file])
    rules = None if is_users_solver(agent) else problem_for(file, format, problem)
    problem = rules.name if rules else None
    with working():
        solver = l2o_leaderboards.load_agent(agent, problem, **options.parse_settings(settings))
    if rules is None:
        if plot:
            raise InputError("what your own solver prints cannot be drawn; leave --plot out")
        _show_printed(file, agent, *_run(file, problem, file, solver, seed, budget), out, as_json)
        return

    instance = rules.read(file, format)
    answer, elapsed = _run(file, problem, instance, solver, seed, budget)
    name = instance.name or file.name
    solution = None if answer.solution is None else np.asarray(answer.solution)
    with blame(file):
        objective = None if solution is None else rules.objective(instance, solution)
    headline = printable(f"{name}: {_finding(rules, answer, objective)}")
    if as_json:
        found: dict[str, Any] = {
            "objective": objective,
            "solution": None if solution is None else solution.tolist(),
        }
        if rules.labels:
            values, labels = found["solution"], rules.labels(instance)
            found["variables"] = values and dict(zip(labels, values, strict=True))
        if solution is not None and (parts := rules.names(instance, solution)) is not None:
            found["names"] = parts
        names = {"instance": name, "summary": instance.summary, "agent": agent}
        print_json(names | _figures(answer, elapsed) | found)
    else:
        remarks = _remarks(rules, instance, answer, objective, target)
        print(f"{headline}{_credit(remarks, answer, agent, elapsed)}; {instance.summary}")
        if out is None and solution is not None:
            _show_solution(rules, instance, solution)
    if solution is None:
        _say_unwritten(out, plot)
        return
    if out:
        rules.write_solution(out, instance, solution)
    if plot:
        save_picture(plot, lambda axes: rules.draw(axes, instance, solution), headline)


def _run(
    file: Path, problem: str | None, instance: Any, solver: Any, seed: int, budget: Budget
) -> tuple[Any, float]:
    """The answer, also after Ctrl-C, and its seconds."""
    with working(), blame(file):
        start = now()
        try:
            return l2o_leaderboards.solve(instance, solver, seed, budget, problem), now() - start
        except Interrupted as interrupt:
            return interrupt.answer, now() - start


def _show_solution(problem: Problem[Any], instance: Any, solution: Array) -> None:
    """Entries that have names get a line each, unless they are 0."""
    entries, separator = solution.tolist(), " "
    if problem.solution_lines:
        entries, separator = problem.solution_lines(instance, solution), "\n"
    elif (parts := problem.names(instance, solution)) is not None:
        entries, separator = list(map(printable, parts)) or ["None is chosen."], ", "
    elif problem.labels:
        named = zip(problem.labels(instance), entries, strict=True)
        entries = [printable(f"{name} = {value:.10g}") for name, value in named if value]
        entries, separator = entries or ["All variables are 0."], "\n"
    print(*entries if len(entries) <= 200 else ["Use --out to save the solution."], sep=separator)


def _show_printed(
    file: Path, agent: str, answer: Printed, elapsed: float, out: Path | None, as_json: bool
) -> None:
    """The result of a user's own solver, whose solution is what it has printed."""
    if as_json:
        found = {"objective": answer.objective, "solution": None, "output": answer.output}
        print_json({"instance": file.name, "agent": agent} | _figures(answer, elapsed) | found)
    else:
        finding = "no result" if answer.objective is None else _in_full(answer.objective)
        print(printable(f"{file.name}: {finding}") + _credit([], answer, agent, elapsed))
        if out is None or answer.objective is None:
            for line in answer.output.splitlines():
                print(printable(line))
    if answer.objective is None:
        _say_unwritten(out)
    elif out:
        write_atomically(out, answer.output.encode())


def _finding(problem: Problem[Any], answer: Answer, objective: float | None) -> str:
    feasible, infeasible = problem.verdicts or (None, "infeasible")
    if answer.unbounded:
        return "unbounded"
    if objective is None:
        return infeasible if answer.infeasible else "no solution found"
    return feasible or _in_full(objective)


def _in_full(number: float) -> str:
    """Every digit of a whole number that 64 bits hold, and ten of any other."""
    return str(int(number)) if abs(number) < 2**63 and number == int(number) else f"{number:.10g}"


def _remarks(
    problem: Problem[Any],
    instance: Any,
    answer: Answer,
    objective: float | None,
    target: float | None,
) -> list[str]:
    if objective is None or problem.verdicts:
        return []
    missed = target is not None and not problem.reaches(instance, objective, target)
    bound = [] if answer.bound is None else [f"bound {_in_full(answer.bound)}"]
    proof = ["optimal"] if answer.optimal else ["not proven optimal", *bound]
    return proof + ["target not reached"] * missed


def _credit(remarks: list[str], answer: Answer, agent: str, elapsed: float) -> str:
    noted = ", ".join(remarks + ["interrupted"] * answer.interrupted)
    member = "" if answer.member is None else f"member {answer.member} of "
    return f"{noted and f' ({noted})'}, by {member}{printable(agent)} in {elapsed:.2f} s"


def _figures(answer: Answer, elapsed: float) -> dict[str, Any]:
    return {
        "optimal": bool(answer.optimal),
        "infeasible": answer.infeasible,
        "unbounded": answer.unbounded,
        "bound": answer.bound,
        "interrupted": answer.interrupted,
        "member": answer.member,
        "seconds": elapsed,
        "ticks": answer.ticks,
    }


def _say_unwritten(*paths: Path | None) -> None:
    for path in filter(None, paths):
        print(printable(f"There is no solution, so {path} was not written."), file=sys.stderr)
