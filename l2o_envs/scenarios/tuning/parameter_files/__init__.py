"""Parameter spaces as users write them: in the files of ConfigSpace, SMAC and irace, or inline."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import ConfigSpace as cs

from l2o_envs.core.errors import blame
from l2o_envs.core.files import read_lines, read_text
from l2o_envs.core.problem import PathLike
from l2o_envs.scenarios.tuning.parameter_files.draft import Draft, Statement
from l2o_envs.scenarios.tuning.parameter_files.expressions import statements
from l2o_envs.scenarios.tuning.parameter_files.inline import read_inline
from l2o_envs.scenarios.tuning.parameter_files.irace import is_irace, read_irace
from l2o_envs.scenarios.tuning.parameter_files.pcs import read_pcs
from l2o_envs.scenarios.tuning.parameter_files.serialized import read_json, read_yaml

#: A space, a table of parameters by name, or a parameter file.
type Parameters = cs.ConfigurationSpace | Mapping[str, Any] | PathLike


def read_space(
    source: Parameters,
    *,
    defaults: Mapping[str, Any] | None = None,
    forbidden: Sequence[str] = (),
    forbidden_file: PathLike | None = None,
) -> cs.ConfigurationSpace:
    """Read a space whole, or say which line is in the way.

    Parameters
    ----------
    source
        Files other than ``.json``, ``.yaml`` and ``.yml`` are told apart by their content.
    defaults
        Replace the source's own. A parameter with none has its first value or the middle of its
        range, unless that is forbidden.
    forbidden, forbidden_file
        More expressions that rule configurations out. The file has one a line, as for irace.
    """
    if isinstance(source, cs.ConfigurationSpace):
        if not (defaults or forbidden or forbidden_file):
            return source
        draft = Draft.from_document(source.to_serialized_dict(), "the space")
    elif isinstance(source, Mapping):
        draft = read_inline(source)
    else:
        with blame(source):
            draft = _read_file(Path(source))
    for text in [forbidden] if isinstance(forbidden, str) else forbidden:
        draft.forbidden.append(Statement(f"forbidden {text!r}", text))
    if forbidden_file is not None:
        with blame(forbidden_file):
            lines = statements(read_text(Path(forbidden_file)).splitlines())
        draft.forbidden += [Statement(f"{forbidden_file}, {line}", text) for line, text in lines]
    with blame("defaults"):
        for name, value in (defaults or {}).items():
            draft.set_default(name, value)
    return draft.build()


def _read_file(path: Path) -> Draft:
    lines = read_lines(path)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".json", ".yaml", ".yml"):
        read = read_json if suffix == ".json" else read_yaml
        return Draft.from_document(read("".join(lines)), str(path))
    return (read_irace if is_irace(lines) else read_pcs)(lines, str(path))
