"""Reading files of bounded size, and writing files whole or not at all."""

import gzip
import io
import json
import os
import tomllib
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from l2o_envs.core.errors import InputError

MAX_BYTES = 512 * 2**20
#: A short line takes many times its size in memory.
MAX_LINES = 50_000_000
_CHUNK = 2**20  # a read reserves all that it asks for
#: What is wrong with a file that begins so, where text is expected.
_NO_TEXT: dict[bytes | tuple[bytes, ...], str] = {
    b"\x1f\x8b": "this is compressed with gzip; end its name in .gz, or unpack it",
    (b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "of compressed files, only gzip's are read",
    b"PK\3\4": "this is a zip archive or a workbook; unpack it, or save its sheet as CSV",
    (b"\xff\xfe", b"\xfe\xff"): "this is UTF-16, not UTF-8 text; save it as UTF-8",
}


def name_of(path: Path) -> str:
    """A file's name without its suffixes of format and compression."""
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def read_start(path: Path, size: int) -> bytes:
    """Read a file's first bytes, unpacking it if its name ends in ``.gz``."""
    content = io.BytesIO()
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            while chunk := file.read(min(_CHUNK, size - content.tell())):
                content.write(chunk)
    except EOFError:
        raise InputError("the compressed file is cut off") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"its name ends in .gz, but it cannot be unpacked: {error}") from None
    except (OSError, ValueError) as error:  # a name from another file may hold a null character
        raise InputError(getattr(error, "strerror", None) or str(error)) from None
    return content.getvalue()


def check_size(size: int, limit: int, what: str = "the file") -> None:
    """Refuse more bytes than a limit."""
    if size > limit:
        raise InputError(f"{what} is larger than the limit of {limit // 2**20:,} MiB")


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    """Read a whole file in that way."""
    check_size(path.stat().st_size if path.is_file() else 0, limit)
    check_size(len(content := read_start(path, limit + 1)), limit)
    return content


def check_text(content: bytes) -> None:
    """Refuse what is no text, and say what it is instead."""
    if b"\0" in content:
        causes = (cause for start, cause in _NO_TEXT.items() if content.startswith(start))
        raise InputError(next(causes, "this is not UTF-8 text; save it as UTF-8"))


def read_text(path: Path) -> str:
    """Read a text file, which may be empty."""
    check_text(content := read_bytes(path))
    if len(content) > MAX_LINES and max(map(content.count, b"\r\n")) > MAX_LINES:
        raise InputError(f"the file has more than the limit of {MAX_LINES:,} lines")
    return content.decode("utf-8-sig", errors="replace")


def read_lines(path: Path) -> list[str]:
    """Read the lines, with their ends, of a text file that must not be empty."""
    return split_lines(read_text(path))


def split_lines(text: str) -> list[str]:
    """The same for its text."""
    if not text or text.isspace():
        raise InputError("the file is empty")
    return text.splitlines(keepends=True)


def parse_json(text: str) -> Any:
    """The value of a JSON text, in which no object has a key twice."""
    try:
        return json.loads(text, object_pairs_hook=unique_keys)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: this is not JSON: {error.msg}") from None
    except RecursionError:
        raise InputError("its brackets are nested too deeply") from None
    except ValueError as error:
        raise InputError(str(error)) from None


def unique_keys(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Make a table, where a parser would let the last of two values win."""
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise InputError(f"the key {key!r} is given twice")
        table[key] = value
    return table


def read_toml(path: Path) -> dict[str, Any]:
    """Read a TOML file's tables."""
    text = "".join(read_lines(path))
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(str(error)) from None


def check_writable(path: Path) -> None:
    """Fail before long work, not after it, if its result could not be saved."""
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    place = path if path.exists() else folder
    if path.is_dir() or not folder.is_dir() or not os.access(place, os.W_OK):
        raise InputError(f"{path}: a file cannot be written there")


def write_lines(path: Path, lines: Iterable[object]) -> None:
    """Replace a text file in one step."""
    write_atomically(path, "".join(f"{line}\n" for line in lines).encode())


def write_atomically(path: Path, content: bytes) -> None:
    """Replace a file in one step, so that a crash leaves the old content or the new.

    A name that ends in ``.gz`` gets it compressed.
    """
    if path.suffix.lower() == ".gz":
        content = gzip.compress(content, mtime=0)
    if path.exists() and not path.is_file():  # a pipe or a device is written to, not replaced
        path.write_bytes(content)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        temporary.write_bytes(content)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
