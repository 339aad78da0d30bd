"""The parameter files of irace (López-Ibáñez et al., 2016)."""

import re
from collections.abc import Sequence

from l2o_envs.core.errors import InputError, blame
from l2o_envs.scenarios.tuning.parameter_files.draft import Draft, Statement
from l2o_envs.scenarios.tuning.parameter_files.expressions import (
    QUOTED,
    split_values,
    statements,
    unquoted,
)
from l2o_envs.scenarios.tuning.parameter_files.values import as_number, typed

_START = rf"""(?P<name>[^\s"'{{\[|]+) \s+ (?P<switch>{QUOTED})"""
_DECLARATION = re.compile(
    rf"""{_START} \s* (?P<kind>[co]|[ir](?P<log>\s*,\s*log)?) \s*
    \( (?P<values>({QUOTED}|[^()])*+) \) \s* (\| (?P<condition>.*))?""",
    re.VERBOSE,
)
_DIGITS = re.compile(r"digits\s*(=|<-)\s*\d+")


def is_irace(lines: Sequence[str]) -> bool:
    """Whether some line has a switch in quotes after its name."""
    return any(re.match(_START, text, re.VERBOSE) for _, text in statements(lines))


def read_irace(lines: Sequence[str], source: str) -> Draft:
    """Read the table of parameters, and the sections that may follow it."""
    draft, section = Draft(source), None
    for line, text in statements(lines):
        with blame(line):
            if text.lower() in ("[forbidden]", "[global]"):
                section = text.lower()
            elif section == "[forbidden]":
                draft.forbidden.append(Statement(f"{source}, {line}", text))
            elif section is None:
                _declare(draft, text, f"{source}, {line}")
            elif not _DIGITS.fullmatch(text):
                raise InputError(f"the only global option is 'digits = N', not {text[:60]!r}")
    return draft


def _declare(draft: Draft, text: str, place: str) -> None:
    if (found := _DECLARATION.fullmatch(text)) is None:
        raise InputError(
            f"""expected 'name "switch" type (values) | condition', with the type i, r, o or c """
            f"and plain values, not {text[:80]!r}"
        )
    name, kind, switch = found["name"], found["kind"][0], unquoted(found["switch"])
    values = [unquoted(value) for value in split_values(found["values"])]
    if kind in "co":
        draft.add_choices(name, typed(values), kind == "o", switch=switch)
    elif None in map(as_number, values):
        raise InputError(
            f"the bounds of {name} must be numbers; in place of a bound that depends on another "
            f"parameter, forbid an expression such as '{name} > other'"
        )
    else:
        draft.add_range(name, values, kind == "i", bool(found["log"]), switch=switch)
    if found["condition"] is not None:
        draft.add_condition(name, place, found["condition"])
