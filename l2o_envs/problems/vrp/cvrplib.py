"""CVRPLIB's ``.vrp`` files, with the keywords that VRPLIB and LKH-3 add to them."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from l2o_envs.core.arrays import Floats, Ints
from l2o_envs.core.errors import InputError
from l2o_envs.core.files import name_of, read_lines, write_lines
from l2o_envs.problems.keyword_file import KeywordFile, number_lines, numbered_lines
from l2o_envs.problems.tsp.tsplib import GEOMETRY_KEYWORDS, read_geometry, read_matrix
from l2o_envs.problems.vrp.instance import MAX_CUSTOMERS, TENTHS, VRPInstance

#: Finds these files among others.
OPENING = r"^\s*TYPE\s*:\s*\w*VRP(?!SDP)|^\s*DEMAND_SECTION"
NODES = "node", "nodes"
#: A window that closes this late never does.
_NEVER = 1e30
_VISITS = "PICKUP_AND_DELIVERY_SECTION"
#: Each type, and the parameters without which a file of that type has lost a section.
_TYPES = {
    **dict.fromkeys(["CVRP", "ACVRP", "DCVRP", "VRP"], ("demands",)),
    **dict.fromkeys(["VRPTW", "CVRPTW"], ("demands", "windows")),
    **dict.fromkeys(["VRPSPD", "VRPSDP"], ("demands", "pickups")),
    "VRPSPDTW": ("demands", "pickups", "windows"),
}
#: For each section, its parameters and the columns that follow a node's number.
_SECTIONS: dict[str, tuple[dict[str, Any], int, str]] = {
    "DEMAND_SECTION": ({"demands": 1}, 1, "its demand"),
    "LINEHAUL_SECTION": ({"demands": 1}, 1, "its demand"),
    "BACKHAUL_SECTION": ({"pickups": 1}, 1, "its pickup"),
    "TIME_WINDOW_SECTION": ({"windows": [1, 2]}, 2, "its earliest and latest time"),
    "SERVICE_TIME_SECTION": ({"service": 1}, 1, "its service time"),
    _VISITS: (
        {"windows": [2, 3], "service": 4, "pickups": 5, "demands": 6},
        6,
        "a 0, its earliest, latest and service time, its pickup and its delivery",
    ),
}
_SETTINGS = {
    "VEHICLES": "vehicles",
    "VEHICLES_FIXED_COST": "vehicle_cost",
    "VEHICLES_UNIT_DISTANCE_COST": "distance_cost",
    "SERVICE_TIME": "service",
}
_OTHERS = "CAPACITY", "DISTANCE", "DEPOT_SECTION", "TRAVEL_TIME_SECTION"


def read_instance(path: Path, euclidean: str | None = None) -> VRPInstance:
    """Read an instance. ``euclidean`` is a metric to stand for the file's own Euclidean one."""
    file = KeywordFile(read_lines(path))
    file.accept_only(_TYPES, [*GEOMETRY_KEYWORDS, *_SECTIONS, *_SETTINGS, *_OTHERS])
    n, metric = file.dimension(MAX_CUSTOMERS + 1), _metric(file, euclidean)
    plain = "EUCLIDEAN" if metric == TENTHS else metric
    coordinates, matrix = read_geometry(file, plain, n, NODES)
    given, order = _node_data(file, n)
    given |= {"matrix": matrix, "coordinates": coordinates}
    if "TRAVEL_TIME_SECTION" in file:
        given["times"] = read_matrix(file["TRAVEL_TIME_SECTION"], n, "FULL_MATRIX")
    for name, values in given.items():
        if values is not None:
            given[name] = values[np.ix_(order, order) if name in ("matrix", "times") else order]
    if "service" in given and "SERVICE_TIME" in file:
        raise InputError(f"line {file['SERVICE_TIME'].line}: a section has the service times too")
    given |= {name: file[key].number() for key, name in _SETTINGS.items() if key in file}
    if "DISTANCE" in file and file["DISTANCE"].number():
        given["windows"] = _working_day(file, given, n)
    if "DEPOT_SECTION" not in file or list(file)[-1] != "DEPOT_SECTION":
        file.check_closed()
    return VRPInstance(
        **given, capacity=file["CAPACITY"].number(), metric=metric, name=name_of(path)
    )


def _metric(file: KeywordFile, euclidean: str | None) -> str:
    metric = (entry := file["EDGE_WEIGHT_TYPE"]).word.replace("EXACT_2D", "EUCLIDEAN")
    if euclidean and metric not in ("EUC_2D", "EUCLIDEAN", TENTHS):
        raise InputError(f"line {entry.line}: this format is for EUC_2D, not for {entry.word}")
    return euclidean or metric


def _node_data(file: KeywordFile, n: int) -> tuple[dict[str, Any], Ints]:
    """What the sections say of each node, and the order that puts the depot first."""
    given: dict[str, Any] = {}
    first = 1
    for keyword in filter(_SECTIONS.__contains__, file):
        columns, width, content = _SECTIONS[keyword]
        if twice := given.keys() & columns:
            raise InputError(f"line {file[keyword].line}: the {min(twice)} are given twice")
        table = file[keyword].table(n, (width,), content, NODES)
        given |= {name: table[:, column] for name, column in columns.items()}
        first = int(table[0, 0])
    for name in _TYPES[file["TYPE"].word if "TYPE" in file else "CVRP"]:
        if name not in given:
            section = next(key for key, (columns, *_) in _SECTIONS.items() if name in columns)
            raise InputError(f"{section} is missing")
    if "windows" in given:
        given["windows"] = np.where(given["windows"] >= _NEVER, math.inf, given["windows"])
    depot = read_depot(file, range(first, first + n)) - first
    return given, np.append(depot, np.delete(np.arange(n), depot))


def read_depot(file: KeywordFile, nodes: range) -> int:
    """The number of the one depot, which is the first node unless the file says otherwise."""
    if "DEPOT_SECTION" not in file:
        return nodes[0]
    section = file["DEPOT_SECTION"]
    depots = [node for node in section.numbers() if node != -1]
    if len(depots) != 1:
        raise InputError(f"line {section.line}: one depot is supported, not {len(depots)}")
    if depots[0] not in nodes:
        raise InputError(f"line {section.line}: the depot {depots[0]:g} is not one of the nodes")
    return int(depots[0])


def _working_day(file: KeywordFile, given: dict[str, Any], n: int) -> Floats:
    """``DISTANCE`` limits a route's length plus its service times, as the depot's window can."""
    windows: Floats = given.get("windows", np.tile([0, math.inf], (n, 1)))
    if "times" in given or windows[:, 0].any():
        raise InputError(
            f"line {file['DISTANCE'].line}: DISTANCE is not supported together with travel times "
            "or with windows that open after 0"
        )
    windows[0, 1] = min(windows[0, 1], file["DISTANCE"].number())
    return windows


def write_instance(path: Path, instance: VRPInstance) -> None:
    """Write an instance exactly, with no keyword that it does not need."""
    settings = {"VEHICLES": instance.vehicles, "CAPACITY": instance.capacity}
    if instance.vehicle_cost or instance.distance_cost != 1:
        settings["VEHICLES_FIXED_COST"] = instance.vehicle_cost
        settings["VEHICLES_UNIT_DISTANCE_COST"] = instance.distance_cost
    kind, sections = _node_sections(instance)
    planar = instance.metric == "EUCLIDEAN" and instance.coordinates.shape[1] == 2
    lines = [
        f"NAME : {' '.join(instance.name.split()) or name_of(path)}",
        f"TYPE : {'ACVRP' if kind == 'CVRP' and not instance.symmetric else kind}",
        f"DIMENSION : {instance.n + 1}",
        *(f"{key} : {x}".removesuffix(".0") for key, x in settings.items() if x is not None),
        f"EDGE_WEIGHT_TYPE : {'EXACT_2D' if planar else instance.metric}",
    ]
    if instance.matrix is not None:
        lines += "EDGE_WEIGHT_FORMAT : FULL_MATRIX", "EDGE_WEIGHT_SECTION"
        lines += number_lines(instance.matrix)
    lines += "NODE_COORD_SECTION", *numbered_lines(instance.coordinates), *sections
    if instance.times is not None:
        lines += "TRAVEL_TIME_SECTION", *number_lines(instance.times)
    write_lines(path, [*lines, "DEPOT_SECTION", "1", "-1", "EOF"])


def _node_sections(instance: VRPInstance) -> tuple[str, list[str]]:
    """The type and the sections: LKH-3's where there are pickups, and else VRPLIB's."""
    windows, service = np.minimum(instance.windows, _NEVER), instance.service
    windowed = instance.timed or windows[:, 0].any()
    if instance.pickups.any():
        columns = 0 * service, windows, service, instance.pickups, instance.demands
        return "VRPSPDTW" if windowed else "VRPSPD", [_VISITS, *numbered_lines(*columns)]
    lines = ["DEMAND_SECTION", *numbered_lines(instance.demands)]
    if windowed:
        lines += "TIME_WINDOW_SECTION", *numbered_lines(windows)
    if service.any():
        lines += "SERVICE_TIME_SECTION", *numbered_lines(service)
    return "VRPTW" if windowed else "CVRP", lines
