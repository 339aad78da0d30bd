"""Writing the files that the readers and the commands are given."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from cases import SEED, generated
from l2o_envs.problems import problem_named
from l2o_envs.problems.mip.conversion import to_model

DESCRIPTION = """performance_type: runtime
algorithm_cutoff_time: 100
default_steps: [all]
feature_steps: {{all: {{provides: {features}}}}}
"""


def table(header: str, columns: Callable, separator: str = " ", footer: str = "") -> Callable:
    """A writer of rows of numbers, between lines that may name the instance as ``x``."""

    def write(path: Path, x) -> None:
        rows, ends = np.column_stack(columns(x)), (header.format(x=x), footer.format(x=x))
        np.savetxt(path, rows, "%.10g", separator, "\n", *ends, comments="")

    return write


def customers(x, *more) -> list:
    return [np.arange(x.n + 1), x.coordinates, *(np.full(x.n + 1, value) for value in more)]


def items(x) -> list:
    return [np.arange(x.n), x.profits, x.weights]


def write_npy(path: Path, x) -> None:
    with path.open("wb") as file:
        np.save(file, x.coordinates)


def write_lp(path: Path, x) -> None:
    to_model(x)[0].writeProblem(str(lp := path.with_suffix(".lp")), verbose=False)
    lp.rename(path)


def write_jd(path: Path, n: int) -> None:
    """Customers with n trips between them."""
    nodes = math.isqrt(n)
    trips = np.argwhere(~np.eye(nodes, dtype=bool))
    lengths = np.random.default_rng(SEED).integers(1, 9999, trips.shape)
    head = f"DIMENSION : {nodes}\nCAPACITY : 9\nNODE_SECTION\n"
    head += "".join(f"{node},0,0,0,99999,0\n" for node in range(nodes)) + "DISTANCETIME_SECTION"
    table(head, lambda x: x, ",", "DEPOT_SECTION\n0")(path, [trips, lengths])


def write_gap(path: Path, n: int) -> None:
    """An assignment problem of 20 machines, with n variables."""
    rows = np.random.default_rng(SEED).integers(5, 50, (2 * 20, n // 20))
    table(f"1\n20 {n // 20}", lambda x: [x], footer=f"{n} " * 20)(path, rows)


SOLOMON = "A\nVEHICLE\nNUMBER CAPACITY\n{x.n} 10\nCUSTOMER\nCUST NO. XCOORD. YCOORD. DEMAND "
WANG_CHEN = "A\nCAPACITY\n{x.n} {x.n} 10\nCUST NO. XCOORD. YCOORD. DDEMAND PDEMAND"
MATRIX = "%%MatrixMarket matrix coordinate pattern symmetric\n{x.n} {x.n} {x.m}"
#: For the formats that are not their problem's own.
WRITERS = {
    "tsp csv": table("x,y", lambda x: [x.coordinates], ","),
    "tsp npy": write_npy,
    "vrp csv": table("id,x,y,demand,capacity", lambda x: customers(x, 0, 10), ","),
    "vrp solomon-exact": table(
        SOLOMON + "READY TIME DUE DATE SERVICE TIME", lambda x: customers(x, 0, 0, 99, 0)
    ),
    "vrp wang-chen": table(WANG_CHEN, lambda x: customers(x, 0, 0, 0, 99, 0)),
    "mip lp": write_lp,
    "knapsack jooken": table("{x.n}", items, footer="{x.capacity}"),
    "knapsack pisinger": table(
        "knapPI_1\nn {x.n}\nc {x.capacity}", lambda x: [*items(x), np.zeros(x.n)], ","
    ),
    "knapsack items": table("id,profit,weight", items, ",", "capacity,{x.capacity}"),
    "maxcut matrix-market": table(MATRIX, lambda x: [np.sort(x.edges)[:, ::-1] + 1]),
    "maxcut edges": table("source,target", lambda x: [x.edges], ","),
}


def written(problem: str, n: int, write: Callable | None = None) -> Path:
    rules = problem_named(problem)
    (write or rules.write)(path := Path(f"{n}{rules.suffix}"), generated(problem, n))
    return path


def write_runs(n: int) -> None:
    """Five solvers on n instances, each good where one of five features is low."""
    features = np.random.default_rng(SEED).random((n, 5))
    for name, values in ("features", features), ("runs", 1 + 50 * features):
        header = "instance," + ",".join(f"{name[0]}{column}" for column in range(5))
        table(header, lambda x: [np.arange(n), x], ",")(Path(f"{name}.csv"), values)


def write_aslib(n: int) -> None:
    """The same as an ASlib scenario."""
    features, names = np.random.default_rng(SEED).random((n, 5)), [f"f{k}" for k in range(5)]
    Path("description.txt").write_text(DESCRIPTION.format(features=names))
    runs = (f"{i},1,r{k},{1 + 50 * x:.3f},ok" for (i, k), x in np.ndenumerate(features))
    write_arff("algorithm_runs", ["algorithm", "runtime", "runstatus"], runs)
    rows = (f"{i},1,{','.join(map(str, row))}" for i, row in enumerate(features))
    write_arff("feature_values", names, rows)
    write_arff("feature_costs", ["all"], (f"{i},1,0.1" for i in range(n)))
    write_arff("feature_runstatus", ["all"], (f"{i},1,ok" for i in range(n)))
    write_arff("cv", ["fold"], (f"{i},1,{1 + i % 10}" for i in range(n)))


def write_arff(name: str, columns: list[str], rows: Iterable[str]) -> None:
    head = [f"@attribute {column} string" for column in ["instance_id", "repetition", *columns]]
    Path(f"{name}.arff").write_text("\n".join([f"@relation {name}", *head, "@data", *rows, ""]))
