"""TSPLIB's ``.tsp`` and ``.tour`` files."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import dropwhile
from pathlib import Path

import numpy as np

from l2o_envs.core.arrays import Array, Floats, Ints
from l2o_envs.core.errors import InputError, blame, choose
from l2o_envs.core.files import name_of, read_lines, write_lines
from l2o_envs.core.tables import is_value
from l2o_envs.problems.keyword_file import Entry, KeywordFile, number_lines, numbered_lines
from l2o_envs.problems.tsp.instance import (
    MAX_CITIES,
    MAX_MATRIX_CITIES,
    TSPInstance,
    checked_tour,
    objective,
)
from l2o_envs.problems.tsp.metrics import METRICS

#: Unrounded distances are written with this many digits, so that a tour's length fits 32 bits.
_DIGITS = 6
_PUNCTUATION = re.compile(r"""[][(),;"]|^\s*tour\s*[:=]""", re.IGNORECASE)
GEOMETRY_KEYWORDS = (
    "EDGE_WEIGHT_TYPE",
    "EDGE_WEIGHT_FORMAT",
    "EDGE_WEIGHT_SECTION",
    "NODE_COORD_TYPE",
    "NODE_COORD_SECTION",
    "DISPLAY_DATA_TYPE",
    "DISPLAY_DATA_SECTION",
)
#: Which cells (row, column) a layout lists. By symmetry, a triangle by columns is the other
#: triangle by rows.
_LAYOUTS: dict[str, Callable[[Ints, Ints], Array]] = {
    "FULL_MATRIX": lambda row, column: (row >= 0) & (column >= 0),
    "UPPER_ROW": np.less,
    "LOWER_COL": np.less,
    "LOWER_ROW": np.greater,
    "UPPER_COL": np.greater,
    "UPPER_DIAG_ROW": np.less_equal,
    "LOWER_DIAG_COL": np.less_equal,
    "LOWER_DIAG_ROW": np.greater_equal,
    "UPPER_DIAG_COL": np.greater_equal,
}


def read_instance(path: Path) -> TSPInstance:
    """Read a symmetric instance, which is named after its file."""
    file = KeywordFile(read_lines(path))
    file.accept_only(["TSP"], GEOMETRY_KEYWORDS)
    metric = file["EDGE_WEIGHT_TYPE"].word
    instance = TSPInstance(*read_geometry(file, metric, MAX_CITIES), metric, name_of(path))
    file.check_closed()
    return instance


def read_geometry(
    file: KeywordFile, metric: str, limit: int, nouns: tuple[str, str] = ("city", "cities")
) -> tuple[Floats | None, Floats | None]:
    """The coordinates and the matrix, as far as a file has them."""
    with blame(f"line {file['EDGE_WEIGHT_TYPE'].line}"):
        widths = choose("EDGE_WEIGHT_TYPE", metric, METRICS)[1]
    places: Entry | None
    if metric == "EXPLICIT":
        n = file.dimension(min(limit, MAX_MATRIX_CITIES))
        matrix = read_matrix(file["EDGE_WEIGHT_SECTION"], n, file["EDGE_WEIGHT_FORMAT"].word)
        places = file.get("NODE_COORD_SECTION") or file.get("DISPLAY_DATA_SECTION")
    elif "EDGE_WEIGHT_SECTION" in file:
        raise InputError(f"there is an EDGE_WEIGHT_SECTION, but the type is {metric}")
    else:
        n, matrix, places = file.dimension(limit), None, file["NODE_COORD_SECTION"]
    content = f"{widths[0]} coordinates"
    return places.table(n, widths, content, nouns)[:, 1:] if places else None, matrix


def read_matrix(section: Entry, n: int, layout: str) -> Floats:
    """Read a matrix in one of TSPLIB's layouts. Only a full one can be asymmetric."""
    lists = choose("EDGE_WEIGHT_FORMAT", layout, _LAYOUTS)
    # A cell on the diagonal, one above it and one below it stand for all the others.
    on, above, below = lists(np.array([0, 0, 1]), np.array([0, 1, 0])).tolist()
    count = on * n + (above + below) * math.comb(n, 2)
    weights = np.fromiter(section.numbers(), np.float64)
    if len(weights) != count:
        raise InputError(
            f"line {section.line}: {layout} with DIMENSION {n} has {count} weights, "
            f"but {len(weights)} follow"
        )
    matrix, listed = np.zeros((n, n)), lists(np.arange(n)[:, None], np.arange(n))
    matrix[listed] = weights
    return np.where(listed, matrix, matrix.T)


def write_instance(path: Path, instance: TSPInstance) -> None:
    """Write an instance. TSPLIB's distances are whole, so others are scaled up and rounded."""
    lines = [f"NAME : {' '.join(instance.name.split()) or path.stem}", "TYPE : TSP"]
    places, metric, weights = instance.coordinates, instance.metric, instance.matrix
    if metric in ("EUCLIDEAN", "GREAT_CIRCLE"):
        factor = 10.0 ** (_DIGITS - math.ceil(math.log10(instance.scale)))
        lines.append(f"COMMENT : distances are multiplied by {factor:g}")
        if metric == "EUCLIDEAN":
            places, metric = np.rint(places * factor), f"EUC_{places.shape[1]}D"
        else:
            weights, metric = np.rint(instance.distances() * factor), "EXPLICIT"
    lines += f"DIMENSION : {instance.n}", f"EDGE_WEIGHT_TYPE : {metric}"
    if weights is None:
        lines += "NODE_COORD_SECTION", *numbered_lines(places)
    else:
        lines += "EDGE_WEIGHT_FORMAT : FULL_MATRIX", "EDGE_WEIGHT_SECTION", *number_lines(weights)
    write_lines(path, [*lines, "EOF"])


def read_tour(path: Path) -> Ints:
    """Read a tour in TSPLIB's form, in Concorde's or as bare numbers. Number its cities from 0."""
    with blame(path):
        file = KeywordFile(lines := read_lines(path))
        if "TOUR_SECTION" in file or "TYPE" in file:
            file.accept_only(["TOUR"], ["TOUR_SECTION"])
        listed = file["TOUR_SECTION"] if "TOUR_SECTION" in file else _bare_list(lines)
        cities = np.fromiter(listed.numbers(), np.float64)
        cities = cities[: len(np.trim_zeros(cities + 1, "b"))]  # one -1 or more ends the section
        if (cities == -1).any():
            raise InputError("the file has more than one tour")
        if (cities % 1).any() or (abs(cities) > MAX_CITIES).any() or not len(cities):
            raise InputError("TOUR_SECTION must list the cities' numbers")
        if len(cities) > 1 and cities[0] == cities[-1]:
            cities = cities[:-1]
        n = file.dimension(MAX_CITIES) if "DIMENSION" in file else len(cities)
        first = int(cities.min() != 0)
        return checked_tour(cities.astype(np.int64), n, first) - first


def _bare_list(lines: Sequence[str]) -> Entry:
    """The lines of numbers, without a title, and without the count that Concorde puts first."""
    rows = ((line, _PUNCTUATION.sub(" ", text).split()) for line, text in enumerate(lines, 1))
    filled = [(line, words) for line, words in rows if words and words[0][0] != "#"]
    body = list(dropwhile(lambda row: not all(map(is_value, row[1])), filled))
    if not body:
        raise InputError("it has no TOUR_SECTION, and is no list of cities either")
    heading, rest = body[0][1], [word for _, words in body[1:] for word in words]
    if heading == [str(len(body) - 1)] * 2 and len(rest) == 3 * (len(body) - 1):
        body = [(line, words[:1]) for line, words in body[1:]]  # linkern lists edges and lengths
    elif heading == [str(len(rest))] and (len(rest) >= len(body) or heading[0] in rest):
        del body[0]
    return Entry(body[0][0], body=[(line, " ".join(words)) for line, words in body])


def write_tour(path: Path, instance: TSPInstance, tour: Ints) -> None:
    """Write a 0-based tour in TSPLIB's form, which numbers cities from 1."""
    lines = [
        f"NAME : {' '.join(instance.name.split()) or 'unnamed'}.tour",
        f"COMMENT : length {objective(instance, tour):.12g}",
        "TYPE : TOUR",
        f"DIMENSION : {instance.n}",
        "TOUR_SECTION",
        *(str(city + 1) for city in tour),
        "-1",
        "EOF",
    ]
    write_lines(path, lines)
