"""Reading the MPS format, free or fixed.

SCIP's reader will not do: it takes ``1,5`` for 1 and ``abc`` for 0, and passes over a misspelt row.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from l2o_envs.core.errors import InputError
from l2o_envs.core.files import name_of, read_lines
from l2o_envs.problems.mip.draft import Draft, lone_negative_bound, quoted, unsupported
from l2o_envs.problems.mip.instance import INFINITY, MIPInstance

_UNSUPPORTED = {
    **dict.fromkeys(["QUADOBJ", "QMATRIX", "QSECTION", "QCMATRIX"], "quadratic terms"),
    **dict.fromkeys(["SOS", "SETS"], "SOS constraints"),
    "INDICATORS": "indicator constraints",
    "CSECTION": "cones",
    "GENCONS": "general constraints",
    "PWLOBJ": "piecewise linear objectives",
}
#: The sections whose first line may go on after the keyword.
_WITH_WORDS = {"NAME", "OBJSENSE", "OBJSENS", "OBJNAME", "QSECTION", "QCMATRIX", "CSECTION"}
_SENSE = re.compile(r"(MIN|MAX)(IMI[SZ]E)?", re.IGNORECASE)
#: PuLP states the sense only in a comment.
_SENSE_COMMENT = "*SENSE:"
#: For the bounds without a number, the lower and the upper one that they set.
_PLAIN_BOUNDS = {
    "FR": (-math.inf, math.inf),
    "MI": (-math.inf, None),
    "PL": (None, math.inf),
    "BV": (0.0, 1.0),
}
_FIXED_FIELDS = re.compile(r" (..) (.{8})  (.{8})  (.{12})   (.{8})  (.{12}) *")
#: In place of a row's number.
_OBJECTIVE, _FREE = -1, -2


def read_mps(path: Path) -> MIPInstance:
    """Read a file, which may be compressed with gzip."""
    lines = read_lines(path)
    try:
        draft = _Reader().read(lines, str.split)
    except InputError:
        with suppress(InputError):
            return _Reader().read(lines, _fixed_fields).finish(name_of(path))
        raise
    return draft.finish(name_of(path))


def _fixed_fields(line: str) -> list[str]:
    """Only the fixed format can have blanks in names. They become underscores."""
    if not line.startswith(" ") or len(line.split()) == 1 or "'MARKER'" in line:
        return line.split()
    if not (match := _FIXED_FIELDS.fullmatch(line.rstrip().ljust(61))):
        raise InputError("the fields are not in fixed columns")
    fields = [field.strip() for field in match.groups()]
    if " " in fields[3] + fields[5]:
        raise InputError("a number has a blank")
    return [field.replace(" ", "_") for field in fields if field]


class _Reader:
    """Has a method for each section, which takes the words of one line."""

    def __init__(self) -> None:
        self.draft, self.objective, self.marked = Draft(), "", False
        self.variable, self.column = "", 0  # of the last line, if that had coefficients
        self.rows, self.kinds = dict[str, int](), list[str]()
        self.sides, self.ranges = dict[int, float](), dict[int, float]()
        self.lower, self.upper = dict[int, float](), dict[int, float]()
        self.costs, self.sets = dict[int, float](), dict[str, str]()
        self.sections: dict[str, Callable[[list[str]], None]] = {
            "NAME": self.stray,
            **dict.fromkeys(["OBJSENSE", "OBJSENS"], self.sense),
            "OBJNAME": self.objective_name,
            **dict.fromkeys(["ROWS", "LAZYCONS", "USERCUTS"], self.row),
            "COLUMNS": self.coefficients,
            "RHS": self.side,
            "RANGES": self.width,
            "BOUNDS": self.bound,
            "ENDATA": lambda words: None,  # some of MIPLIB's files have notes there
        }
        self.keywords, self.section = {*self.sections, *_UNSUPPORTED}, "NAME"

    def read(self, lines: Sequence[str], split: Callable[[str], list[str]]) -> Draft:
        for number, line in self.skim(lines) if split is str.split else enumerate(lines, 1):
            try:
                self.line(line, split)
            except InputError as error:
                raise InputError(f"line {number}: {error}") from None
        if self.section != "ENDATA":
            raise InputError("the file ends without ENDATA, so it may be cut off")
        if self.objective and self.rows.get(self.objective) != _OBJECTIVE:
            raise InputError(f"the objective {quoted(self.objective)} is no row of type N")
        self.check_entries()
        self.settle_rows()
        self.settle_columns()
        return self.draft

    def skim(self, lines: Sequence[str]) -> Iterator[tuple[int, str]]:
        """Take each line that only adds a coefficient to the last variable, and yield the others.

        Most of a large file is such lines, and calls for each would take most of the time.
        """
        draft, rows = self.draft, self.rows
        for number, line in enumerate(lines, 1):
            if len(words := line.split()) == 3 and words[0] == self.variable and line[0] == " ":
                try:
                    row, value = rows[words[1]], float(words[2])
                except KeyError, ValueError:
                    pass
                else:
                    if row >= 0 and abs(value) < INFINITY:
                        draft.add_entry(row, self.column, value)
                        continue
            self.variable = ""
            yield number, line

    def line(self, line: str, split: Callable[[str], list[str]]) -> None:
        if line[0] == "*":
            if line.upper().startswith(_SENSE_COMMENT):
                self.sense(line[len(_SENSE_COMMENT) :].split())
            return
        if not (words := split(self.without_remark(line) if "$" in line else line)):
            return
        if (len(words) == 1 or not line[0].isspace()) and self.begins_section(words):
            words = [] if self.section == "NAME" or self.section in _UNSUPPORTED else words[1:]
        if words:
            if self.section in _UNSUPPORTED:
                raise unsupported(_UNSUPPORTED[self.section])
            self.sections[self.section](words)

    def without_remark(self, line: str) -> str:
        """A ``$`` in place of a row's name begins a remark, which GLPK writes."""
        if self.section in ("COLUMNS", "RHS", "RANGES"):
            for word in list(re.finditer(r"\S+", line))[2:]:
                if word[0].startswith("$") and word[0] not in self.rows:
                    return line[: word.start()]
        return line

    def begins_section(self, words: list[str]) -> bool:
        keyword = words[0].upper()
        among_data = keyword == "NAME" and self.rows  # as the name of a variable
        if keyword not in self.keywords or among_data or (words[1:] and keyword not in _WITH_WORDS):
            return False
        if self.section == "ENDATA" and keyword not in _UNSUPPORTED:
            raise InputError(f"{keyword} comes after ENDATA")
        self.section = keyword
        return True

    def stray(self, words: list[str]) -> None:
        raise _unexpected("a section such as ROWS", words)

    def sense(self, words: list[str]) -> None:
        if not (match := _SENSE.fullmatch(" ".join(words))):
            raise _unexpected("MIN or MAX", words)
        self.draft.maximize = match[1].upper() == "MAX"

    def objective_name(self, words: list[str]) -> None:
        self.objective = "_".join(words)

    def row(self, words: list[str]) -> None:
        if len(words) != 2 or (kind := words[0].upper()) not in ("N", "L", "G", "E"):
            raise _unexpected("N, L, G or E, and a row's name", words)
        if (name := words[1]) in self.rows:
            raise InputError(f"there are two rows called {quoted(name)}")
        if kind == "N":
            self.objective = self.objective or name
            self.rows[name] = _OBJECTIVE if name == self.objective else _FREE
        else:
            self.rows[name] = self.draft.add_row(name, 0.0, 0.0)
            self.kinds.append(kind)

    def coefficients(self, words: list[str]) -> None:
        if len(words) > 2 and words[-2].upper() == "'MARKER'":
            if (marker := words[-1].upper()) not in ("'INTORG'", "'INTEND'") or len(words) > 3:
                raise unsupported("SOS constraints, and all markers but INTORG and INTEND,")
            self.marked = marker == "'INTORG'"
            return
        if len(words) not in (3, 5):
            raise _unexpected("a variable, and one or two rows with a number each", words)
        self.variable, self.column = words[0], (column := self.draft.column(words[0]))
        self.draft.integer[column] |= self.marked
        for row, value in self.pairs(words[1:]):
            if abs(value) >= INFINITY:
                raise InputError(f"a coefficient must be below {INFINITY:g}, not {value:g}")
            if row == _OBJECTIVE:
                _set_once(self.costs, column, value, words)
            else:
                self.draft.add_entry(row, column, value)

    def side(self, words: list[str]) -> None:
        self.vector(self.sides, words)

    def width(self, words: list[str]) -> None:
        self.vector(self.ranges, words)

    def vector(self, values: dict[int, float], words: list[str]) -> None:
        if not 2 <= len(words) <= 5:
            raise _unexpected("one or two rows with a number each", words)
        if named := len(words) % 2:
            self.check_set(words[0])
        for row, value in self.pairs(words[named:]):
            _set_once(values, row, value, words)

    def bound(self, words: list[str]) -> None:
        kind, *fields = words
        if (kind := kind.upper()) in ("SC", "SI"):
            raise unsupported("semi-continuous variables")
        lower: float | None
        upper: float | None
        if kind in _PLAIN_BOUNDS and 1 <= len(fields) <= 3:
            lower, upper = _PLAIN_BOUNDS[kind]
            if len(fields) == 3 or (len(fields) == 2 and self.is_idle_number(*fields)):
                _number(fields.pop())
        elif kind in ("LO", "LI", "UP", "UI", "FX") and 2 <= len(fields) <= 3:
            value = _number(fields.pop())
            lower, upper = None if kind[0] == "U" else value, None if kind[0] == "L" else value
        else:
            raise _unexpected("a bound such as 'UP BND x 4'", words)
        if (column := self.draft.columns.get(name := fields.pop())) is None:
            raise InputError(f"there is no variable {quoted(name)} under COLUMNS")
        if fields:
            self.check_set(fields[0])
        self.draft.integer[column] |= kind in ("BV", "LI", "UI")
        for bounds, bound in (self.lower, lower), (self.upper, upper):
            if bound is not None:
                bounds[column] = bound

    def is_idle_number(self, first: str, second: str) -> bool:
        """Whether two fields are a variable and a number, and not a set and a variable."""
        return first in self.draft.columns and second not in self.draft.columns

    def pairs(self, words: list[str]) -> Iterator[tuple[int, float]]:
        for place in range(0, len(words), 2):
            if (row := self.rows.get(words[place])) is None:
                raise InputError(f"there is no row {quoted(words[place])} under ROWS")
            value = _number(words[place + 1])
            if row != _FREE:
                yield row, value

    def check_set(self, name: str) -> None:
        if (first := self.sets.setdefault(self.section, name)) != name:
            raise InputError(
                f"{self.section} has two sets, {quoted(first)} and {quoted(name)}; keep one"
            )

    def check_entries(self) -> None:
        draft, n = self.draft, len(self.draft.columns)
        places = np.sort(np.array(draft.entry_rows, np.int64) * n + draft.entry_columns)
        if len(twice := places[1:][np.diff(places) == 0]):
            row, column = divmod(int(twice[0]), n)
            variable, name = quoted(list(draft.columns)[column]), quoted(draft.row_names[row])
            raise InputError(f"{variable} has two coefficients in row {name}")

    def settle_rows(self) -> None:
        self.draft.offset = 0.0 - self.sides.get(_OBJECTIVE, 0.0)
        for row, kind in enumerate(self.kinds):
            side = self.sides.get(row, 0.0)
            width = self.ranges.get(row, 0.0 if kind == "E" else math.inf)
            step = {"L": -abs(width), "G": abs(width), "E": width}[kind]
            other = step if math.isinf(step) else side + step
            self.draft.row_low[row], self.draft.row_high[row] = sorted([side, other])

    def settle_columns(self) -> None:
        draft = self.draft
        for name, column in draft.columns.items():
            lower, upper = self.lower.get(column), self.upper.get(column)
            if lower is None and upper is not None and upper < 0:
                raise lone_negative_bound(name, "add an MI or LO bound")
            if upper is None:
                upper = 1.0 if lower is None and draft.integer[column] else math.inf
            draft.lower[column], draft.upper[column] = lower or 0.0, upper
            draft.costs[column] = self.costs.get(column, 0.0)


def _number(word: str) -> float:
    try:
        value = float(word)
    except ValueError:
        value = math.nan
        with suppress(ValueError):
            value = float(word.upper().replace("D", "E"))  # as Fortran writes exponents
    if math.isnan(value):
        raise InputError(f"{quoted(word)} is not a number")
    return value


def _set_once(values: dict[int, float], key: int, value: float, words: list[str]) -> None:
    if key in values:
        raise InputError(f"{quoted(' '.join(words))} gives a number a second time")
    values[key] = value


def _unexpected(expected: str, words: list[str]) -> InputError:
    return InputError(f"expected {expected}, not {quoted(' '.join(words))}")
