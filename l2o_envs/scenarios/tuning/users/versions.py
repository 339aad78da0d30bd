"""Telling cheaply whether a user's target has changed."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from l2o_envs.scenarios.tuning.space import Space
from l2o_envs.scenarios.tuning.users.measure import Measure

#: Files of up to so many bytes count by their content, and others by their size and date.
_PROGRAM_BYTES, _INSTANCE_BYTES = 64 * 2**20, 2**16


def version_of(
    space: Space, measure: Measure, code: Iterable[Path], instances: Iterable[object], *more: object
) -> str:
    """A hash of what decides the outcomes. The budget does not, so a run can be extended."""
    facts = [
        space.definition.to_serialized_dict() | {"python_module_version": None},
        measure.model_dump(exclude={"budget"}),
        [_fingerprint(path, _PROGRAM_BYTES) for path in code],
        [_fingerprint(path, _INSTANCE_BYTES) for path in instances if isinstance(path, Path)],
        more,
    ]
    return hashlib.sha256(json.dumps(facts, default=str).encode()).hexdigest()


def _fingerprint(path: Path, limit: int) -> object:
    try:
        if (status := path.stat()).st_size > limit:
            return status.st_size, status.st_mtime_ns
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None
