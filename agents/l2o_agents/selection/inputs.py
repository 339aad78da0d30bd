"""Checking that what a fitted selector is given matches what it was fitted to."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.errors import InputError
from l2o_envs.scenarios.menu import Menu
from l2o_envs.scenarios.table import RunTable


def feature_rows(given: Any, menu: Menu, needed: Ints) -> Floats:
    """Rows of all the menu's features, from an array, named columns or a table.

    Named columns may come in any order, and only the ``needed`` ones have to be there.
    """
    if isinstance(given, RunTable):
        columns = dict(zip(given.menu.features, given.features.T, strict=True))
        return _by_name(columns, len(given), menu, needed)
    if hasattr(given, "keys"):
        columns = {str(name): given[name] for name in given.keys()}  # noqa: SIM118
        count = max(map(np.size, columns.values()), default=len(given) or 1)
        return _by_name(columns, count, menu, needed)
    rows = np.atleast_2d(_numbers(given, "the features"))
    if rows.shape[1:] != (len(menu.features),):
        raise InputError(f"expected rows of {len(menu.features)} features, not shape {rows.shape}")
    return rows


def _by_name(columns: dict[str, Any], count: int, menu: Menu, needed: Ints) -> Floats:
    rows = np.full((count, len(menu.features)), np.nan)
    for column in needed:
        if (name := menu.features[column]) not in columns:
            raise InputError(f"the selector needs the feature {name!r}, which is absent")
        values = np.atleast_1d(_numbers(columns[name], f"the values of {name!r}"))
        if values.shape != (count,):
            raise InputError(f"the feature {name!r} has {values.size} values for {count} rows")
        rows[:, column] = values
    return rows


def _numbers(values: Any, what: str) -> Floats:
    try:
        if hasattr(values, "isna"):  # pandas has a missing value that is no float
            values = np.where(values.isna(), np.nan, values.to_numpy(object))
        return np.asarray(values, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be numbers: {error}") from None


def check_same_choices(fitted: Menu, offered: Menu) -> None:
    """Raise unless two menus number their actions and features alike. Cutoffs may differ."""
    if offered is fitted:
        return
    _check_same("solver", fitted.solvers, offered.solvers)
    _check_same("feature", fitted.features, offered.features)
    _check_same("feature group", *([group.name for group in m.groups] for m in (fitted, offered)))
    if _aim(fitted) != _aim(offered):
        raise InputError(f"the selector was fitted for {_aim(fitted)}, not for {_aim(offered)}")
    if fitted.spans != offered.spans:
        raise InputError("the scenario groups its features otherwise than the selector's did")


def _check_same(kind: str, fitted: Sequence[str], offered: Sequence[str]) -> None:
    if fitted == offered:
        return
    if lacking := set(fitted) - set(offered):
        raise InputError(f"the selector knows a {kind} {min(lacking)!r}, which the scenario lacks")
    if extra := set(offered) - set(fitted):
        raise InputError(f"the selector was fitted without the scenario's {kind} {min(extra)!r}")
    raise InputError(f"the scenario lists its {kind}s in another order than the selector's did")


def _aim(menu: Menu) -> str:
    return "runtime" if menu.cutoff else "a high quality" if menu.maximize else "a low quality"
