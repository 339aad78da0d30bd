"""Making new instances out of old ones, and the table of the problems that allow it."""

from pkgutil import resolve_name
from typing import Any

from l2o_envs.core.errors import choose
from l2o_envs.scenarios.editing.editor import Editor

EDITORS = {
    "tsp": "l2o_envs.scenarios.editing.tsp:EDITOR",
    "sat": "l2o_envs.scenarios.editing.sat:EDITOR",
    "vrp": "l2o_envs.scenarios.editing.vrp:EDITOR",
    "knapsack": "l2o_envs.scenarios.editing.knapsack:EDITOR",
}


def editor_of(problem: str) -> Editor[Any]:
    """Load a problem's editor."""
    editor: Editor[Any] = resolve_name(choose("problem with mutators", problem, EDITORS))
    return editor
