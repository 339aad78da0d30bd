"""Reading files of bounded size, and writing files whole or not at all."""

import gzip
import io
import os
import tomllib
import zlib
from pathlib import Path
from typing import Any

from l2o_envs.core.errors import InputError

MAX_BYTES = 512 * 2**20
_CHUNK = 2**20  # a read reserves all that it asks for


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
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(getattr(error, "strerror", None) or str(error)) from None
    return content.getvalue()


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    """Read a whole file in that way."""
    stored = path.stat().st_size if path.is_file() else 0
    if stored > limit or len(content := read_start(path, limit + 1)) > limit:
        raise InputError(f"the file is larger than the limit of {limit // 2**20} MiB")
    return content


def read_lines(path: Path) -> list[str]:
    """Read the lines, with their ends, of a text file that must not be empty."""
    text = read_bytes(path).decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError("this is not UTF-8 text; save it as UTF-8")
    if not text or text.isspace():
        raise InputError("the file is empty")
    return text.splitlines(keepends=True)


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
