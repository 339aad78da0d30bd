"""From the user's numbers, which may have fractions, to whole ones, without passing a float."""

import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal, localcontext
from math import ceil, floor
from numbers import Integral, Real
from typing import Any

import numpy as np

from l2o_envs.core.errors import InputError, blame
from l2o_envs.problems.knapsack.instance import MAX_DECIMALS, MAX_TOTAL, KnapsackInstance

type Amount = int | Decimal

#: No exponent or run of digits is so long that arithmetic on it would take time.
_NUMBER = re.compile(r"[-+]?(\d{1,40}(\.\d{0,40})?|\.\d{1,40})(e[-+]?\d{1,3})?", re.IGNORECASE)
#: Rounding may change a number by at most the largest of its kind over this.
_PRECISION = 10**9
_KEYS = {"profits": "profits", "values": "profits", "weights": "weights", "capacity": "capacity"}


def amount(text: str) -> Amount:
    """Read a number that is not negative."""
    if text.isdecimal() and len(text) <= 40:
        return int(text)
    if not _NUMBER.fullmatch(text):
        raise InputError(f"{text[:40]!r} is not a number" if text else "a number is missing")
    if (value := Decimal(text)) < 0:
        raise InputError(f"{text} is negative, which no profit, weight or capacity may be")
    return value


def exact_instance(
    profits: Sequence[Amount],
    weights: Sequence[Amount],
    capacity: Amount,
    name: str = "",
    labels: Sequence[str] = (),
) -> KnapsackInstance:
    """Shift the decimal point until all numbers are whole.

    Digits that 64 bits cannot hold, such as the last of a float's 17, are rounded: weights up and
    the capacity down, so that every packing fits the numbers as they were given.
    """
    with localcontext(prec=100):
        largest = max(sum(profits), sum(weights), capacity)
        if largest > MAX_TOTAL:
            raise InputError("the profits, the weights and the capacity may each total 2**61")
        decimals = min(MAX_DECIMALS, max(map(_decimals, [*profits, *weights, capacity])))
        while decimals and largest * 10**decimals + len(weights) > MAX_TOTAL:
            decimals -= 1
        unit = 10**decimals
        whole = _whole(profits, unit, round), _whole(weights, unit, ceil)
        return KnapsackInstance(*whole, floor(capacity * unit), name, decimals, labels)


def from_object(given: Any) -> KnapsackInstance:
    """Take ``(profits, weights, capacity)``, or a mapping with those keys and perhaps a name."""
    name = ""
    if isinstance(given, Mapping):
        named = {_KEYS.get(key, key): value for key, value in given.items()}
        name = named.pop("name", "")
        if named.keys() == set(_KEYS.values()):
            given = named["profits"], named["weights"], named["capacity"]
    if not isinstance(given, tuple | list) or len(given) != 3:
        raise InputError("a knapsack is (profits, weights, capacity), or a mapping with those keys")
    profits, weights = _amounts(given[0], "profits"), _amounts(given[1], "weights")
    return exact_instance(profits, weights, _amounts([given[2]], "capacity")[0], name)


def _amounts(given: Any, what: str) -> list[Amount]:
    if isinstance(given, str | Mapping) or not np.iterable(given):
        raise InputError(f"the {what} must be a list of numbers")
    with blame(f"the {what}"):
        return list(map(_plain, given))


def _plain(value: object) -> Amount:
    """A float counts as the shortest decimal fraction that rounds to it, so 0.1 is a tenth."""
    if not isinstance(value, Real | Decimal):
        raise InputError(f"expected a number, not a {type(value).__name__}")
    return amount(str(int(value) if isinstance(value, Integral) else value))


def _decimals(value: Amount) -> int:
    return 0 if isinstance(value, int) else max(0, -int(value.normalize().as_tuple().exponent))


def _whole(amounts: Sequence[Amount], unit: int, rounding: Callable[[Any], int]) -> list[int]:
    shifted: list[Amount] = [value * unit for value in amounts]
    whole = list(map(rounding, shifted))
    largest = max(whole, default=0)
    for value, exact, rounded in zip(amounts, shifted, whole, strict=True):
        if max(rounded - exact, exact - rounded) * _PRECISION > largest:
            raise InputError(f"64 bits cannot hold {value} beside the other numbers; change units")
    return whole
