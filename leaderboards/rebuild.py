"""Rebuild what the repository stores about the boards.

python leaderboards/rebuild.py references tsp100 --agent exact
python leaderboards/rebuild.py uniform harden-lk
python leaderboards/rebuild.py scenario tsp --jobs 2
python leaderboards/rebuild.py best-known vrp
python leaderboards/rebuild.py surrogates --target tsp-lk
python leaderboards/rebuild.py heuristic-lines bnb-heuristic-gisp
python leaderboards/rebuild.py branching-lines
python leaderboards/rebuild.py results --benchmark tsp100
python leaderboards/rebuild.py standings
python leaderboards/rebuild.py check leaderboards/results/tsp50/mine.json.gz
python leaderboards/rebuild.py sample --jobs 2
"""

import re
import time
import tomllib
from functools import partial
from itertools import product
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated

import typer

from l2o_baselines.configurators.irace import IteratedRace
from l2o_baselines.configurators.smac import Smac
from l2o_cli.app import run
from l2o_cli.output import printable
from l2o_envs import Budget, InputError
from l2o_envs.core.parallel import Workers
from l2o_envs.core.playing import play_episode
from l2o_envs.envs.configuration import Configuration
from l2o_envs.scenarios.catalog import recording_of
from l2o_envs.scenarios.tuning.catalog import load_target
from l2o_envs.scenarios.tuning.space import Values
from l2o_envs.scenarios.tuning.target import Target
from l2o_envs.scenarios.tuning.targets.surrogate import STORED, fit_surrogate, save_surrogate
from l2o_envs.scenarios.tuning.targets.surrogate_recording import held_out_accuracy, record_runs
from l2o_leaderboards import VerificationError, evaluate, load_agent, load_boards
from l2o_leaderboards.boards.changes import changes_since
from l2o_leaderboards.boards.markdown import with_standings
from l2o_leaderboards.boards.publishing import Results
from l2o_leaderboards.boards.ranking import Board
from l2o_leaderboards.catalog import BENCHMARKS
from l2o_leaderboards.hardening.benchmarks import CONTESTS
from l2o_leaderboards.mip.branching import store_branching_lines
from l2o_leaderboards.mip.heuristics import store_heuristic_lines
from l2o_leaderboards.public_data import MissingDataError
from l2o_leaderboards.references import FOLDER, Reference, read_references, write_references
from l2o_leaderboards.splits import PinnedSet

HERE = Path(__file__).parent

app = typer.Typer(
    help=__doc__, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)


@app.command()
def references(
    benchmark: str,
    split: str = "test",
    agent: str = "exact",
    seconds: float | None = None,
    ticks: float | None = None,
    seed: int = 0,
) -> None:
    """Solve a split's instances whose optimum is not proven, and keep what is better."""
    pinned = BENCHMARKS[benchmark].splits[split]
    assert isinstance(pinned, PinnedSet)
    problem = BENCHMARKS[benchmark].problem
    solver = load_agent(agent, BENCHMARKS[benchmark].problem_name)
    rows = read_references(pinned.name) if (FOLDER / f"{pinned.name}.csv").exists() else []
    try:
        for index, instance in enumerate(pinned.instances(pinned.count)):
            if index < len(rows) and rows[index].proven:
                continue
            (answer,) = solver.solve([instance], seed, Budget(ticks, seconds))
            name = instance.name or f"#{index}"
            objective = problem.objective(instance, answer.solution)
            row = Reference.of(name, instance, objective, answer.optimal)
            if index == len(rows):
                rows.append(row)
            elif answer.optimal or not problem.reaches(instance, rows[index].objective, objective):
                rows[index] = row
    finally:
        write_references(pinned.name, rows)


@app.command()
def uniform(benchmark: str, count: int = 400) -> None:
    """Measure the uniform instances whose mean hardness is a hardening benchmark's baseline."""
    write_references(benchmark, CONTESTS[benchmark].measure_uniform(count))


@app.command()
def scenario(name: str, folder: Path = Path("runs"), jobs: int = 1) -> None:
    """Record a selection scenario, going on from its journal in the folder if there is one."""
    recording_of(name).record(folder / f"{name}-scenario.jsonl", jobs)


@app.command()
def best_known(problem: str) -> None:
    """Solve the own instances of the tuning targets for tsp or vrp again."""
    resolve_name(f"l2o_envs.scenarios.tuning.targets.{problem}:store_best_known")()


@app.command()
def surrogates(
    target: str = ".*",
    folder: Path = Path("runs/surrogates"),
    ticks: float = 3.4e11,
) -> None:
    """Record the targets that match, going on from the folder's runs, and fit their surrogates."""
    for name, path in STORED.items():
        if re.fullmatch(target, name):
            real = load_target(name)
            runs = record_runs(real, _tune, folder / name, ticks)
            save_surrogate(path, fit_surrogate(real, runs))
            print(f"{name}: {len(runs)} runs, {held_out_accuracy(real, runs)}", flush=True)


def _tune(target: Target, seed: int) -> Values:
    env, policy = Configuration(target), (IteratedRace, Smac)[seed % 2]()
    last = play_episode(policy, env, seed)
    return dict(last["solution"][0])


@app.command()
def heuristic_lines(name: str) -> None:
    """Run default SCIP on a heuristic benchmark, or on bnb-heuristic-gisp-validation."""
    store_heuristic_lines(name)


@app.command()
def branching_lines() -> None:
    """Run SCIP's own branching rules on bnb-branching-setcover."""
    store_branching_lines()


@app.command()
def results(
    benchmark: str = ".*", agent: str = ".*", again: bool = False, minutes: float = 30
) -> None:
    """Run the entries of entries.toml that match and have no submission, or with --again all."""
    for entry in tomllib.loads((HERE / "entries.toml").read_text())["entry"]:
        settings = entry.get("settings", {})
        details = "".join(f"_{key}-{value}" for key, value in settings.items())
        details = f"_{entry['file']}" if "file" in entry else details
        for name, board in product(entry["agents"], entry["benchmarks"]):
            path = HERE / "results" / board / f"{name.replace(':', '-')}{details}.json.gz"
            wanted = re.fullmatch(benchmark, board) and re.fullmatch(agent, name)
            if wanted and (again or not path.exists()):
                budget = Budget(entry.get("ticks", {}).get(board))
                _enter(name, settings, board, budget, path, minutes)


def _enter(
    agent: str,
    settings: dict[str, object],
    benchmark: str,
    budget: Budget,
    path: Path,
    minutes: float,
) -> None:
    deadline = time.process_time() + 60 * minutes

    def watch(done: int, total: int) -> None:
        if time.process_time() > deadline:
            raise TimeoutError(f"out of time after {done} of {total} instances")

    try:
        result = evaluate(agent, benchmark, settings=settings, budget=budget, watch=watch)
    except TimeoutError as error:
        print(f"{benchmark} {agent}: {error}", flush=True)
    else:
        result.save(path)
        print(f"{benchmark} {result.label}: {result.score:.4f} in {result.cpu_seconds:.1f} s")


@app.command()
def standings(benchmark: str = ".*", again: bool = False) -> None:
    """Publish the boards that match. New submissions are verified, or with --again all."""
    for name in _boards(benchmark):
        for report in Results(HERE).publish(name, again):
            print(printable(report), flush=True)
    readme = HERE / "README.md"
    readme.write_text(with_standings(readme.read_text(), _published()))


@app.command()
def check(
    files: Annotated[list[Path] | None, typer.Argument()] = None,
    since: str = "",
    edits: bool = False,
) -> None:
    """Verify whole submissions, with a rerun where there is code, against the published boards.

    With --since, also those whose rows are new since that git revision. To replace, join or remove
    a row that was there then takes --edits.
    """
    changes = list(changes_since(since)) if since else []
    if (
        disturbed := [f"{x.entry.agent} on {x.board}" for x in changes if x.disturbs]
    ) and not edits:
        rows = ", ".join(dict.fromkeys(disturbed))
        raise VerificationError(f"a maintainer must agree, since this changes the row of {rows}")
    new = [HERE / "results" / x.board / x.entry.source for x in changes if x.new and x.entry.source]
    for path in [*(files or ()), *new]:
        print(printable(Results(HERE).check_file(path)), flush=True)


@app.command()
def sample(benchmark: str = ".*", episodes: int = 20, seed: int = 0, jobs: int = 1) -> None:
    """Match the boards with all their submissions, and score some episodes of each again.

    Where episodes take seconds, that is the lowest. A board without its public files is left out.
    """
    boards = sorted(_boards(benchmark), key=lambda name: not BENCHMARKS[name].slow)
    for report in Workers(jobs).map(partial(_sample, episodes, seed), boards, ordered=False):
        print(report, flush=True)
    readme = (HERE / "README.md").read_text()
    if readme != with_standings(readme, _published()):
        raise VerificationError("run python leaderboards/rebuild.py standings: README.md is stale")


def _sample(episodes: int, seed: int, name: str) -> str:
    start = time.process_time()
    try:
        doubts = list(Results(HERE).check_board(name, episodes, seed))
    except MissingDataError as error:
        return f"{name}: left out: {error}"
    return "\n".join([f"{name}: sampled in {time.process_time() - start:.0f} CPU s", *doubts])


def _boards(pattern: str) -> list[str]:
    if not (names := list(filter(re.compile(pattern).fullmatch, BENCHMARKS))):
        raise InputError(f"no board matches {pattern!r}; choose from {', '.join(BENCHMARKS)}")
    return names


def _published() -> list[Board]:
    return [board for name in BENCHMARKS for board in load_boards(name)]


if __name__ == "__main__":
    run(app)
