"""Run data held in NumPy arrays or pandas data frames."""

from typing import Any

import numpy as np

from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.files.assembly import Block, Objective, assemble, check_objective
from l2o_envs.scenarios.files.grouping import grouped
from l2o_envs.scenarios.table import RunTable


def table_from_arrays(
    features: Any,
    performance: Any,
    *,
    cutoff: float | None = None,
    objective: Objective = "runtime",
    costs: Any = None,
) -> RunTable:
    """Make a table whose instances and solvers are in the order of ``performance``.

    Data frames are aligned by their index, and plain arrays by position.

    Parameters
    ----------
    features
        By instance and feature, with NaN for a missing value. ``None`` is no features.
    performance
        By instance, solver and perhaps repetition. A runtime that is NaN, or at or above the
        cutoff, did not finish.
    costs
        One for each instance, or one for each instance and feature. The columns of a data frame
        may also name groups, as in a CSV file.
    """
    check_objective(objective, cutoff, costs)
    runs = _block("performance", performance, "solver", dimensions=(2, 3))
    results = np.atleast_3d(runs.values)
    if objective == "runtime":
        results = np.where(results < (cutoff or np.inf), results, np.inf)
    runs = runs._replace(values=results)
    given = {"features": features, "costs": costs}
    blocks = {
        source: _block(source, data, "feature", dimensions=(1, 2))
        for source, data in given.items()
        if data is not None
    }
    labelled = [source for source, data in given.items() if _is_labelled(data)]
    if labelled and not _is_labelled(performance):
        runs = _by_position(runs, blocks[labelled[0]])
    blocks |= {source: _by_position(blocks[source], runs) for source in blocks.keys() - labelled}
    if "features" in blocks and "costs" in blocks:
        blocks["costs"] = _titled_costs(blocks["costs"], blocks["features"], costs)
    groups = grouped(runs, blocks.get("features"), blocks.get("costs"))
    return assemble("arrays", runs, groups, None, cutoff=cutoff, objective=objective)


def _is_labelled(data: object) -> bool:
    return hasattr(data, "to_numpy") and hasattr(data, "index")


def _block(source: str, data: Any, kind: str, dimensions: tuple[int, int]) -> Block:
    labelled = _is_labelled(data)
    try:
        values = np.array(data.to_numpy(float, na_value=np.nan) if labelled else data, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{source} must be a table of numbers: {error}") from None
    if values.ndim not in dimensions:
        raise InputError(f"{source} needs a row for each instance, not the shape {values.shape}")
    values = values[:, None] if values.ndim == 1 else values
    names = data.index if labelled else range(len(values))
    titles = getattr(data, "columns", [f"{kind}_{column}" for column in range(values.shape[1])])
    return Block(source, list(map(str, names)), list(map(str, titles)), values)


def _by_position(block: Block, other: Block) -> Block:
    if len(block.names) != len(other.names):
        raise InputError(
            f"{block.source} has {len(block.names):,} rows, but {other.source} has "
            f"{len(other.names):,}"
        )
    return block._replace(names=other.names)


def _titled_costs(costs: Block, features: Block, data: object) -> Block:
    """Check the costs, and title those of a plain array by what they pay for."""
    if (wrong := (costs.values < 0) | np.isinf(costs.values)).any():
        row, column = np.argwhere(wrong)[0]
        raise InputError(f"costs: {costs.values[row, column]} on {costs.names[row]} is no cost")
    if hasattr(data, "columns"):
        return costs
    if len(costs.titles) not in (1, len(features.titles)):
        raise InputError(f"costs needs 1 column or {len(features.titles)}, not {len(costs.titles)}")
    return costs._replace(titles=["total"] if len(costs.titles) == 1 else features.titles)
