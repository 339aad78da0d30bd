"""The parameter configuration space files of ParamILS and SMAC, in the old syntax and the new."""

import re
from collections.abc import Sequence

from l2o_envs.core.errors import InputError, blame
from l2o_envs.scenarios.tuning.parameter_files.draft import Draft, Statement
from l2o_envs.scenarios.tuning.parameter_files.expressions import split_values, statements, unquoted
from l2o_envs.scenarios.tuning.parameter_files.values import typed

_NAME = r"(?P<name>[^\s{}\[\]|]+)"
_DECLARATION = re.compile(
    rf"""{_NAME} (\s+ (?P<kind>categorical|ordinal|integer|real|[coir]))? \s*
    (\{{ (?P<values>[^{{}}]*) \}} | \[ (?P<bounds>[^\[\]]*) \]) \s*
    \[ (?P<default>[^\[\]]*) \] \s* (?P<flags>log|il|li|i|l|)""",
    re.VERBOSE,
)
_CONDITION = re.compile(rf"{_NAME}\s*\|(?P<expression>.*)")
_HEADING = re.compile(r"(conditionals|conditions|forbidden)\s*:", re.IGNORECASE)


def read_pcs(lines: Sequence[str], source: str) -> Draft:
    """Read declarations, conditions and forbidden clauses, in any order."""
    draft = Draft(source)
    for line, text in statements(lines):
        if text.startswith("{"):
            draft.forbidden.append(Statement(f"{source}, {line}", text))
        elif found := _CONDITION.fullmatch(text):
            draft.add_condition(found["name"], f"{source}, {line}", found["expression"])
        elif found := _DECLARATION.fullmatch(text):
            with blame(line):
                _declare(draft, found)
        elif not _HEADING.fullmatch(text):
            raise InputError(
                f"{line}: expected 'name {{a, b}} [a]', 'name [low, high] [default]', a condition "
                f"or a forbidden clause, not {text[:60]!r}"
            )
    return draft


def _declare(draft: Draft, found: re.Match[str]) -> None:
    name, kind, flags = found["name"], (found["kind"] or "")[:1], found["flags"]
    # The old syntax allows a flag after a list, where it has no effect.
    if found["values"] is not None and kind in ("", "c", "o"):
        values = typed([unquoted(value) for value in split_values(found["values"])])
        draft.add_choices(name, values, ordered=kind == "o")
    elif found["bounds"] is not None and kind in ("", "i", "r"):
        draft.add_range(name, split_values(found["bounds"]), "i" in kind + flags, "l" in flags)
    else:
        wanted = "{a, b}" if kind in "co" else "[low, high]"
        raise InputError(f"{name} is {found['kind']}, so its values are written as {wanted}")
    draft.set_default(name, unquoted(found["default"].strip()))
