"""Errors whose message is meant for the user."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from numbers import Integral


class InputError(ValueError):
    """A file, array or argument that cannot be used."""

    exit_code = 2
    #: Whether the message quotes a program's output, and so keeps its line breaks.
    several_lines = False


class InvalidSolutionError(InputError):
    """A solution that breaks the rules of its problem."""


class AgentNotResetError(InputError):
    """An agent that is asked to act outside an episode."""

    def __init__(
        self, message: str = "the agent has no episode; call its reset(info) first"
    ) -> None:
        super().__init__(message)


class MissingExtraError(ImportError):
    """An optional dependency that is not installed."""


@contextmanager
def blame(source: object) -> Iterator[None]:
    """Put the name of a file or instance in front of any input error raised inside."""
    try:
        yield
    except InputError as error:
        separator = ", " if str(error).startswith("line ") else ": "
        raise type(error)(f"{source}{separator}{error}") from None


def choose[T](kind: str, name: str, options: Mapping[str, T]) -> T:
    """Look a name up, or say which names there are."""
    if name not in options:
        raise InputError(f"unknown {kind} {name!r}; choose from {', '.join(options)}")
    return options[name]


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """Return an integer argument after checking its range."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}")
    return int(value)


def check_positive(name: str, value: float | None) -> None:
    """Refuse an argument that is given, unless it is a finite number above 0."""
    if value is not None and not 0 < value < math.inf:
        raise InputError(f"{name} must be a positive number, not {value}")


def require(module: str, *, extra: str) -> None:
    """Say which extra to install if a module is missing."""
    if find_spec(module) is None:
        raise MissingExtraError(
            f"this needs {module}: run pip install '.[{extra}]' in a clone of l2o-envs"
        )
