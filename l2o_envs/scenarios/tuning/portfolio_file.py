"""The file that tuning leaves: a target's name and its configurations. It cannot hold code."""

import math
import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from l2o_envs.core.errors import InputError, blame, choose
from l2o_envs.core.files import read_bytes, write_atomically
from l2o_envs.core.problem import PathLike
from l2o_envs.core.settings import Settings, StoredFormat
from l2o_envs.scenarios.tuning.catalog import TARGETS, is_description
from l2o_envs.scenarios.tuning.space import Value

#: The file's name in a tuning run's folder, and that of its selector's folder beside it.
PORTFOLIO, SELECTOR = "portfolio.json", "selector"
_MAX_BYTES = 16 * 2**20


def _plain(value: Any) -> Any:
    if isinstance(value, list | dict) or (isinstance(value, float) and not math.isfinite(value)):
        raise ValueError("expected a finite number, a word in quotes, true or false")
    return value


#: A configuration in a JSON file.
StoredValues = dict[str, Annotated[Value, BeforeValidator(_plain)]]


class StoredSelector(Settings):
    """Whose features a portfolio's selector reads, and the checksum of its weights."""

    features: Literal["problem", "target"]
    sha256: str


class PortfolioFile(StoredFormat):
    """The content of ``portfolio.json``.

    Attributes
    ----------
    target
        A built-in target's name, or a TOML file, whose path is stored relative to this one. It is
        ``None`` for a target that was made in Python.
    """

    target: str | None
    configurations: list[StoredValues] = Field(min_length=1, max_length=64)
    selector: StoredSelector | None = None


def portfolio_path(source: object) -> Path | None:
    """The portfolio file that a path stands for: a ``.json`` file, or a folder with one."""
    if not isinstance(source, str | os.PathLike):
        return None
    if Path(source, PORTFOLIO).is_file():
        return Path(source, PORTFOLIO)
    return Path(source) if Path(source).suffix.lower() == ".json" else None


def read_portfolio(source: PathLike) -> PortfolioFile:
    """Read a portfolio whose target can be found again, with the whole path of a TOML file."""
    path = portfolio_path(source) or Path(source)
    with blame(path):
        stored = PortfolioFile.from_json(read_bytes(path, _MAX_BYTES))
        if stored.target is None:
            raise InputError(
                "its target was made in Python; call your function with its configurations, or "
                "name a TOML file as its target"
            )
        if not is_description(stored.target):
            choose("target or .toml file", stored.target, TARGETS)
            return stored
        place = os.path.normpath(path.resolve().parent / stored.target)
        return stored.model_copy(update={"target": place})


def write_portfolio(path: Path, portfolio: PortfolioFile) -> None:
    """Undo ``read_portfolio``."""
    if portfolio.target and is_description(portfolio.target):
        place = Path(os.path.relpath(portfolio.target, path.resolve().parent))
        portfolio = portfolio.model_copy(update={"target": place.as_posix()})
    write_atomically(path, f"{portfolio.model_dump_json(indent=2)}\n".encode())
