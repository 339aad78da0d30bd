"""The file of an unfinished run's episodes, from which it resumes.

Each line is a batch. Several runs may share the file, and each removes only its own lines.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from l2o_envs.core.errors import blame
from l2o_envs.core.files import write_atomically
from l2o_envs.core.json_lines import read_records, resume_after
from l2o_envs.core.locks import exclusively
from l2o_envs.core.settings import StoredFormat
from l2o_leaderboards.batches import Played


class _Line(StoredFormat):
    """``run`` stands for the instances and the options, ``code`` for the agent's files."""

    run: str
    code: str
    attempt: int
    played: Played


class Journal:
    """The batches of one run's latest attempt, and the place for more."""

    def __init__(self, file: BinaryIO, run: str, code: str) -> None:
        self.path, self._file, self._run, self._code = Path(file.name), file, run, code
        records = list(read_records(self.path))
        lines = [record.parsed(_Line) for record in records]
        resume_after(file, records[-1] if records else None)
        own = [line for line in lines if line.run == run]
        #: The lines of runs with other options or another agent.
        self.others = [x.text for x, line in zip(records, lines, strict=True) if line.run != run]
        self._attempt = own[-1].attempt if own else 0
        self.batches = [line.played for line in own if line.attempt == self._attempt]
        #: Whether the agent's files are as they were when the last batch was played.
        self.same_code = not own or own[-1].code == code

    def start_again(self) -> None:
        """Begin a new attempt, without the batches so far."""
        self._attempt, self.batches = self._attempt + 1, []

    def finish(self) -> None:
        """Drop this run's lines, once its submission is saved."""
        write_atomically(self.path, b"".join(self.others))

    def add(self, played: Played) -> None:
        """Keep a batch."""
        line = _Line(run=self._run, code=self._code, attempt=self._attempt, played=played)
        self._file.write(f"{line.model_dump_json()}\n".encode())
        self._file.flush()


@contextmanager
def open_journal(path: Path, run: str, code: str) -> Iterator[Journal]:
    """Hold a journal against other processes. One that stays empty is removed."""
    lock = path.with_name(f".{path.name}.lock")
    with exclusively(lock, f"{path}: another process is running this benchmark"):
        try:
            with path.open("a+b") as file:
                with blame(path):
                    journal = Journal(file, run, code)
                yield journal
        finally:
            if path.exists() and not path.stat().st_size:
                path.unlink()
            lock.unlink(missing_ok=True)
