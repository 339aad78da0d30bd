"""Parameter values as text, in both directions."""

import math
from collections.abc import Sequence
from contextlib import suppress

from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.tuning.space import Value


def spelled(value: Value) -> str:
    """A value as a command gets it. A float has the fewest digits that identify it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def as_number(value: object) -> int | float | None:
    """A finite number, if that is what a value is or spells."""
    for kind in int, float:
        with suppress(ValueError, OverflowError):
            if math.isfinite(number := kind(str(value))):
                return number
    return None


def number(value: object) -> int | float:
    """Like ``as_number``, where there must be one."""
    if (found := as_number(value)) is None:
        raise InputError(f"{value!r} is not a number")
    return found


def typed(texts: Sequence[str]) -> list[Value]:
    """A file's choices: numbers, if writing each of those gives its text again."""
    numbers: list[Value] = list(map(as_number, texts))
    exact = None not in numbers and list(map(spelled, numbers)) == list(texts)
    return numbers if exact and len(set(numbers)) == len(numbers) else list(texts)


def place_of(text: str, choices: Sequence[Value]) -> int | None:
    """Which choice some text means: one spelled so, or else the same number or truth value."""
    if text in (spellings := list(map(spelled, choices))):
        return spellings.index(text)
    wanted = as_number(text)
    for place, choice in enumerate(choices):
        if text.lower() == spellings[place].lower() in ("true", "false"):
            return place
        if wanted is not None and as_number(choice) == wanted:
            return place
    return None


def choose_value(name: str, text: str, choices: Sequence[Value]) -> Value:
    """The choice that some text must mean."""
    if (place := place_of(text, choices)) is None:
        raise InputError(f"{text!r} is not among the values of {name}: {list(choices)}")
    return choices[place]
