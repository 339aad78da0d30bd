"""What the shared machinery needs to know about an optimization problem."""

import gc
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from l2o_envs.core.arrays import Array, Seeds
from l2o_envs.core.errors import InputError, blame, choose
from l2o_envs.core.files import check_text, read_start
from l2o_envs.core.folders import OPENING_BYTES, instance_files, read_each
from l2o_envs.core.integer_files import read_integers, write_integers
from l2o_envs.core.random import spawn_seeds
from l2o_envs.core.several import Several, split_place

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Instance(Protocol):
    """One validated, immutable case of a problem."""

    @property
    def name(self) -> str: ...

    @property
    def n(self) -> int:
        """The size: cities, vertices, items."""

    @property
    def summary(self) -> str:
        """A few words from which a user sees that the file was understood."""

    @property
    def digest(self) -> str:
        """A hash of all that decides the objective."""


#: The file in a folder of instances that may list their reference objectives.
OPTIMA = "optima.csv"
#: An objective summed in another order may miss its target by rounding alone.
TARGET_TOLERANCE = 1e-10
#: Many problems' files have these suffixes, so one that knows a file by more than that comes first.
_COMMON = frozenset({".csv", ".tsv", ".txt", ".dat", ".json"})

type PathLike = str | os.PathLike[str]
#: Makes one instance of size n for each seed.
type Distribution[InstanceT: Instance] = Callable[[int, Seeds], Sequence[InstanceT]]


@dataclass(frozen=True)
class Format[InstanceT: Instance]:
    """A kind of instance file.

    Attributes
    ----------
    names
        Matches, in lower case, further names that announce it.
    opening, shared
        A file with one of the ``shared`` suffixes, which many kinds have, is of this kind if the
        pattern ``opening`` is found in its first 4 KiB, in any letter case.
    fallback
        Whether to take a file for this kind if the problem is known and nothing else fits.
    """

    suffixes: tuple[str, ...]
    read: Callable[[Path], InstanceT]
    names: str = ""
    opening: str = ""
    shared: tuple[str, ...] = ("", ".txt", ".dat")
    fallback: bool = False

    def announced_by(self, path: Path) -> bool:
        """Whether a file's name, or else its first lines, tell that it is of this kind."""
        name, suffix = path.name.lower(), _suffix(path)
        if suffix in self.suffixes or (self.names and re.fullmatch(self.names, name)):
            return True
        if self.opening and suffix in self.shared and path.is_file():  # a pipe is read only once
            with suppress(InputError):
                start = read_start(path, OPENING_BYTES).decode("utf-8-sig", errors="replace")
                start = re.sub(r"\r\n?", "\n", start)
                return bool(re.search(self.opening, start, re.IGNORECASE | re.MULTILINE))
        return False


@dataclass(frozen=True)
class Task[InstanceT: Instance]:
    """What episodes are judged by.

    Attributes
    ----------
    maximize
        ``None`` where each instance has a ``maximize`` of its own.
    objective
        Checks a solution and returns its objective in the instance's own units.
    """

    name: str
    maximize: bool | None
    objective: Callable[[InstanceT, Any], float]

    def sign(self, instance: Any) -> int:
        """The factor that turns an instance's objective into a cost, of which less is better."""
        return -1 if (instance.maximize if self.maximize is None else self.maximize) else 1

    def reaches(self, instance: InstanceT, objective: float, target: float) -> bool:
        """Whether an objective is as good as a target."""
        return self.sign(instance) * (objective - target) <= TARGET_TOLERANCE * abs(target)


def _as_it_is(instance: object, solution: Any) -> Any:
    return solution


def _no_names(instance: object, solution: Array) -> None:
    return None


def _read_entries(path: Path) -> Array:
    with blame(path):
        return read_integers(path)


def _write_entries(path: Path, instance: object, solution: Array) -> None:
    write_integers(path, solution)


def _draw_entries(axes: Axes, instance: object, solution: Array) -> None:
    axes.plot(solution, "o")


@dataclass(frozen=True, kw_only=True)
class Problem[InstanceT: Instance](Task[InstanceT]):
    """A task with instance files, generators and a picture.

    Attributes
    ----------
    from_object
        Makes an instance from a plain object, such as an array of coordinates.
    suffix, write
        The standard format, which other solvers read.
    read_solution, write_solution, draw
        By default, a solution's file lists its whole numbers, and its picture plots them.
    distributions
        The generators by name. The first is the default.
    sizes
        The smallest and the largest n.
    verdicts
        For a decision problem, what an instance with a solution is called, and one without.
    labels
        The user's names for the entries of a solution, if they have names.
    foreign_types
        Other libraries' classes that ``from_object`` takes, and no other problem does.
    portable
        Whether its baselines give the same result on every processor.
    tidy
        Takes a solution in the other forms in which programs write it.
    solution_lines
        A solution as the terminal shows it, where one line of numbers is not the best way.
    names
        What the user's file calls the parts of an instance that a solution lists, if anything.
    posed
        Where one instance poses several problems, all their names. The user must then choose.
    """

    instance_type: type[InstanceT]
    from_object: Callable[[Any], InstanceT]
    formats: Mapping[str, Format[InstanceT]]
    suffix: str
    write: Callable[[Path, InstanceT], None]
    distributions: Mapping[str, Distribution[InstanceT]]
    read_solution: Callable[[Path], Any] = _read_entries
    write_solution: Callable[[Path, InstanceT, Array], None] = _write_entries
    sizes: tuple[int, int] = (1, 1_000_000)
    draw: Callable[[Axes, InstanceT, Array], None] = _draw_entries
    verdicts: tuple[str, str] | None = None
    labels: Callable[[InstanceT], Sequence[str]] | None = None
    foreign_types: tuple[type, ...] = ()
    portable: bool = True
    tidy: Callable[[InstanceT, Any], Any] = _as_it_is
    solution_lines: Callable[[InstanceT, Array], list[str]] | None = None
    names: Callable[[InstanceT, Array], list[str] | None] = _no_names
    posed: tuple[str, ...] = ()

    def format_of(self, path: Path) -> str | None:
        """The format that a file announces."""
        file = split_place(path)[0]
        return next((name for name, kind in self.formats.items() if kind.announced_by(file)), None)

    def claim(self, path: Path, format: str | None = None) -> float:
        """How sure it is that a file, perhaps of a stated format, is its own: 0, a half or 1."""
        file = split_place(path)[0]
        if format:  # two problems may have formats of one name
            kind = self.formats.get(format.lower())
            return 0.0 if kind is None else 1.0 if kind.announced_by(file) else 0.5
        if (name := self.format_of(path)) is None:
            return 0.0
        return 0.5 if _suffix(file) in _COMMON.intersection(self.formats[name].suffixes) else 1.0

    def read(self, path: PathLike, format: str | None = None) -> InstanceT:
        """Read an instance file."""
        with blame(path), _collector_paused():
            format = format or self.format_of(Path(path))
            kinds = self.formats.items()
            possible = [x for x, kind in kinds if kind.fallback] or [
                x for x, kind in kinds if kind.opening and _suffix(Path(path)) in kind.shared
            ]
            if format is None and len(possible) == 1:  # its reader can say what the file lacks
                format = possible[0]
            if format is None:
                if not Path(path).is_file():
                    raise InputError("it is a folder" if Path(path).is_dir() else "no such file")
                check_text(read_start(Path(path), OPENING_BYTES))
                known = f"{', '.join(self.formats)}, or name another problem"
                raise InputError(f"the file does not tell the format; give one of {known}")
            return choose("format", format.lower(), self.formats).read(Path(path))

    def files_in(self, folder: Path) -> list[Path]:
        """The instance files of a folder, by name."""
        kind = f"{self.name} instance files"
        files = instance_files(folder, visible_files(folder), self.format_of, kind)
        return [place for file in files for place in self._places(file)]

    def _places(self, source: Any) -> list[Any]:
        """A path for each instance, if this is a file that may hold several. Or else itself."""
        if isinstance(source, str | os.PathLike) and (file := Path(source)).is_file():
            kind = self.formats.get(self.format_of(file) or "")
            if kind and isinstance(kind.read, Several):
                return kind.read.places(file)
        return [source]

    def instance(self, source: object) -> InstanceT:
        """Take an instance, a path or a plain object."""
        if isinstance(source, self.instance_type):
            return source
        if isinstance(source, str | os.PathLike):
            return self.read(source)
        return self.from_object(source)

    def instances(self, source: object) -> list[InstanceT]:
        """Take a folder, whatever ``instance`` takes, or a collection of those."""
        if isinstance(source, str | os.PathLike) and Path(source).is_dir():
            return read_each(self.read, self.files_in(Path(source)))
        single = str, Mapping, *self.foreign_types
        if isinstance(source, single) or not isinstance(source, Iterable):
            return [self.instance(place) for place in self._places(source)]
        items = list(source)
        if items and _is_row(items[0]):
            return [self.instance(items)]
        instances = [self.instance(place) for item in items for place in self._places(item)]
        if not instances:
            raise InputError("there are no instances")
        return instances

    def generate(
        self, n: int, count: int, distribution: str | None = None, seed: int = 0
    ) -> Sequence[InstanceT]:
        """Draw instances. A longer draw from the same seed starts with the shorter one."""
        return self.distribution(distribution)(n, spawn_seeds(seed, count))

    def distribution(self, name: str | None) -> Distribution[InstanceT]:
        """Look a generator up."""
        return choose("distribution", name or next(iter(self.distributions)), self.distributions)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A file's rows hold no cycles, and looking for some takes up to half the time of reading."""
    running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def visible_files(folder: Path) -> list[Path]:
    """The files of a folder that may be instances, by name."""
    return sorted(path for path in folder.glob("[!.]*") if path.name != OPTIMA and path.is_file())


def _is_row(item: object) -> bool:
    """Whether an item is a row of numbers, and so only a part of an instance."""
    return isinstance(item, list | tuple | np.ndarray) and all(isinstance(x, Real) for x in item)
