"""A program as a reader collects it."""

import math
from array import array

from scipy.sparse import coo_array

from l2o_envs.core.errors import InputError
from l2o_envs.problems.mip.instance import MAX_VARIABLES, MIPInstance


class Draft:
    """Variables, rows and coefficients so far. ``columns`` has each variable's number by name."""

    def __init__(self) -> None:
        self.maximize, self.offset = False, 0.0
        self.columns: dict[str, int] = {}
        self.costs, self.lower, self.upper = list[float](), list[float](), list[float]()
        self.integer: list[bool] = []
        self.row_names, self.row_low, self.row_high = list[str](), list[float](), list[float]()
        self.entry_rows, self.entry_columns, self.entries = array("i"), array("i"), array("d")

    def column(self, name: str) -> int:
        """A variable's number. A new one is continuous and not negative."""
        if (column := self.columns.get(name)) is None:
            if "\N{REPLACEMENT CHARACTER}" in name:  # two names might have become one
                raise InputError(f"the name {quoted(name)} is not UTF-8; save the file as UTF-8")
            if len(self.costs) == MAX_VARIABLES:
                raise InputError(f"there are more than the limit of {MAX_VARIABLES:,} variables")
            column = self.columns[name] = len(self.costs)
            self.costs.append(0.0)
            self.lower.append(0.0)
            self.upper.append(math.inf)
            self.integer.append(False)
        return column

    def add_row(self, name: str, low: float, high: float) -> int:
        """Add a row without coefficients, and return its number."""
        self.row_names.append(name)
        self.row_low.append(low)
        self.row_high.append(high)
        return len(self.row_names) - 1

    def add_entry(self, row: int, column: int, value: float) -> None:
        """Add to a coefficient."""
        self.entry_rows.append(row)
        self.entry_columns.append(column)
        self.entries.append(value)

    def add_entries(self, row: int, columns: list[int], values: list[float]) -> None:
        """Add to several coefficients of a row."""
        self.entry_rows.fromlist([row] * len(columns))
        self.entry_columns.fromlist(columns)
        self.entries.fromlist(values)

    def finish(self, name: str) -> MIPInstance:
        """The program."""
        if not self.columns:
            raise InputError("there is no variable")
        shape = len(self.row_names), len(self.columns)
        return MIPInstance(
            self.costs,
            coo_array((self.entries, (self.entry_rows, self.entry_columns)), shape),
            self.row_low,
            self.row_high,
            lower=self.lower,
            upper=self.upper,
            integer=self.integer,
            maximize=self.maximize,
            offset=self.offset,
            variable_names=list(self.columns),
            row_names=self.row_names,
            name=name,
        )


def quoted(text: str) -> str:
    """A piece of a file, for a message."""
    return repr(text[:40])


def lone_negative_bound(name: str, remedy: str) -> InputError:
    """The error for a variable whose lower bound some solvers take for 0, and others for none."""
    return InputError(
        f"{quoted(name)} has a negative upper bound and no lower one, which solvers read "
        f"differently; {remedy}"
    )


def unsupported(what: str) -> InputError:
    """The error for whatever is beyond a mixed-integer linear program."""
    return InputError(f"{what} are not supported; a program must be linear")
