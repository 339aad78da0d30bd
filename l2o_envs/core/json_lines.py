"""Files with a JSON object on each line, which a long run appends to and resumes from."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from pydantic_core import from_json

from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import check_text, read_bytes
from l2o_envs.core.settings import Settings

MAX_BYTES = 2 * 2**30


class Record(NamedTuple):
    """A line's number, its text with its line break, and the place in the file where it ends."""

    line: int
    text: bytes
    end: int

    def parsed[T: Settings](self, kind: type[T]) -> T:
        """Its object."""
        with blame(f"line {self.line}"):
            try:
                return kind.from_json(self.text.rstrip())
            except InputError as error:
                if not str(error).startswith("Invalid JSON"):
                    raise
                cause = str(error).replace(" line 1 column ", " column ")
                raise InputError(f"{cause}; each line must hold one whole object") from None


def read_records(path: Path) -> Iterator[Record]:
    """The lines that are not blank, less a last one that a kill has cut off."""
    content = read_bytes(path, MAX_BYTES).rstrip(b"\0")  # a power cut may leave zeros
    check_text(content)
    end = 0
    for line, whole in enumerate(content.splitlines(keepends=True), 1):
        end += len(whole)
        if (text := whole.removeprefix(BOM_UTF8)).strip() and not _is_cut(text):
            yield Record(line, text, end)


def resume_after(file: BinaryIO, record: Record | None) -> None:
    """Drop what follows a record, or else all, in a file that is open for appending."""
    file.truncate(record.end if record else 0)
    if record and not record.text.endswith(b"\n"):
        file.write(b"\n")
        file.flush()


def _is_cut(text: bytes) -> bool:
    """An editor too may leave the last line without its break, but then the object is whole."""
    if text.endswith((b"\n", b"\r")) or not text.startswith(b"{"):
        return False
    try:
        from_json(text)
    except ValueError as error:
        return str(error).startswith("EOF")
    return False
