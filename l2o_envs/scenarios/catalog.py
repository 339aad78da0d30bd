"""Finding the selection scenario that a name or a path stands for."""

from pathlib import Path
from pkgutil import resolve_name

from l2o_envs.core.problem import PathLike
from l2o_envs.scenarios.files.aslib import read_aslib
from l2o_envs.scenarios.table import RunTable

#: The tables that come with the package.
RECORDED = {"tsp": "l2o_envs.scenarios.tsp.recording:recorded_table"}


def load_scenario(source: RunTable | PathLike) -> RunTable:
    """Take a table, the name of one of ours, an ASlib folder or CSV files."""
    if isinstance(source, RunTable):
        return source
    if str(source) not in RECORDED:
        return read_aslib(Path(source))
    table: RunTable = resolve_name(RECORDED[str(source)])()
    return table
