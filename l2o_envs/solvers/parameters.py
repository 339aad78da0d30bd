"""Declaring a solver's parameters once, for validation and for tuning alike."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, cast, get_args

from pydantic import Field
lazy import ConfigSpace as cs

from l2o_envs.core.errors import InputError
from l2o_envs.core.settings import Settings

if TYPE_CHECKING:
    from ConfigSpace import ConfigurationSpace

Conditions = Mapping[str, Sequence[object]]


def numeric[T](
    default: T, low: T, high: T, meaning: str, *, log: bool = False, when: Conditions | None = None
) -> T:
    """An ``int`` or ``float`` field, active only ``when`` other fields have certain values."""
    tuning: dict[str, Any] = {"bounds": (low, high), "log": log, "when": when or {}}
    limits: dict[str, Any] = {"ge": low, "le": high}
    return cast(T, Field(default, description=meaning, json_schema_extra=tuning, **limits))


def categorical[T](default: T, meaning: str, *, when: Conditions | None = None) -> T:
    """A ``Literal`` or ``bool`` field, active only ``when`` other fields have certain values."""
    tuning: dict[str, Any] = {"when": when or {}}
    return Field(default, description=meaning, json_schema_extra=tuning)


def preset[SettingsT: Settings](**defaults: object) -> Callable[[type[SettingsT]], type[SettingsT]]:
    """Give a subclass other defaults, and keep its fields' ranges, conditions and meanings."""

    def decorate(solver: type[SettingsT]) -> type[SettingsT]:
        fields = solver.model_fields
        for name, default in defaults.items():
            fields[name] = copy(fields[name])
            fields[name].default = default
        return solver

    return decorate


def idle_changes(solver: object) -> dict[str, str]:
    """The fields that are not at their defaults and are inactive, each with the reason."""
    fields = type(solver).model_fields if isinstance(solver, Settings) else {}

    def unmet(name: str) -> str:
        tuning = cast(Any, fields[name].json_schema_extra) or {}
        for other, values in tuning.get("when", {}).items():
            if reason := unmet(other):
                return reason
            if (actual := getattr(solver, other)) not in values:
                return f"it needs {other}={' or '.join(map(str, values))}, not {actual}"
        return ""

    return {
        name: reason
        for name, field in fields.items()
        if (reason := unmet(name)) and getattr(solver, name) != field.default
    }


def check_active[SolverT](solver: SolverT) -> SolverT:
    """Refuse a solver with a setting that its others make inactive."""
    for name, reason in idle_changes(solver).items():
        raise InputError(f"{name} would have no effect: {reason}")
    return solver


def configuration_space(solver: type[Settings]) -> ConfigurationSpace:
    """The space of a solver's ``numeric`` and ``categorical`` fields.

    ``solver(**configuration)`` turns a point of it back into a solver.
    """
    space = cs.ConfigurationSpace(solver.__name__)
    conditions = {}
    for name, field in solver.model_fields.items():
        if not isinstance(tuning := cast(Any, field.json_schema_extra), dict):
            continue
        if "bounds" in tuning:
            number = cs.Integer if field.annotation is int else cs.Float
            space.add(number(name, tuning["bounds"], default=field.default, log=tuning["log"]))
        else:
            choices = get_args(field.annotation) or (False, True)
            space.add(cs.Categorical(name, choices, default=field.default))
        conditions[name] = tuning["when"]
    for name, when in conditions.items():
        parts = [cs.InCondition(space[name], space[key], values) for key, values in when.items()]
        if parts:
            space.add(cs.AndConjunction(*parts) if len(parts) > 1 else parts[0])
    return space
