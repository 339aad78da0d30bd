"""From a configuration to a command's arguments. No value is ever split or read by a shell."""

import math
import re
import shlex
import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import ConfigSpace as cs

from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.tuning.parameter_files.values import spelled
from l2o_envs.scenarios.tuning.space import Value, Values

#: Arguments, with those that stand or fall together in a list of their own.
Words = Sequence[str | Sequence[str]]

_OURS = "instance", "seed", "cap", "whole_cap", "python", "parameters"
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")
_SHELLS = {"sh", "bash", "dash", "zsh", "ksh", "fish"}
_SHELL_OPERATOR = re.compile(r"[|&;<>]+|\d>&?\d?")


class _Option(NamedTuple):
    """How a parameter is passed. A flag has no value, and is passed only if it is true."""

    words: list[str]
    flag: bool = False


class Template:
    """A command with placeholders, checked against a space.

    Attributes
    ----------
    takes
        The placeholders that it has.
    """

    def __init__(self, command: str | Words, space: cs.ConfigurationSpace, style: str) -> None:
        words = _split_command(command) if isinstance(command, str) else command
        self._groups = [[word] if isinstance(word, str) else list(word) for word in words]
        if not (self._groups and all(self._groups)):
            raise InputError("the command or a list in it is empty")
        self.takes = _placeholders(word for group in self._groups for word in group)
        self._check_names(space)
        self._check_shell()
        for word, group in zip(words, self._groups, strict=True):
            _check_group(group, isinstance(word, str), space)
        rest = [space[name] for name in space if name not in self.takes]
        if rest and "parameters" not in self.takes:
            names = ", ".join(parameter.name for parameter in rest[:10])
            raise InputError(f"the command never gets {names}; add {{parameters}} to it")
        if "value" not in (named := _placeholders([style])) or named - {"name", "value"}:
            raise InputError("parameter_format must have {value}, and may have {name}")
        rest.sort(key=lambda parameter: (parameter.meta or {}).get("place", 0))
        self._options = {parameter.name: _option(parameter.meta or {}, style) for parameter in rest}

    @property
    def fixed(self) -> list[str | None]:
        """Each argument, or ``None`` where it is not the same in every run."""
        return [
            None
            if _placeholders([word]) - {"python"}
            else _filled(word, {"python": sys.executable})
            for group in self._groups
            for word in group
        ]

    def fill(self, values: Values, instance: object, seed: int, cap: float) -> list[str]:
        """The arguments of a run."""
        ours = {"instance": str(instance), "seed": seed, "python": sys.executable}
        caps = {"cap": cap if cap % 1 else int(cap), "whole_cap": math.ceil(cap)}
        known: dict[str, Any] = ours | caps | values
        arguments: list[str] = []
        for group in self._groups:
            if group == ["{parameters}"]:
                arguments += self._parameters(values)
            elif _placeholders(group) <= known.keys():
                arguments += (_filled(word, known) for word in group)
        return arguments

    def _parameters(self, values: Values) -> Iterable[str]:
        for name, (words, flag) in self._options.items():
            if name in values and (values[name] or not flag):
                filled = [_filled(word, {"name": name, "value": values[name]}) for word in words]
                # An empty value without a switch is how irace leaves an option out.
                yield from filled if filled != [""] else ()

    def _check_names(self, space: cs.ConfigurationSpace) -> None:
        if unknown := sorted(self.takes - {*_OURS, *space}):
            raise InputError(
                f"unknown placeholder {{{unknown[0]}}}; there are {{{'}, {'.join(_OURS)}}} and the "
                "parameters' names, and {{ stands for a brace"
            )
        if twice := sorted(self.takes & {*_OURS} & {*space}):
            raise InputError(f"{{{twice[0]}}} is also a parameter's name; rename the parameter")

    def _check_shell(self) -> None:
        words = [word for group in self._groups for word in group]
        shell = False
        for word, following in pairwise(words):
            shell = Path(word).name in _SHELLS or (shell and word.startswith("-"))
            if shell and re.fullmatch(r"-[a-z]*c", word) and _placeholders([following]):
                raise InputError(
                    "a shell would read the values in its script as code; pass them after it, "
                    """as in ["sh", "-c", 'solver < "$1"', "sh", "{instance}"]"""
                )


def _check_group(group: list[str], bare: bool, space: cs.ConfigurationSpace) -> None:
    """Leaving out an inactive parameter must leave no switch dangling, and take no value along."""
    names = _placeholders(group)
    if "parameters" in names and group != ["{parameters}"]:
        raise InputError("{parameters} must be an argument of its own")
    for name in sorted(names & {*space}):
        if space.parents_of[name] and (len(names) > 1 or (bare and group == [f"{{{name}}}"])):
            raise InputError(
                f"{name} is left out when it is inactive, so it must stand with its switch and "
                f"""nothing else: "--{name}={{{name}}}" or ["--{name}", "{{{name}}}"]"""
            )


def _option(meta: Mapping[str, Any], style: str) -> _Option:
    if (label := meta.get("flag", meta.get("switch"))) is None:
        return _Option(_split(style))
    label = label.replace("{", "{{").replace("}", "}}")
    return _Option(_split(label), True) if "flag" in meta else _Option(_split(label + "{value}"))


def _split(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(f"{text!r}: {str(error).lower()}") from None


def _split_command(text: str) -> list[str]:
    words = _split(text)
    if operator := next(filter(_SHELL_OPERATOR.fullmatch, words), None):
        raise InputError(f"no shell runs the command, so {operator!r} has no meaning; use a script")
    return words


def _placeholders(words: Iterable[str]) -> set[str]:
    return {found[1] for word in words for found in _PLACEHOLDER.finditer(word)} - {None}


def _filled(word: str, known: Mapping[str, Value]) -> str:
    """In one pass, so that braces in a value are just braces."""
    return _PLACEHOLDER.sub(lambda m: m[0][0] if m[1] is None else spelled(known[m[1]]), word)
