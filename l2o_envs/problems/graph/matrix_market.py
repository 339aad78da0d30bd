"""A graph's matrix in the Matrix Market format, as SuiteSparse and Network Repository have it."""

from io import BytesIO
from pathlib import Path

lazy from scipy.io import mminfo, mmread
lazy from scipy.sparse import coo_array

from l2o_envs.core.errors import InputError
from l2o_envs.core.files import name_of, read_lines
from l2o_envs.core.tables import number
from l2o_envs.problems.graph.conversion import from_object
from l2o_envs.problems.graph.instance import MAX_EDGES, MAX_VERTICES, GraphInstance

OPENING = r"\A%%?MatrixMarket"


def read_matrix_market(path: Path) -> GraphInstance:
    """Read a square matrix. A ``pattern`` has no weights."""
    text = _checked_text(read_lines(path))
    try:
        rows, _, entries, _, field, _ = mminfo(BytesIO(text))
        if rows > MAX_VERTICES or entries > 2 * MAX_EDGES or field == "complex":
            raise ValueError(
                f"a graph has up to {MAX_VERTICES:,} vertices and {MAX_EDGES:,} real weights"
            )
        matrix = coo_array(mmread(BytesIO(text), spmatrix=False))
    except (ValueError, OverflowError) as error:
        raise InputError(str(error)) from None
    graph = from_object(matrix.astype(bool) if field == "pattern" else matrix)
    return graph.replace(name=name_of(path))


def _checked_text(lines: list[str]) -> bytes:
    """SciPy takes ``2,5`` for 2, and ``2.5`` too if the file says ``integer``."""
    kept = []
    for place, line in enumerate(lines, 1):
        if cells := line.lower().replace("integer", "real").split():
            for cell in () if cells[0].startswith("%") else cells:
                number(cell, place)
            kept.append(" ".join(cells).replace("matrixmarket", "MatrixMarket") + "\n")
    return "".join(kept).encode()
