"""Parameters as a table by name, in a target's TOML file or in Python."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
from pydantic import StrictBool

from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.settings import Settings, plain_errors
from l2o_envs.scenarios.tuning.parameter_files.draft import Draft
from l2o_envs.scenarios.tuning.space import Value


class _Entry(Settings):
    """One parameter: a ``range``, a list of ``values``, or a ``flag`` that is there or not."""

    range: tuple[Any, ...] | None = None
    values: tuple[Any, ...] | None = None
    flag: str | None = None
    default: Any = None
    log: StrictBool = False
    ordered: StrictBool = False
    when: str | None = None
    switch: str | None = None


def read_inline(table: Mapping[str, Any]) -> Draft:
    """Each entry is a table, a list of values, or in Python a tuple of bounds."""
    draft = Draft("parameters")
    for name, given in table.items():
        with blame(place := f"parameters.{name}"), plain_errors():
            entry = _Entry.model_validate(_spelled_out(given))
            _declare(draft, name, entry)
            if entry.default is not None:
                draft.set_default(name, entry.default)
            if entry.when is not None:
                draft.add_condition(name, place, entry.when)
    return draft


def _spelled_out(given: Any) -> Mapping[str, Any]:
    if isinstance(given, Mapping):
        return given
    if not isinstance(given, list | tuple):
        raise InputError("expected a list of values, or a table with range, values or flag")
    if len(given) != 2 or any(isinstance(value, bool | str | None) for value in given):
        return {"values": given}
    if isinstance(given, list):
        raise InputError(f"write {{range = {given}}} or {{values = {given}}}")
    return {"range": given}


def _declare(draft: Draft, name: str, entry: _Entry) -> None:
    if [entry.range, entry.values, entry.flag].count(None) != 2:
        raise InputError("give one of range, values and flag")
    if entry.log and entry.range is None:
        raise InputError("log needs a range")
    meta = entry.model_dump(include={"switch", "flag"}, exclude_none=True)
    if entry.range is not None:
        whole = all(isinstance(bound, Integral) for bound in entry.range)
        draft.add_range(name, entry.range, whole, entry.log, **meta)
        return
    listed = (False, True) if entry.values is None else entry.values
    values = [value.item() if isinstance(value, np.generic) else value for value in listed]
    if not all(isinstance(value, Value) for value in values):
        raise InputError("the values must be numbers, words or truth values")
    draft.add_choices(name, values, entry.ordered, **meta)
