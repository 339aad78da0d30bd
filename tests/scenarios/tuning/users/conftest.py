import json
import textwrap
import time

import psutil
import pytest

from l2o_envs.scenarios.tuning.catalog import load_target


@pytest.fixture
def folder(tmp_path):
    """A folder whose name would trip a shell or a pattern."""
    path = tmp_path / "my [solver] $(x)"
    path.mkdir()
    return path


@pytest.fixture
def describe(folder):
    """Writes a script called ``solver`` and a description with some keys, and loads that."""

    def toml(value):
        if isinstance(value, dict):
            return "{" + ", ".join(f'"{key}" = {toml(each)}' for key, each in value.items()) + "}"
        return json.dumps(value)

    def describe(script="echo 1", options=None, **keys):
        script = textwrap.dedent(script).lstrip()
        (folder / "solver").write_text(script if script[:2] == "#!" else f"#!/bin/sh\n{script}\n")
        (folder / "solver").chmod(0o755)
        usual = {"objective": "minimize", "cutoff": 60, "parameters": {"x": {"range": [0, 8]}}}
        keys = usual | {"command": None if "function" in keys else "./solver {parameters}"} | keys
        lines = (f"{key} = {toml(value)}\n" for key, value in keys.items() if value is not None)
        (folder / "target.toml").write_text("".join(lines))
        return load_target(folder / "target.toml", **options or {})

    return describe


@pytest.fixture
def survivors(folder):
    """Those of the processes listed in the file ``pids`` that still run after a while."""

    def alive(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    def survivors(patience=0):
        pids = list(map(int, (folder / "pids").read_text().split()))
        assert pids
        deadline = time.monotonic() + patience
        while (pids := list(filter(alive, pids))) and time.monotonic() < deadline:
            time.sleep(0.02)
        return pids

    return survivors
