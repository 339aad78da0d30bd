"""An ASlib scenario's ``description.txt``, in YAML or in the older form of comma lists."""

import re
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, NamedTuple

from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import read_lines
from l2o_envs.scenarios.files.assembly import Objective
from l2o_envs.scenarios.files.yaml_text import BaseLoader, load_yaml
from l2o_envs.scenarios.menu import FeatureGroup

_BARE_UNKNOWN = re.compile(r"(?<=[:-] )\?[ \t]*$", re.MULTILINE)  # which YAML does not allow


class Description(NamedTuple):
    """What a scenario says about itself, and about the first of its measures."""

    name: str
    measure: str
    objective: Objective
    cutoff: float | None
    steps: list[FeatureGroup]


def read_description(path: Path) -> Description:
    """Read a description. Its steps come after those that they require."""
    with blame(path):
        fields = _fields("\n".join(line.rstrip() for line in read_lines(path)))
        name, measure, kind, maximize, cutoff = (
            next(iter(_listed(fields.get(key))), "")
            for key in (
                "scenario_id",
                "performance_measures",
                "performance_type",
                "maximize",
                "algorithm_cutoff_time",
            )
        )
        name = name or path.resolve().parent.name
        if not kind:
            raise InputError("performance_type is missing")
        if maximize.lower() in ("true", "yes", "1"):
            return Description(name, measure, "maximize", None, _steps(fields))
        if kind.lower() != "runtime":
            return Description(name, measure, "minimize", None, _steps(fields))
        return Description(name, measure, "runtime", _cutoff(cutoff), _steps(fields))


def _fields(text: str) -> dict[str, Any]:
    # The base loader builds only strings, lists and dictionaries, so a step called "no" stays one.
    fields = load_yaml(_BARE_UNKNOWN.sub("", text.expandtabs(4)), BaseLoader)
    if not isinstance(fields, dict):
        raise InputError("this does not describe an ASlib scenario")
    return fields


def _listed(value: object) -> list[str]:
    """The items of a list, or of a scalar that stands for one."""
    items = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
    texts = (item.strip() for item in items if isinstance(item, str))
    return [text for text in texts if text not in ("", "?", "~", "null")]


def _cutoff(text: str) -> float | None:
    try:
        return float(text or 0) or None
    except ValueError:
        raise InputError(f"algorithm_cutoff_time: {text[:40]!r} is not a number") from None


def _steps(fields: Mapping[str, Any]) -> list[FeatureGroup]:
    listed = fields.get("feature_steps") or _older_steps(fields)
    if not isinstance(listed, dict) or not all(isinstance(step, dict) for step in listed.values()):
        raise InputError("feature_steps must say of each step what it provides")
    spelled = {name.casefold(): name for name in listed} | {name: name for name in listed}

    def named(value: object) -> list[str]:
        return [spelled.get(name) or spelled.get(name.casefold(), name) for name in _listed(value)]

    requires = {name: named(step.get("requires")) for name, step in listed.items()}
    # default_steps may also name steps that describe algorithms.
    defaults = set(named(fields.get("default_steps"))) & set(listed) or set(listed)
    return [
        FeatureGroup(
            name=name,
            features=tuple(dict.fromkeys(_listed(listed[name].get("provides")))),
            requires=tuple(requires[name]),
            default=name in defaults,
        )
        for name in _in_order(requires)
    ]


def _in_order(requires: Mapping[str, list[str]]) -> list[str]:
    for name, required in requires.items():
        if unknown := set(required) - set(requires):
            raise InputError(f"the step {name} requires {min(unknown)}, which is no step")
    try:
        return list(TopologicalSorter(requires).static_order())
    except CycleError as error:
        raise InputError(f"steps require each other: {', '.join(error.args[1][1:])}") from None


def _older_steps(fields: Mapping[str, Any]) -> dict[str, dict[str, list[str]]]:
    """Steps from ``feature_step name: a, b`` lines, which list all that depends on a step."""
    prefix = "feature_step "
    needs = {
        key.removeprefix(prefix).strip(): _listed(value)
        for key, value in fields.items()
        if key.startswith(prefix)
    }
    steps: dict[str, dict[str, list[str]]] = {}
    for name in sorted(needs, key=lambda name: -len(needs[name])):
        own = set(needs[name])
        requires = [earlier for earlier in steps if own & set(needs[earlier])]
        for earlier in requires:
            steps[earlier]["provides"] = [f for f in steps[earlier]["provides"] if f not in own]
        steps[name] = {"provides": needs[name], "requires": requires}
    return steps
