"""The TOML file that describes a user's target."""

import glob
import re
import sys
from pathlib import Path
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import InputError, blame, choose
from l2o_envs.core.files import read_toml
from l2o_envs.core.problem import visible_files
from l2o_envs.core.settings import plain_errors
from l2o_envs.scenarios.tuning.parameter_files import read_space
from l2o_envs.scenarios.tuning.sources import Options, Split, split_files
from l2o_envs.scenarios.tuning.space import Space
from l2o_envs.scenarios.tuning.target import Target
from l2o_envs.scenarios.tuning.users.arguments import Template
from l2o_envs.scenarios.tuning.users.child import Hosted
from l2o_envs.scenarios.tuning.users.command import Command
from l2o_envs.scenarios.tuning.users.function import Function
from l2o_envs.scenarios.tuning.users.instances import (
    NO_INSTANCES,
    check_passed,
    features_of,
    rows_of,
)
from l2o_envs.scenarios.tuning.users.measure import Measure
from l2o_envs.scenarios.tuning.users.versions import version_of

_FOR_COMMANDS = {"parameter_format", "cost", "solved", "exit_codes"}


class Description(Measure):
    """The keys of the file. Paths are relative to it.

    Attributes
    ----------
    parameters
        A parameter file, or a table.
    depends_on
        Further files whose change makes earlier runs void.
    exit_codes
        Those of a run that went well. SAT solvers have 10 and 20.
    """

    name: str | None = None
    command: Any = None
    function: str | None = None
    parameters: Any
    defaults: dict[str, Any] = Field(default_factory=dict)
    forbidden: tuple[str, ...] = ()
    forbidden_file: str | None = None
    instances: tuple[str, ...] = ()
    test_instances: tuple[str, ...] = ()
    features: str | None = None
    depends_on: tuple[str, ...] = ()
    parameter_format: str = "--{name}={value}"
    cost: str | None = None
    solved: str | None = None
    exit_codes: tuple[int, ...] = Field((0, 10, 20), min_length=1)

    @field_validator("forbidden", "instances", "test_instances", "depends_on", mode="before")
    @classmethod
    def _listed(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @field_validator("command")
    @classmethod
    def _words(cls, command: Any) -> Any:
        groups = command if isinstance(command, list) else [command]
        words = [
            word for group in groups for word in (group if isinstance(group, list) else [group])
        ]
        if odd := [word for word in words if not isinstance(word, str)]:
            raise ValueError(f"{odd[0]} must be in quotes")
        return command

    @field_validator("parameters")
    @classmethod
    def _file_or_table(cls, parameters: Any) -> Any:
        if not isinstance(parameters, str | dict):
            raise ValueError("expected a file's name or a table")
        return parameters

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.command is None) == (self.function is None):
            raise ValueError("give either a command or a function")
        if self.function is not None and not re.search(r".:\w[\w.]*$", self.function):
            raise ValueError("write the function as 'file.py:name' or 'module:name'")
        if self.function and (keys := _FOR_COMMANDS & self.model_fields_set):
            raise ValueError(f"{min(keys)} is for a command, not a function")
        if self.cost and self.measured:
            raise ValueError("a runtime is measured, not read, unless work names its unit")
        if not (self.function or self.time_limit or (self.cutoff and not self.work)):
            key = "time_limit" if self.work else "cutoff"
            raise ValueError(f"a command needs a {key} in seconds, in case it hangs")
        return self


def read_target(path: Path, options: Options) -> Target:
    """Read and check a description. Its command is not run yet, but its function is loaded."""
    with blame(path):
        (described, space, perform), folder = read_solver(path, options), path.absolute().parent
        split = _split(described, path, options)
        means = "an argument called instance" if described.function else "{instance}"
        check_passed(split, "instance" in perform.takes, means)
        code = perform.files() + _files(folder, described.depends_on)
        return described.target(
            described.name or path.stem,
            space,
            perform,
            split,
            perform.takes,
            **features_of(folder / described.features if described.features else None, split),
            version=version_of(space, described, code, split.instances),
            source=str(folder.resolve() / path.name),
        )


def read_solver(
    path: Path, options: Options | None = None
) -> tuple[Description, Space, Command | Function]:
    """All of a description but its instances."""
    described, folder = _described(path, options or Options()), path.absolute().parent
    parameters, forbidden_file = described.parameters, described.forbidden_file
    definition = read_space(
        folder / parameters if isinstance(parameters, str) else parameters,
        defaults=described.defaults,
        forbidden=described.forbidden,
        forbidden_file=folder / forbidden_file if forbidden_file else None,
    )
    space = Space(definition)
    perform = (_function if described.function else _command)(described, folder, space)
    return described, space, perform


def read_features(path: Path, instance: Path) -> Floats:
    """The row that a description's table of features has for an instance. A gap is NaN."""
    with blame(path):
        if (table := _described(path, Options()).features) is None:
            raise InputError("it names no features for the selector")
    split = Split([instance], [instance.name], [], [])
    row: Floats = rows_of(path.parent / table, split, [0])[0]
    return row


def _described(path: Path, options: Options) -> Description:
    table = read_toml(path)
    known, parameters = Description.model_fields, table.get("parameters")
    for key in table:
        choose("key", key, known)
    # In TOML, a key below a table's heading belongs to that table.
    for key, value in parameters.items() if isinstance(parameters, dict) else ():
        if key in known and not isinstance(value, dict):
            raise InputError(
                f"move {key} above [parameters], or if it is a parameter, write {{values = [...]}}"
            )
    if options.cutoff is not None:
        table["cutoff"] = options.cutoff
    with plain_errors():
        return Description(**table)


def _split(described: Description, path: Path, options: Options) -> Split:
    if options.n or options.distribution:
        raise InputError("n and distribution are for the built-in targets")
    folder = path.absolute().parent
    if options.instances is None:  # other instances bring their own tests
        own = {
            key: tuple(_located(folder, source) for source in sources)
            for key in ("instances", "test_instances")
            if (sources := getattr(described, key)) and getattr(options, key) is None
        }
        options = options.model_copy(update=own)
    if options.instances is None and options.test_instances is None:
        return NO_INSTANCES
    others = {path.resolve(), (folder / (described.features or path.name)).resolve()}

    def files_in(source: Path) -> list[Path]:
        return [file for file in visible_files(source) if file.resolve() not in others]

    return split_files(options, files_in)


def _located(folder: Path, source: str) -> Path:
    """A path or a pattern in a folder, whose own name is no pattern."""
    path = Path(source).expanduser()
    return folder / path if (folder / path).exists() else glob.escape(str(folder)) / path


def _files(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    files = []
    for pattern in patterns:
        found = (folder / name for name in glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
        if not (matching := sorted(filter(Path.is_file, found))):
            raise InputError(f"depends_on: there is no file {pattern}")
        files += matching
    return files


def _command(described: Description, folder: Path, space: Space) -> Command:
    template = Template(described.command, space.definition, described.parameter_format)
    cost, solved = (_pattern(key, getattr(described, key)) for key in ("cost", "solved"))
    return Command(template, folder, described, described.exit_codes, cost, solved)


def _pattern(key: str, text: str | None) -> re.Pattern[str] | None:
    try:
        return None if text is None else re.compile(text, re.MULTILINE)
    except re.error as error:
        raise InputError(f"{key} is not a regular expression: {error}") from None


def _function(described: Description, folder: Path, space: Space) -> Function:
    hosted = Hosted(str(described.function), str(folder), [str(folder), *sys.path])
    return Function(hosted, hosted.interface(), described, space.names)
