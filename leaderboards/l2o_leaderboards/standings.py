"""The boards: one row for each verified submission."""

from collections.abc import Iterable
from pathlib import Path

from pydantic import TypeAdapter

from l2o_envs.core.errors import InputError, choose
from l2o_envs.core.files import write_atomically
from l2o_envs.core.problem import PathLike
from l2o_envs.core.settings import Settings
from l2o_leaderboards.catalog import BENCHMARKS
from l2o_leaderboards.verification import Verdict, verify

_SHIPPED = Path(__file__).with_name("standings.json")


class Row(Settings):
    """An agent's result on a benchmark.

    Equal scores share a rank. A row has none where its board ranks only reproduced rows and it
    is merely checked. The seconds are the submitter's, summed over the instances.
    """

    benchmark: str
    rank: int | None = None
    agent: str
    metric: str
    score: float
    objective: float
    instances: int
    seconds: float
    cpu_seconds: float
    hardware: str
    status: str


def standings(benchmark: str | None = None, submissions: Iterable[PathLike] = ()) -> list[Row]:
    """The rows of one board or of all, best first, with further submission files verified in."""
    if benchmark is not None:
        choose("benchmark", benchmark, BENCHMARKS)
    rows = TypeAdapter(list[Row]).validate_json(_SHIPPED.read_bytes())
    rows += [row_of(verify(path)) for path in submissions]
    return [row for row in ranked(rows) if benchmark in (None, row.benchmark)]


def row_of(verdict: Verdict) -> Row:
    """The unranked row of a verified submission, which must cover a whole test split."""
    submission = verdict.submission
    if submission.benchmark not in BENCHMARKS or submission.split != "test":
        raise InputError(f"{submission.label}: only a benchmark's test split has a board")
    if submission.instances < len(BENCHMARKS[submission.benchmark].cases()):
        raise InputError(f"{submission.label}: it has only the first {submission.limit} instances")
    return Row(
        benchmark=submission.benchmark,
        agent=submission.label,
        metric=submission.metric,
        score=round(verdict.score, 6),
        objective=round(submission.mean_objective, 6),
        instances=submission.instances,
        seconds=round(submission.seconds, 3),
        cpu_seconds=round(submission.cpu_seconds, 3),
        hardware=submission.hardware,
        status=verdict.status,
    )


def ranked(rows: Iterable[Row]) -> list[Row]:
    """Sort rows by board and score, and number them."""
    by_score, result = sorted(rows, key=lambda row: (row.score, row.cpu_seconds)), []
    for name, benchmark in BENCHMARKS.items():
        board = [row for row in by_score if row.benchmark == name]
        counted = [row for row in board if row.status == "reproduced" or not benchmark.environment]
        scores = [row.score for row in counted]
        result += [row.model_copy(update={"rank": scores.index(row.score) + 1}) for row in counted]
        result += [row.model_copy(update={"rank": None}) for row in board if row not in counted]
    return result


def write_standings(rows: Iterable[Row]) -> None:
    """Replace the standings that come with the package."""
    lines = ",\n".join(row.model_dump_json() for row in ranked(rows))
    write_atomically(_SHIPPED, f"[\n{lines}\n]\n".encode())
