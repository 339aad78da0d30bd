"""What all formats share: from declarations and expressions to a checked space."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import ConfigSpace as cs
import numpy as np
from ConfigSpace.exceptions import CyclicDependancyError, ForbiddenValueError

from l2o_envs.core.errors import InputError, blame
from l2o_envs.scenarios.tuning.parameter_files.clauses import Translator
from l2o_envs.scenarios.tuning.parameter_files.expressions import Expression, joined, parse
from l2o_envs.scenarios.tuning.parameter_files.values import choose_value, number, spelled
from l2o_envs.scenarios.tuning.space import MAX_PARAMETERS, Space, Value, Values

#: ConfigSpace rounds the bounds of a real parameter to this many decimals.
_DECIMALS = 13
#: ConfigSpace overflows when it rounds a number near the largest float.
_LARGEST = 1e290
_DEFAULTS_TRIED = 4_000


class Statement(NamedTuple):
    """An expression's text, and what an error calls its place."""

    place: str
    text: str


@dataclass
class Draft:
    """A space that is being read.

    Attributes
    ----------
    source
        What an error calls the whole.
    parameters, rules
        As ConfigSpace serialises them. A parameter may still lack its default.
    conditions
        By parameter. All of a parameter's must hold.
    """

    source: str
    parameters: dict[str, dict[str, Any]] = field(default_factory=dict)
    rules: dict[str, Any] = field(default_factory=dict)
    conditions: dict[str, list[Statement]] = field(default_factory=dict)
    forbidden: list[Statement] = field(default_factory=list)

    @classmethod
    def from_document(cls, document: dict[str, Any], source: str) -> Self:
        """Begin with a space that ConfigSpace has serialised."""
        draft = cls(source, rules={k: document.get(k) or [] for k in ("conditions", "forbiddens")})
        for item in document["hyperparameters"]:
            draft._declare(**item)
        return draft

    def add_range(
        self, name: str, bounds: Sequence[object], whole: bool, log: bool, **meta: str
    ) -> None:
        """Declare a number."""
        if len(bounds) != 2:
            raise InputError(f"the range of {name} must have two bounds, not {len(bounds)}")
        low, high = map(number, bounds)
        if low > high or (log and low <= 0):
            need = "rise" if low > high else "be above 0 on a log scale"
            raise InputError(f"the range of {name} must {need}, but is {low} to {high}")
        if whole and (low % 1 or high % 1 or max(-low, high) > 2**53):
            raise InputError(f"the bounds of {name} must be whole numbers within 2**53")
        if any(not math.isclose(round(end, _DECIMALS), end, rel_tol=1e-3) for end in (low, high)):
            raise InputError(f"a bound of {name} is too small to keep; list its values instead")
        kind = int if whole else float
        if low == high:
            self.add_choices(name, [kind(low)], False, **meta)
            return
        item = {"type": f"uniform_{kind.__name__}", "lower": kind(low), "upper": kind(high)}
        self._declare(name, **item, log=log, meta=self._placed(meta))

    def add_choices(self, name: str, values: Sequence[Value], ordered: bool, **meta: str) -> None:
        """Declare a list of values."""
        if not values or len(set(values)) < len(values):
            raise InputError(f"{name} has {'a value twice' if values else 'no values'}")
        kind, key = ("ordinal", "sequence") if ordered else ("categorical", "choices")
        self._declare(name, type=kind, meta=self._placed(meta), **{key: list(values)})

    def add_condition(self, name: str, place: str, text: str) -> None:
        """Make a parameter count only where an expression holds."""
        self.conditions.setdefault(name, []).append(Statement(place, text))

    def set_default(self, name: str, value: Any) -> None:
        """Give a parameter its default, as a value or as text."""
        if (item := self.parameters.get(name)) is None:
            raise InputError(f"there is no parameter {name!r}")
        if "lower" in item:
            value, low, high = number(value), item["lower"], item["upper"]
            whole = item["type"].endswith("int")
            if not low <= value <= high or (whole and value % 1):
                kind = "whole number" if whole else "number"
                raise InputError(f"{name} must be a {kind} from {low} to {high}, not {value}")
            item["default_value"] = int(value) if whole else float(value)
        elif choices := item.get("choices") or item.get("sequence"):
            item["default_value"] = choose_value(name, spelled(value), choices)
        else:
            choose_value(name, spelled(value), [item.get("value")])

    def build(self) -> cs.ConfigurationSpace:
        """The space, with a default configuration that is allowed."""
        space, clauses = self._assemble()
        loose = Space(space)
        if broken := _broken(clauses, loose.default_values):
            free = [n for n in loose.names if self.parameters[n].get("default_value") is None]
            if (values := _allowed_nearby(loose, free, clauses)) is None:
                raise InputError(f"{broken}: this forbids the default configuration")
            for name in values.keys() & free:
                self.set_default(name, values[name])
            space, clauses = self._assemble()
        with _explained(self.source):
            space.add(clause for _, clause in clauses)
        return space

    def _declare(self, name: str, **item: Any) -> None:
        if name in self.parameters:
            raise InputError(f"{name} is declared twice")
        if len(self.parameters) == MAX_PARAMETERS:
            raise InputError(f"a space has at most {MAX_PARAMETERS:,} parameters")
        self.parameters[name] = {"name": name, **item}

    def _placed(self, meta: dict[str, str]) -> dict[str, object]:
        """ConfigSpace sorts the parameters, but a command gets them in the order of the file."""
        return {"place": len(self.parameters), **meta}

    def _assemble(self) -> tuple[cs.ConfigurationSpace, list[tuple[str, Any]]]:
        """The space with its conditions, and apart from it each clause with its place."""
        with _explained(self.source):
            if not self.parameters:
                raise InputError("there are no parameters")
            for name, item in self.parameters.items():
                if any(isinstance(x, int | float) and abs(x) > _LARGEST for x in item.values()):
                    raise InputError(f"the numbers of {name} must be within {_LARGEST:g}")
            document = self.rules | {"hyperparameters": list(self.parameters.values())}
            space = cs.ConfigurationSpace.from_serialized_dict(deepcopy(document))
        for name, item in self.parameters.items():
            if item["type"] == "uniform_float" and (default := item.get("default_value")):
                real = space[name]  # whose rounding turns 1e12 into 1000000000000.0001
                real.default_value = min(max(float(default), real.lower), real.upper)
        parsed = {name: joined(True, map(_parsed, each)) for name, each in self.conditions.items()}
        translator, clauses = Translator(space, parsed), []
        conditions = [_condition(translator, *pair) for pair in self.conditions.items()]
        for place, text in self.forbidden:
            with blame(place):
                clauses.append((place, translator.clause(parse(text))))
        with _explained(self.source):
            space.add(condition for condition in conditions if condition is not None)
        return space, [(place, clause) for place, clause in clauses if clause is not None]


def _condition(translator: Translator, name: str, statements: Sequence[Statement]) -> Any:
    for place, text in statements:  # one by one first, to name the line of a fault
        with blame(place):
            if name not in translator.space:
                raise InputError(f"there is no parameter {name!r}")
            translator.reduce(parse(text))
    with blame(statements[0].place):
        return translator.condition(name)


def _parsed(statement: Statement) -> Expression:
    with blame(statement.place):
        return parse(statement.text)


@contextmanager
def _explained(source: str) -> Iterator[None]:
    """Turn whatever ConfigSpace objects to, or would drop with a warning, into one line."""
    with blame(source), warnings.catch_warnings(action="error", category=UserWarning):
        try:
            yield
        except CyclicDependancyError, RecursionError:
            raise InputError("the conditions depend on each other in a circle") from None
        except ForbiddenValueError:
            raise InputError("the default configuration is forbidden") from None
        except KeyError as error:
            raise InputError(f"{error} is missing") from None
        except (ValueError, TypeError, AttributeError, OverflowError, UserWarning) as error:
            raise InputError(" ".join(str(error).split())[:300]) from None


def _broken(clauses: Sequence[tuple[str, Any]], values: Values) -> str | None:
    """The place of the first clause that rules a configuration out."""
    return next((place for place, clause in clauses if clause.is_forbidden_value(values)), None)


def _allowed_nearby(
    space: Space, free: Sequence[str], clauses: Sequence[tuple[str, Any]]
) -> Values | None:
    """An allowed configuration that differs from the default in few of the free parameters."""
    rng = np.random.default_rng(0)
    shape = _DEFAULTS_TRIED, len(space)
    shares = np.geomspace(1 / len(space), 1, _DEFAULTS_TRIED)[:, None]
    drawn = (rng.random(shape) < shares) & np.isin(space.names, free)
    points = np.where(drawn, rng.random(shape), space.default)
    nearest = points[np.argsort(drawn.sum(axis=1), kind="stable")]
    return next((v for v in map(space.decode, nearest) if not _broken(clauses, v)), None)
