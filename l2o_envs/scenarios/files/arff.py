"""Weka's ARFF files: declared attributes, then dense or sparse rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import read_lines
from l2o_envs.core.tables import Row
from l2o_envs.scenarios.files.sheet import Sheet

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(?:{{(.*)}})?", re.IGNORECASE)
_CELL = re.compile(rf"(?:^|,)\s*({_QUOTED}|[^,]*)")
_SPARSE_CELL = re.compile(rf"[{{,]\s*(\d{{1,9}})\s+({_QUOTED}|[^,}}]*)")


def read_arff(path: Path) -> Sheet:
    """Read a file's attributes and rows."""
    with blame(path):
        numbered = enumerate(map(str.strip, read_lines(path)), 1)
        lines = ((line, text) for line, text in numbered if text and text[0] != "%")
        titles, categories = _header(lines)
        zeros = [categories.get(column, ["0"])[0] for column in range(len(titles))]
        rows = (_row(line, text, zeros) for line, text in lines)
        return replace(Sheet.from_rows(path, titles, rows), categories=categories)


def _header(lines: Iterator[tuple[int, str]]) -> tuple[list[str], dict[int, list[str]]]:
    titles: list[str] = []
    categories: dict[int, list[str]] = {}
    for _, text in lines:
        if titles and text.lower().startswith("@data"):
            return titles, categories
        if attribute := _ATTRIBUTE.match(text):
            if attribute[2]:
                categories[len(titles)] = _split(attribute[2])
            titles.append(_unquote(attribute[1]))
    raise InputError("this is not ARFF: it needs @ATTRIBUTE lines and then @DATA")


def _row(line: int, text: str, zeros: Sequence[str]) -> Row:
    """Split a row. A sparse one leaves out the cells that are zero."""
    if text[0] == "{":
        given = {int(column): _unquote(cell) for column, cell in _SPARSE_CELL.findall(text)}
        cells = list((dict(enumerate(zeros)) | given).values())
    else:
        cells = _split(text)
    if len(cells) < len(zeros) or any(cells[len(zeros) :]):
        raise InputError(f"line {line}: {len(cells)} cells, but {len(zeros)} attributes")
    return Row(line, cells[: len(zeros)])


def _split(text: str) -> list[str]:
    if "'" in text or '"' in text:
        return [_unquote(cell) for cell in _CELL.findall(text)]
    return list(map(str.strip, text.split("," if "," in text else None)))


def _unquote(cell: str) -> str:
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"""\\(['"\\%])""", r"\1", cell[1:-1])
    return cell.strip()
