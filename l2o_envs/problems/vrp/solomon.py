"""Solomon's tables (1987), and those that Wang and Chen (2012) and CEPS derived from them.

Titles stand above a line of numbers for the fleet, and above a line for each node.
"""

from pathlib import Path
from typing import Any

from l2o_envs.core.arrays import Floats
from l2o_envs.core.errors import InputError
from l2o_envs.core.files import name_of, read_lines
from l2o_envs.core.tables import is_value
from l2o_envs.problems.keyword_file import Entry
from l2o_envs.problems.vrp.cvrplib import NODES
from l2o_envs.problems.vrp.instance import MAX_CUSTOMERS, VRPInstance

#: The titles that tell the two layouts.
OPENING = r"CUST\s+NO\.?\s+XCOORD\.?\s+YCOORD\.?\s+DEMAND\s+READY"
PICKUP_OPENING = r"CUST\s+NO\.?\s+XCOORD\.?\s+YCOORD\.?\s+DDEMAND\s+PDEMAND"


def read_solomon(path: Path, metric: str) -> VRPInstance:
    """Read Solomon's layout."""
    fleet, nodes = _parts(path)
    vehicles, capacity = _fleet(fleet, (2,), "the number of vehicles and their capacity")
    table = _table(nodes, 6, "x, y, demand, ready time, due date and service time")
    return VRPInstance(
        table[:, :2],
        table[:, 2],
        capacity,
        metric=metric,
        windows=table[:, 3:5],
        service=table[:, 5],
        vehicles=vehicles,
        name=name_of(path),
    )


def read_wang_chen(path: Path) -> VRPInstance:
    """Read Wang and Chen's layout, to which CEPS adds the cost of a vehicle."""
    fleet, nodes = _parts(path)
    content = "the numbers of customers and vehicles, the capacity, and perhaps a dispatching cost"
    customers, vehicles, capacity, *cost = _fleet(fleet, (3, 4), content)
    table = _table(nodes, 7, "x, y, delivery, pickup, ready time, due date and service time")
    if customers != len(nodes.body) - 1:
        raise InputError(
            f"line {fleet.line}: there are to be {customers:g} customers, "
            f"but a depot and {len(nodes.body) - 1} follow"
        )
    return VRPInstance(
        table[:, :2],
        table[:, 2],
        capacity,
        pickups=table[:, 3],
        windows=table[:, 4:6],
        service=table[:, 6],
        vehicles=vehicles,
        vehicle_cost=sum(cost),
        name=name_of(path),
    )


def _parts(path: Path) -> tuple[Entry, Entry]:
    """The line after the title ``CAPACITY``, and those after the title ``XCOORD``."""
    lines = [
        (line, text)
        for line, text in enumerate(map(str.strip, read_lines(path)), start=1)
        if text and text[0] != "#"
    ]
    fleet, nodes = (_after(title, lines) for title in ("CAPACITY", "XCOORD"))
    if len(nodes) > MAX_CUSTOMERS + 1:
        raise InputError(f"{len(nodes) - 1:,} customers are above the limit of {MAX_CUSTOMERS:,}")
    return Entry(fleet[0][0], body=fleet[:1]), Entry(nodes[0][0], body=nodes)


def _after(title: str, lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    for index, (_, text) in enumerate(lines[:-1]):
        if title in text.upper() and is_value(lines[index + 1][1].split()[0]):
            return lines[index + 1 :]
    raise InputError(f"there is no title {title} with numbers below it")


def _fleet(entry: Entry, widths: tuple[int, ...], content: str) -> list[Any]:
    values = [int(x) if x.is_integer() else x for x in entry.numbers()]
    if len(values) not in widths:
        raise InputError(f"line {entry.line}: expected {content}, but found {len(values)} values")
    return values


def _table(nodes: Entry, width: int, content: str) -> Floats:
    return nodes.table(len(nodes.body), (width,), f"its {content}", NODES)[:, 1:]
