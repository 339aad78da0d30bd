"""CVRPLIB's ``.sol`` files, LKH-3's tours, and spreadsheets of stops."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from l2o_envs.core.arrays import Ints
from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import read_lines, write_lines
from l2o_envs.problems.tsp.stop_sheets import is_sheet, read_stops, write_stops
from l2o_envs.problems.tsp.tsplib import read_tour
from l2o_envs.problems.vrp.instance import VRPInstance
from l2o_envs.problems.vrp.routes import join_routes, objective, split_routes, tidy_routes

_ROUTE = re.compile(r"\s*route\s*#?\s*\d+\s*:(.*)", re.IGNORECASE | re.DOTALL)
_CUSTOMER = re.compile(r"[0-9]{1,9}")


@dataclass(frozen=True)
class GiantTour:
    """All routes as one cycle, in which node 0 and those beyond the customers are the depot."""

    nodes: Ints


def read_solution(path: Path) -> Ints | GiantTour:
    """Read the routes. Other lines, such as that with the cost, are passed over."""
    if (table := read_stops(path, ["route", "customer"])) is not None:
        routes, customers = table[table[:, 0].argsort(stable=True)].T
        return np.insert(customers, np.flatnonzero(np.diff(routes)) + 1, 0)
    with blame(path):
        lines = read_lines(path)
        if not any("TOUR_SECTION" in text.upper() for text in lines):
            found = [(line, _ROUTE.fullmatch(text)) for line, text in enumerate(lines, start=1)]
            if not (listed := [_customers(line, route[1]) for line, route in found if route]):
                raise InputError("it has no line like 'Route #1: 5 3 7', and no TOUR_SECTION")
            return join_routes(listed)
    return GiantTour(read_tour(path))


def _customers(line: int, text: str) -> list[int]:
    words = text.replace(",", " ").split()
    for word in words:
        if not _CUSTOMER.fullmatch(word):
            raise InputError(f"line {line}: {word[:40]!r} is not a customer's number")
    return list(map(int, words))


def tidy(instance: VRPInstance, solution: Any) -> Ints:
    """A solution in its one form. Only the instance tells a tour's customers from its depots."""
    if isinstance(solution, GiantTour):
        nodes = np.roll(solution.nodes, -solution.nodes.argmin())
        solution = np.where(nodes > instance.n, 0, nodes)
    return tidy_routes(instance, solution)


def route_lines(instance: VRPInstance, solution: Ints) -> list[str]:
    """A line for each route."""
    routes = enumerate(split_routes(solution), start=1)
    return [f"Route #{number}: {' '.join(map(str, route))}" for number, route in routes]


def write_solution(path: Path, instance: VRPInstance, solution: Ints) -> None:
    """Write a line for each route and the cost, or a spreadsheet if the name asks for one."""
    if is_sheet(path):
        routes = split_routes(solution)
        stops = np.concatenate(routes)
        numbers = np.repeat(np.arange(len(routes)) + 1, list(map(len, routes)))
        write_stops(path, instance.sites, stops, {"route": numbers, "customer": stops})
    else:
        cost = f"Cost {objective(instance, solution):.12g}"
        write_lines(path, [*route_lines(instance, solution), cost])
