"""A file's cells under their titles, with what it takes to name any of them in an error."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np

from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.core.errors import InputError
from l2o_envs.core.tables import MISSING, Row, comma_convention

MAX_CELLS = 50_000_000
#: Only so many characters of a title are searched for its meaning.
MAX_TITLE = 1000
#: The cells that hold no value.
BLANKS = dict.fromkeys([*MISSING, "", "-", "--", "<na>"], math.nan)
_WITH_COMMA = re.compile(r"[-+]?[\d.]+,\d+")
_CHUNK_CELLS = 1024  # so few rows die young, and set off no full garbage collection


def plain(title: str) -> str:
    """A title's letters and digits without a unit: ``CPU time (s)`` becomes ``cputime``."""
    return re.sub(r"[(\[].*[)\]]$|[\W_]", "", title.casefold()[:MAX_TITLE])


def repeated(names: Iterable[str]) -> str | None:
    """The first name that occurs twice."""
    return next((name for name, count in Counter(names).items() if count > 1), None)


def places(names: Sequence[str], titles: Sequence[str]) -> list[int | None]:
    """Where each name stands among some titles: as it is, or else in other case or spacing."""

    def folded(name: str) -> str:
        return name.casefold().replace(" ", "_")

    exact = {title: place for place, title in enumerate(titles)}
    loose = {folded(title): exact[title] for title in exact.keys() - set(names)}
    return [exact.get(name, loose.get(folded(name))) for name in names]


@dataclass(frozen=True)
class Sheet:
    """The text of a table.

    Attributes
    ----------
    lines
        Each row's line in the file.
    categories
        For each column that declares its values, those values.
    """

    path: Path
    titles: Sequence[str]
    lines: Ints
    cells: Array
    categories: Mapping[int, Sequence[str]] = field(default_factory=dict)

    @classmethod
    def from_rows(cls, path: Path, titles: Sequence[str], rows: Iterator[Row]) -> Self:
        """Pack rows as wide as the titles, a few at a time: lists take ten times the memory."""
        if (twice := repeated(filter(None, titles))) is not None:
            raise InputError(f"two columns are called {twice!r}")
        lines: list[Ints] = []
        cells: list[Array] = []
        step = _CHUNK_CELLS // len(titles) + 1
        while chunk := list(islice(rows, step)):
            if len(cells) * step * len(titles) > MAX_CELLS:
                raise InputError(f"the file has more than the limit of {MAX_CELLS:,} cells")
            lines.append(np.array([row.line for row in chunk]))
            cells.append(np.array([row.cells for row in chunk], np.dtypes.StringDType()))
        if not cells:
            raise InputError("no rows follow the header")
        return cls(path, titles, np.concatenate(lines), np.concatenate(cells))

    def find(self, *titles: str) -> int | None:
        """The column with the first of some titles that is there, however it is spelled."""
        spelled = [plain(title) for title in self.titles]
        for title in titles:
            if title in self.titles:
                return self.titles.index(title)
            if plain(title) in spelled:
                return spelled.index(plain(title))
        return None

    def column(self, *titles: str) -> int:
        """Like ``find``, for a column that must be there."""
        if (column := self.find(*titles)) is None:
            raise InputError(f"{self.path}: no column is called {titles[0]!r}")
        return column

    def others(self, *columns: int | None) -> list[int]:
        """All columns but some."""
        return [column for column in range(len(self.titles)) if column not in columns]

    def fault(self, row: int, column: int, cause: str) -> InputError:
        """An error that names a cell."""
        title = repr(self.titles[column]) if self.titles[column] else column + 1
        return InputError(f"{self.path}, line {self.lines[row]}, column {title}: {cause}")

    def refuse(self, wrong: Array, columns: Sequence[int], cause: str) -> None:
        """Name the first cell of a mask over some columns, if there is one."""
        if wrong.any():
            row, place = divmod(int(wrong.argmax()), len(columns))
            text = self.cells[row, columns[place]]
            subject = repr(text[:40]) if text else "an empty cell"
            raise self.fault(row, columns[place], f"{subject} {cause}")

    def refuse_repeats(self, key: int, *identity: Ints) -> None:
        """Name two rows that agree in every one of some numberings, if there are any."""
        order = np.lexsort(identity)
        same = np.all([np.diff(numbers[order]) == 0 for numbers in identity], axis=0)
        if same.any():
            first, second = order[same.argmax() :][:2]
            cause = f"{self.cells[second, key]!r} is on line {self.lines[first]} already"
            raise self.fault(second, key, cause)

    def stripped(self, signs: str) -> Self:
        """A copy whose cells begin with none of some signs."""
        return replace(self, cells=np.strings.lstrip(self.cells, signs))

    def labels(self, column: int) -> list[str]:
        """A column of names."""
        self.refuse(self.cells[:, column] == "", [column], "names nothing")
        labels: list[str] = self.cells[:, column].tolist()
        return labels

    def among(self, column: int, words: Collection[str]) -> Array:
        """Which of a column's cells are one of some lower-case words."""
        return np.array([cell.lower() in words for cell in self.cells[:, column]])

    def numbers(self, columns: Sequence[int], words: Mapping[str, float] = BLANKS) -> Floats:
        """Convert some columns, in which ``words`` may stand for numbers."""
        values = np.empty((len(self.cells), len(columns)))
        marks = self._marks(columns, words)
        for place, column in enumerate(columns):
            if not marks:
                with suppress(ValueError):
                    values[:, place] = self._categorical(column) or self.cells[:, column]
                    continue
            values[:, place] = list(self._slowly(column, words, marks))
        return values

    def _categorical(self, column: int) -> list[float] | None:
        """Each cell's place among its column's declared values, unless those are numbers."""
        labels = self.categories.get(column, ())
        if all(re.fullmatch(r"[-+\d.]+", label) for label in labels):
            return None
        places = {label: float(place) for place, label in enumerate(labels)}
        return [places.get(cell, math.nan) for cell in self.cells[:, column]]

    def _marks(self, columns: Sequence[int], words: Collection[str]) -> dict[int, int | None]:
        """What commas and points mean in some columns."""
        commas = np.strings.find(self.cells, ",") >= 0
        if not commas.any():
            return {}
        cells = [cell for cell in self.cells[:, columns].ravel() if cell.lower() not in words]
        if not commas[:, columns].any():  # 1.500 is 1500 if other columns have decimal commas
            with suppress(InputError):
                others = list(filter(_WITH_COMMA.fullmatch, self.cells[commas]))
                return comma_convention(cells + others) if others else {}
            return {}
        try:
            return comma_convention(cells)
        except InputError as error:
            row, place = np.argwhere(commas[:, columns])[0]
            raise self.fault(row, columns[place], str(error)) from None

    def _slowly(
        self, column: int, words: Mapping[str, float], marks: dict[int, int | None]
    ) -> Iterator[float]:
        for row, cell in enumerate(self.cells[:, column]):
            try:
                word = words.get(cell.lower())
                yield float(cell.translate(marks) if marks else cell) if word is None else word
            except ValueError:
                raise self.fault(row, column, f"{cell[:40]!r} is not a number") from None
