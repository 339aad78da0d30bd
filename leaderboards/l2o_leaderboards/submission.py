"""The stored result of an agent on a benchmark."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any, Self

from pydantic import Field, JsonValue, StrictFloat, StrictInt, model_validator

from l2o_envs.core.agents import DEFAULT_BUDGET, Budget
from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import check_writable, read_bytes, write_atomically
from l2o_envs.core.problem import PathLike
from l2o_envs.core.provenance import versions
from l2o_envs.core.settings import Settings, StoredFormat, plain_errors
from l2o_leaderboards.agents import is_ours
from l2o_leaderboards.benchmark import Benchmark, Case, digest_of
from l2o_leaderboards.entrants import MAX_TEXT, Track
from l2o_leaderboards.scale import Metric

MAX_BYTES = 64 * 2**20
#: Beyond some megabytes, an honest submission does not unpack to so many times its size.
_FREE_BYTES, _MAX_RATIO = 4 * 2**20, 50
#: The settings and the versions, as JSON, and the number of keys of any other object.
_MAX_SETTINGS, _MAX_KEYS = 10_000, 100
Text = Annotated[str, Field(max_length=MAX_TEXT)]
#: A report on each of millions of wrong entries would take minutes.
_FAIL_FAST = Field(fail_fast=True)
Solution = (
    Annotated[list[StrictInt], _FAIL_FAST]
    | Annotated[list[StrictFloat], _FAIL_FAST]
    | Annotated[list[dict[str, JsonValue]], _FAIL_FAST]
)


class Episode(Settings):
    """An instance's name, the agent's solution of it, and that solution's objective."""

    instance: str
    objective: float
    solution: Solution = Field(repr=False)


class Submission(StoredFormat):
    """Solutions, the score that they are claimed to have, and how they came about.

    Attributes
    ----------
    limit
        If only the first so many instances were played, their number. Boards omit such a run.
    score, metric
        In percent the mean ``gap`` to the references, the ``open gap``, or the ``ratio`` to a
        baseline, or the share of ``failures``; the ``factor`` by which a baseline is exceeded; or
        else the mean ``objective``.
    seconds, cpu_seconds
        The agent's time over all instances and processes, with fitting and without compiling.
        Solutions from elsewhere may lack them.
    track, training, effort
        The track entered, what training the agent took, and the budget that its settings give it.
    """

    benchmark: str
    benchmark_version: int
    split: str
    limit: int | None = Field(ge=1)
    instances_sha256: str = Field(repr=False)
    agent: Text
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    seed: int = Field(0, ge=0, le=2**32)
    budget: Budget = DEFAULT_BUDGET
    track: Track | None = None
    training: Text = ""
    effort: Text = ""
    metric: Metric
    score: float
    seconds: float | None = Field(None, ge=0)
    cpu_seconds: float | None = Field(None, ge=0)
    hardware: Text
    versions: dict[str, str] = Field(repr=False)
    episodes: list[Episode] = Field(repr=False, fail_fast=True)

    @model_validator(mode="before")
    @classmethod
    def _check_sizes(cls, fields: Any) -> Any:
        if isinstance(fields, dict):
            episodes = fields.get("episodes")
            objects = [fields, fields.get("budget"), *(episodes if type(episodes) is list else ())]
            if any(isinstance(each, dict) and len(each) > _MAX_KEYS for each in objects):
                raise ValueError("it has many keys that no submission has")
            if len(repr([fields.get("settings"), fields.get("versions")])) > _MAX_SETTINGS:
                raise ValueError(f"settings and versions may take {_MAX_SETTINGS:,} characters")
        return fields

    @classmethod
    def of(
        cls,
        benchmark: Benchmark,
        cases: Sequence[Case],
        episodes: list[Episode],
        limit: int | None,
        **fields: Any,
    ) -> Self:
        """Score an episode for each case."""
        metric, score = benchmark.score(cases, [episode.objective for episode in episodes])
        with plain_errors():
            return cls(
                benchmark=benchmark.name,
                benchmark_version=benchmark.version,
                limit=limit if limit == len(cases) else None,
                instances_sha256=digest_of(cases),
                metric=metric,
                score=score,
                versions=versions(),
                episodes=episodes,
                **fields,
            )

    @property
    def instances(self) -> int:
        """How many instances were played."""
        return len(self.episodes)

    @property
    def mean_objective(self) -> float:
        """The mean objective, in the instances' own units."""
        return fmean(episode.objective for episode in self.episodes)

    @property
    def label(self) -> str:
        """The agent with its settings and budget, as a board shows it."""
        limits = {
            name: f"{limit:g}" for name, limit in vars(self.budget).items() if limit is not None
        }
        details = ", ".join(f"{key}={value}" for key, value in (self.settings | limits).items())
        return f"{self.agent} ({details})" if details else self.agent

    def save(self, path: PathLike) -> None:
        """Write JSON, compressed if the name ends in ``.gz``."""
        write_atomically(Path(path), self.model_dump_json().encode())

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a submission. Nothing in it is believed until ``verify`` has checked it."""
        with blame(path):
            packed = Path(path).stat().st_size if Path(path).is_file() else MAX_BYTES
            limit = min(max(_MAX_RATIO * packed, _FREE_BYTES), MAX_BYTES)
            return cls.from_json(read_bytes(Path(path), limit))


def check_destination(path: Path, count: int) -> None:
    """Fail before the work if its submission could not be saved there, or would destroy more."""
    if not path.name.lower().endswith((".json", ".json.gz")):
        raise InputError(f"{path}: a submission's name must end in .json or .json.gz")
    check_writable(path)
    if path.is_file() and path.stat().st_size:
        try:
            held = Submission.load(path).instances
        except InputError:
            raise InputError(f"{path}: it is no submission, so it is not replaced") from None
        if held > count:
            raise InputError(f"{path}: it has {held:,} episodes, so {count:,} do not replace it")


def passes_for_ours(name: str) -> bool:
    """Whether a name reads like that of one of our agents, with or without settings."""
    return is_ours(re.split(r"\s*[(\[]", name.strip().lower())[0])


def checked_name(name: str | None, own: str = "") -> str:
    """The name chosen for an agent, or else its own. It may not pass for another of ours."""
    name = (own if name is None else name).strip()
    if not 0 < len(name) <= MAX_TEXT:
        raise InputError(f"an agent's name must have 1 to {MAX_TEXT:,} characters")
    if name != own and passes_for_ours(name):
        raise InputError(f"{name!r} is the name of one of our agents; choose another name")
    return name
