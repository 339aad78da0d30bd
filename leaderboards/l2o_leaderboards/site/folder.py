"""Replacing the files of an earlier site, in a folder that may also hold other things."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import check_writable, read_bytes, write_atomically, write_lines

#: Lists what was written, as ``sha256sum`` would. A file that was edited since is the user's.
MANIFEST = ".l2o-site"


def replace_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write files and delete the stale ones of the last call, or refuse and do nothing."""
    manifest, lines = folder / MANIFEST, {_line(*file) for file in files.items()}
    for name in MANIFEST, *files:
        check_writable(folder / name)
        if not _is_within(folder, name):
            raise InputError(f"{folder / name}: it is behind a link; choose another folder")
    with blame(manifest):
        text = read_bytes(manifest).decode(errors="replace") if manifest.exists() else ""
    known = lines | set(text.splitlines())
    ours = {name for line in known if _is_listed(folder, name := line.partition("  ")[2], known)}
    for name in files:
        if name not in ours and (folder / name).exists():
            raise InputError(
                f"{folder / name}: it is not as an earlier run left it, and is not overwritten; "
                "move it, or choose another folder"
            )
    _write_lines(manifest, known)  # so that a run that is cut short leaves nothing unlisted
    for name, content in files.items():
        write_atomically(folder / name, content)
    for name in ours - files.keys():
        (folder / name).unlink()
    _write_lines(manifest, lines)


def _line(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {name}"


def _is_within(folder: Path, name: str) -> bool:
    """Whether a name leads where it seems to: by no link, and never upwards."""
    root = folder.resolve()
    return (root / name).resolve() == root / name and (root / name).is_relative_to(root)


def _is_listed(folder: Path, name: str, lines: set[str]) -> bool:
    path = folder / name
    return path.is_file() and _is_within(folder, name) and _line(name, path.read_bytes()) in lines


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    write_lines(path, sorted(lines))
