"""From expressions to ConfigSpace's conditions and forbidden clauses.

Every comparison is reduced to ``in``, ``<`` and ``>`` with legal values. ConfigSpace has the
others only in part, and its ``!=`` holds for an inactive parameter in some places and not in
others. Here a comparison with an inactive parameter never holds, with one exception from R:
``!(x %in% c(...))`` does.
"""

import math
import operator
from collections.abc import Mapping
from typing import Any

import ConfigSpace as cs
from ConfigSpace import forbidden

from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.tuning.parameter_files.expressions import (
    Comparison,
    Expression,
    Junction,
    joined,
    negated,
    unquoted,
)
from l2o_envs.scenarios.tuning.parameter_files.values import (
    as_number,
    choose_value,
    number,
    place_of,
    spelled,
)
from l2o_envs.scenarios.tuning.space import Value, choices_of

ALWAYS, NEVER = Junction(True, ()), Junction(False, ())
#: Each relation as a union of equal, less and greater.
_BASIC = {"==": "=", "!=": "<>", "<": "<", ">": ">", "<=": "<=", ">=": ">="}
_HOLDS = {"=": operator.eq, "<": operator.lt, ">": operator.gt}
_MIRRORED = {"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
_CONDITIONS = {"in": cs.InCondition, "<": cs.LessThanCondition, ">": cs.GreaterThanCondition}
_CLAUSES = {
    "in": forbidden.ForbiddenInClause,
    "<": forbidden.ForbiddenLessThanClause,
    ">": forbidden.ForbiddenGreaterThanClause,
}
_RELATIONS = {
    "= parameter": forbidden.ForbiddenEqualsRelation,
    "< parameter": forbidden.ForbiddenLessThanRelation,
    "> parameter": forbidden.ForbiddenGreaterThanRelation,
}


class Translator:
    """Resolves the names and values in expressions against a space's parameters.

    Attributes
    ----------
    conditions
        For each conditional parameter, its condition as parsed.
    """

    def __init__(self, space: cs.ConfigurationSpace, conditions: Mapping[str, Expression]) -> None:
        self.space, self.conditions = space, conditions
        self._open: set[str] = set()

    def condition(self, child: str) -> Any:
        """A parameter's condition, or ``None`` if it always holds."""
        reduced = self.reduce(self.conditions[child])
        if reduced == NEVER:
            raise InputError(f"the condition of {child} never holds")
        return None if reduced == ALWAYS else self._condition(self.space[child], reduced)

    def clause(self, expression: Expression) -> Any:
        """A forbidden clause, or ``None`` if it rules nothing out."""
        reduced = self.reduce(expression)
        if reduced == ALWAYS:
            raise InputError("this forbids every configuration")
        return None if reduced == NEVER else self._clause(reduced)

    def reduce(self, expression: Expression) -> Expression:
        """An equivalent in which ``right`` has legal values, or is another parameter."""
        if isinstance(expression, Junction):
            return joined(expression.needs_all, map(self.reduce, expression.parts))
        name, relation, operands = expression
        if name not in self.space and relation in _MIRRORED and operands[0] in self.space:
            name, relation, operands = operands[0], _MIRRORED[relation], (name,)
        if name not in self.space:
            raise InputError(f"there is no parameter {name!r}")
        if relation not in _BASIC:
            return self._membership(name, relation, list(map(unquoted, operands)))
        if self._is_parameter(operands[0], name):
            return self._relation(name, relation, operands[0])
        text, choices = unquoted(operands[0]), choices_of(self.space[name])
        if choices and relation in ("==", "!="):
            choose_value(name, text, choices)
        return self._compare(name, relation, text)

    def _is_parameter(self, word: str, beside: str) -> bool:
        """A word that is both a parameter's name and a value of the one beside it is the value."""
        choices = choices_of(self.space[beside]) if beside in self.space else ()
        return word in self.space and place_of(word, choices) is None

    def _membership(self, name: str, relation: str, texts: list[str]) -> Expression:
        outside = relation.startswith("!")
        if choices := choices_of(self.space[name]):
            listed = [choose_value(name, text, choices) for text in texts]
            found = _among(name, [choice for choice in choices if (choice in listed) != outside])
        else:
            each = "!=" if outside else "=="
            found = joined(outside, (self._compare(name, each, text) for text in texts))
        return joined(False, [found, self._inactive(name)]) if relation == "!%in%" else found

    def _compare(self, name: str, relation: str, text: str) -> Expression:
        parameter, signs = self.space[name], _BASIC[relation]
        if not (choices := choices_of(parameter)):
            return joined(False, (_bounded(parameter, sign, number(text)) for sign in signs))
        place = place_of(text, choices)
        ranks: list[Any] = list(range(len(choices)))
        if relation in ("==", "!=") or (hasattr(parameter, "sequence") and place is not None):
            wanted: float = -1 if place is None else place
        elif None in (ranks := list(map(as_number, choices))):
            raise InputError(f"the values of {name} cannot be compared with {text!r} by size")
        else:
            wanted = number(text)
        fits = [any(_HOLDS[sign](rank, wanted) for sign in signs) for rank in ranks]
        return _among(name, [choice for choice, fit in zip(choices, fits, strict=True) if fit])

    def _relation(self, name: str, relation: str, other: str) -> Expression:
        """Two parameters compared. If either has a list of values, each value is a case."""
        if choices := choices_of(self.space[other]):
            cases = (
                [_among(other, [c]), self._compare(name, relation, spelled(c))] for c in choices
            )
            return joined(False, (joined(True, case) for case in cases))
        if choices_of(self.space[name]):
            return self._relation(other, _MIRRORED[relation], name)
        signs = _BASIC[relation]
        return joined(False, (Comparison(name, f"{sign} parameter", (other,)) for sign in signs))

    def _inactive(self, name: str) -> Expression:
        if name in self._open:
            raise InputError(f"the condition of {name} depends on {name} itself")
        self._open.add(name)
        inactive = self._fails(self.conditions.get(name, ALWAYS))
        self._open.remove(name)
        return inactive

    def _fails(self, expression: Expression) -> Expression:
        """Where an expression does not hold, be it only for an inactive parameter."""
        if isinstance(expression, Junction):
            return joined(not expression.needs_all, map(self._fails, expression.parts))
        left, relation, right = expression
        parts = [self.reduce(negated(expression))]
        if left in self.space and "%" not in relation:
            parts.append(self._inactive(left))
        if relation in _BASIC and self._is_parameter(right[0], left):
            parts.append(self._inactive(right[0]))
        return joined(False, parts)

    def _condition(self, child: Any, reduced: Expression) -> Any:
        if isinstance(reduced, Junction):
            join = cs.AndConjunction if reduced.needs_all else cs.OrConjunction
            return join(*(self._condition(child, part) for part in reduced.parts))
        name, relation, values = reduced
        if name == child.name:
            raise InputError(f"the condition of {name} depends on {name} itself")
        if relation in _RELATIONS:
            raise InputError(
                f"a condition cannot compare two ranges, as {name} and {values[0]} are"
            )
        operand = list(values) if relation == "in" else values[0]
        return _CONDITIONS[relation](child, self.space[name], operand)

    def _clause(self, reduced: Expression) -> Any:
        if isinstance(reduced, Junction):
            both, either = forbidden.ForbiddenAndConjunction, forbidden.ForbiddenOrConjunction
            return (both if reduced.needs_all else either)(*map(self._clause, reduced.parts))
        name, relation, values = reduced
        if relation in _RELATIONS:
            return _RELATIONS[relation](self.space[name], self.space[values[0]])
        return _CLAUSES[relation](self.space[name], values if relation == "in" else values[0])


def _among(name: str, values: list[Value]) -> Expression:
    return Comparison(name, "in", tuple(values)) if values else NEVER


def _bounded(parameter: Any, sign: str, value: float) -> Expression:
    """A range's values that are equal to, below or above a number, which may lie outside it."""
    name, low, high = parameter.name, parameter.lower, parameter.upper
    whole = math.isfinite(parameter.size)
    if sign == "=":
        legal = low <= value <= high and not (whole and value % 1)
        return _among(name, [type(low)(value)] * legal)
    if (value <= low) if sign == "<" else (value >= high):
        return NEVER
    if not low <= value <= high:  # all of them, which still asks that the parameter is active
        return Junction(False, (Comparison(name, "<", (high,)), Comparison(name, ">", (low,))))
    rounded = math.ceil(value) if sign == "<" else math.floor(value)
    return Comparison(name, sign, (rounded if whole else float(value),))
