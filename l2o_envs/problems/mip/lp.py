"""Reading CPLEX's LP format, as other solvers and modelling tools write it too.

SCIP's reader will not do: it passes over an objective under ``Maximise``, takes a misspelt heading
for a variable, and accepts a file that was cut off before its integers.
"""

import math
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from l2o_envs.core.errors import InputError
from l2o_envs.core.files import name_of, read_lines
from l2o_envs.problems.mip.draft import Draft, lone_negative_bound, quoted, unsupported
from l2o_envs.problems.mip.instance import INFINITY, MIPInstance

_HEADINGS = {
    "minimize": r"min(?:imi[sz]e|imum)?",
    "maximize": r"max(?:imi[sz]e|imum)?",
    "other": r"general constraints?|gen cons?|genc|pwlobj|scenario",
    "rows": r"subject to|such that|s\.t\.?|st\.?|lazy constraints|user cuts",
    "bounds": r"bounds?",
    "integers": r"gen(?:erals?)?|integers?",
    "binaries": r"bin(?:ary|aries)?",
    "semi": r"semi(?:s|-continuous)?",
    "sos": r"sos",
    "end": r"end",
}
_UNSUPPORTED = {
    "other": "general constraints, piecewise linear objectives and scenarios",
    "semi": "semi-continuous variables",
    "sos": "SOS constraints",
}
#: A heading begins a line, and what follows shows that it is no name.
_HEADING = re.compile(
    r"^[^\S\n]*(?:{})(?!\S)(?![^\S\n]*(?:[:<>=]|free\b))".format(
        "|".join(f"(?P<{section}>{words})" for section, words in _HEADINGS.items())
    ),
    re.IGNORECASE | re.MULTILINE,
)

_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_SYMBOLS = r"""!"\#$%&?@`'{}|~\ufffd"""
#: Some writers put brackets in names. ``x/2`` and ``x;`` are more likely mistakes than names.
_NAME = (
    rf"(?:[^\W\d]|[{_SYMBOLS}])"
    rf"(?:[\w{_SYMBOLS}().]++|[,;](?=\S)|/(?![\d.])|\[[^\s\[\]]*+\])*+"
)
_VALUE = rf"[-+]?\s*+(?:(?>{_NUMBER})|(?i:inf(?:inity)?)\b)"
_RELATION = r"(?:<=?|=<|>=?|=>|==?)"
_LINE_END = r"[^\S\n]*+(?:\n|\Z)"


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(rf"{source}\s*")


_SPACE = _pattern("")
_LABEL = _pattern(r"([^\s:<>=]++)[^\S\n]*:(?!:)")
_WORD = _pattern(f"({_NAME})")
_FIRST_TERM = _pattern(rf"([-+\s]*+)(?=[\w.{_SYMBOLS}])((?>{_NUMBER}))?\s*+({_NAME})?")
_TERM = re.compile(f"(?=[-+]){_FIRST_TERM.pattern}")
#: A run of further terms as programs write them. No such factor reaches the limit.
_PLAIN_TERMS = re.compile(
    r"(?:[-+] ?+(?:[0-9]{1,19}+(?:\.[0-9]*+)?+ )?+[A-Za-z_][A-Za-z0-9_#().]*+\s++)++"
)
_LONE_SIGN = re.compile(r"[-+](?![0-9])")
#: The left end of a range, as in ``1 <= x + y <= 3``.
_LEFT = _pattern(rf"({_VALUE})\s*({_RELATION})(?=[-+\s]*+(?>{_NUMBER})?[^\S\n]*+{_NAME})")
#: Nothing but the next row's name may follow, or a term there would begin that row.
_RIGHT = _pattern(rf"({_RELATION})\s*+({_VALUE})(?={_LINE_END}|\s+{_LABEL.pattern})")
_BOUND = _pattern(
    rf"(?:({_VALUE})\s*({_RELATION})\s*)?({_NAME})"
    rf"(?:\s*({_RELATION})\s*+({_VALUE})|[^\S\n]+((?i:free)))?{_LINE_END}"
)


def read_lp(path: Path) -> MIPInstance:
    """Read a file, which may be compressed with gzip."""
    text = "\n".join(" ".join(line.partition("\\")[0].split()) for line in read_lines(path))
    reader = _Reader(text)
    try:
        reader.read()
    except InputError as error:
        raise InputError(f"line {reader.line}: {error}") from None
    reader.settle_bounds()
    return reader.draft.finish(name_of(path))


class _Reader:
    """Scans a text without comments. Only the section in hand, up to ``end``, can be taken."""

    def __init__(self, text: str) -> None:
        self.text, self.place, self.end = text.rstrip(), 0, 0
        self.draft, self.binaries = Draft(), list[int]()
        self.floored = set[int]()  # the variables whose lower bound is stated

    @property
    def line(self) -> int:
        return self.text.count("\n", 0, self.place) + 1

    def read(self) -> None:
        steps: dict[str, Callable[[], object]] = {
            "rows": self.row,
            "bounds": self.bound,
            "integers": self.integer,
            "binaries": lambda: self.binaries.append(self.integer()),
        }
        sections = self.sections()
        self.objective(next(sections, ""))
        section = ""
        for section in sections:
            while self.place < self.end:
                if section in _UNSUPPORTED:
                    raise unsupported(_UNSUPPORTED[section])
                if section not in steps:
                    raise self.unexpected("nothing more" if section == "end" else "one objective")
                steps[section]()
        if section != "end":
            raise InputError("the file ends without End, so it may be cut off")

    def settle_bounds(self) -> None:
        for name, column in self.draft.columns.items():
            if self.draft.upper[column] < 0 and column not in self.floored:
                raise lone_negative_bound(name, "add one, which may be -inf")
        for column in self.binaries:
            self.draft.lower[column] = max(self.draft.lower[column], 0.0)
            self.draft.upper[column] = min(self.draft.upper[column], 1.0)

    def sections(self) -> Iterator[str]:
        """Move into each section in turn."""
        self.place = len(self.text) - len(self.text.lstrip())
        headings = list(_HEADING.finditer(self.text))
        if not headings or headings[0].start() > self.place:
            return
        ends = [heading.start() for heading in headings[1:]] + [len(self.text)]
        for heading, self.end in zip(headings, ends, strict=True):
            self.place = heading.end()
            if (word := heading[0].strip()) in self.draft.columns:
                raise InputError(f"{word!r} may be a heading or a variable; rename the variable")
            self.take(_SPACE)
            yield str(heading.lastgroup)

    def objective(self, section: str) -> None:
        if section not in ("minimize", "maximize"):
            raise self.unexpected("Minimize or Maximize, as in CPLEX's LP format")
        self.draft.maximize = section == "maximize"
        self.take(_LABEL)
        columns, factors, self.draft.offset = self.terms()
        for column, factor in zip(columns, factors, strict=True):
            self.draft.costs[column] += factor
        if self.place < self.end:
            raise self.unexpected("a further term of one objective, or Subject To")

    def row(self) -> None:
        draft = self.draft
        row, label, left = len(draft.row_names), self.take(_LABEL), self.take(_LEFT)
        columns, factors, constant = self.terms()
        draft.add_entries(row, columns, factors)
        if not (right := self.take(_RIGHT)):
            raise self.unexpected("a further term, or <=, >= or = and a number that ends the row")
        first, before = left.groups() if left else (None, None)
        low, high = _limits(first, before, right[1], right[2])
        low, high = -math.inf if low is None else low, math.inf if high is None else high
        draft.add_row(label[1] if label else f"c{row}", low - constant, high - constant)

    def bound(self) -> None:
        match = _BOUND.match(self.text, self.place, self.end)
        if not match or not (match[1] or match[4] or match[6]) or (match[1] and match[6]):
            raise self.unexpected("a heading, or a bound such as '0 <= x <= 4' or 'x free'")
        first, before, name, after, second, free = match.groups()
        lower, upper = (-math.inf, math.inf) if free else _limits(first, before, after, second)
        known = self.draft.columns
        if name not in known and all(part in known for part in name.split(",")):
            raise self.unexpected("one variable in each bound")
        column, self.place = self.draft.column(name), match.end()
        if lower is not None:
            self.floored.add(column)
        for bounds, bound in (self.draft.lower, lower), (self.draft.upper, upper):
            if bound is not None:
                bounds[column] = bound

    def integer(self) -> int:
        match = _WORD.match(self.text, self.place, self.end)
        if not match or (column := self.draft.columns.get(match[1])) is None:
            raise self.unexpected("a heading, or a variable that occurs above")
        self.draft.integer[column], self.place = True, match.end()
        return column

    def terms(self) -> tuple[list[int], list[float], float]:
        """The variables of a sum, their factors, and its constant."""
        pattern, columns, factors, constant = _FIRST_TERM, list[int](), list[float](), 0.0
        while (match := pattern.match(self.text, self.place, self.end)) and match.lastindex != 1:
            signs, number, name = match.groups()
            if (value := float(number) if number else 1.0) >= INFINITY:
                raise InputError(f"a coefficient must be below {INFINITY:g}, not {value:g}")
            value = -value if signs.count("-") % 2 else value
            if name:
                columns.append(self.draft.column(name))
                factors.append(value)
            else:
                constant += value
            pattern, self.place = _TERM, match.end()
            if plain := self.take(_PLAIN_TERMS):  # most of a large file, which splits quickly
                words = _factors_and_names(plain[0])
                columns += map(self.draft.column, words[1::2])
                factors += map(float, words[::2])
        return columns, factors, constant

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.place, self.end):
            self.place = match.end()
        return match

    def unexpected(self, expected: str) -> InputError:
        rest = self.text[self.place : self.place + 1000].lstrip().partition("\n")[0]
        if re.match(r"[-+\s]*[\[*^]", rest):
            return InputError("quadratic terms are not supported; write a linear one as in '2 x'")
        if "->" in rest:
            return unsupported("indicator constraints")
        if "::" in rest:
            return unsupported("SOS constraints")
        return InputError(f"expected {expected}, not {quoted(rest) if rest else 'the end'}")


def _factors_and_names(terms: str) -> list[str]:
    """The words of some plain terms, with a signed factor before each name."""
    return _LONE_SIGN.sub(r"\g<0>1 ", terms.replace("+ ", "+").replace("- ", "-")).split()


def _limits(
    first: str | None, before: str | None, after: str | None, second: str | None
) -> tuple[float | None, float | None]:
    """The lower and the upper limit that ``first before x after second`` sets."""
    limits: dict[str, float] = {}
    for text, relation, meanings in (first, before, "><"), (second, after, "<>"):
        if text and relation:
            sides = meanings[0] if "<" in relation else meanings[1] if ">" in relation else "<>"
            if limits.keys() & set(sides):
                raise InputError("the two relations of a range must both be <=, or both >=")
            limits |= dict.fromkeys(sides, float("".join(text.split())))
    return limits.get(">"), limits.get("<")
