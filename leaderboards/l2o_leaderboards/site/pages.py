"""The site's files: which there are, what they are called, and what each template is given."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

import l2o_zoo
from l2o_leaderboards.boards.columns import COLUMNS, as_csv, format_score
from l2o_leaderboards.boards.pictures import read_picture
from l2o_leaderboards.boards.ranking import Board, Row
from l2o_leaderboards.catalog import BENCHMARKS
from l2o_leaderboards.entrants import TRACKS, Track
from l2o_leaderboards.site.plot import Plot
from l2o_zoo.publishing import training_facts

#: The headings of the overview. Any other task is called by its name.
_TASKS = {
    "tsp": "Travelling salesman",
    "vrp": "Vehicle routing",
    "vertex-cover": "Vertex cover",
    "maxcut": "Maximum cut",
    "knapsack": "Knapsack",
    "cranes": "Quay cranes",
    "selection": "Solver selection",
    "configuration": "Algorithm configuration",
    "portfolio": "Parallel portfolios",
    "generation": "Hard instances",
    "heuristic": "Primal heuristics in branch and bound",
    "branching": "Branching",
    "pump": "Feasibility pump",
}


class Table(NamedTuple):
    """The rows of one track, each by its place on the board."""

    track: Track | None
    ranked: dict[int, Row]
    unranked: dict[int, Row]
    references: dict[int, Row]


def site_files(boards: Sequence[Board]) -> Iterator[tuple[str, bytes]]:
    """Each file's path within the site, and its content."""
    cards = {name: l2o_zoo.describe(name) for name in l2o_zoo.names()}
    templates = _templates(models={f"zoo:{name}": file_stem(name) for name in cards})

    def page(path: str, template: str, **facts: Any) -> tuple[str, bytes]:
        text = templates.get_template(template).render(root="../" * path.count("/"), **facts)
        return path, text.encode(errors="replace")

    tasks = defaultdict[str, list[Board]](list)
    for board in boards:
        name, task = board.benchmark.name, board.benchmark.problem_name
        stem, picture = f"boards/{file_stem(name)}", name in BENCHMARKS and read_picture(name)
        tasks[_TASKS.get(task, task)].append(board)
        yield page(f"{stem}.html", "board.html", board=board, plot=Plot(board), picture=picture)
        yield f"{stem}.csv", as_csv(board.rows).encode(errors="replace")
        if picture:
            yield f"{stem}.png", picture.content
    for name, card in cards.items():
        rows = [
            (board, place, row)
            for board in boards
            for place, row in enumerate(board.rows)
            if row.name == f"zoo:{name}"
        ]
        yield page(f"models/{file_stem(name)}.html", "model.html", name=name, card=card, rows=rows)
    yield page("index.html", "index.html", boards=boards, tasks=tasks, cards=cards)
    for path in Path(__file__).with_name("static").iterdir():
        yield path.name, path.read_bytes()


def file_stem(name: str) -> str:
    """A name that is safe in a path and in an address, and that no other name gets."""
    plain = re.sub("[^a-z0-9]+", "-", name.lower())[:60].strip("-")
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()
    return name if name and plain == name else f"{plain}_{digest[:12]}"


def _tables(board: Board) -> list[Table]:
    tables: dict[Track | None, Table] = {}
    for place, row in enumerate(board.rows):
        table = tables.setdefault(row.track, Table(row.track, {}, {}, {}))
        apart = table.references if row.status == "reference" else table.unranked
        (table.ranked if row.rank else apart)[place] = row
    return list(tables.values())


def _sentence(text: str) -> str:
    """With a full stop, and a capital unless it begins with a name such as ``tsp-attention``."""
    return text and re.sub("^[a-z]+ ", lambda word: word[0].title(), text).removesuffix(".") + "."


def _templates(**facts: Any) -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(
        facts,
        COLUMNS=COLUMNS,
        TRACKS=TRACKS,
        version=version("l2o-envs"),
        tables=_tables,
        format_score=format_score,
        training_facts=training_facts,
    )
    templates.filters.update(
        stem=file_stem,
        percent=lambda share: f"{share:.2%}",
        sentence=_sentence,
        json=json.dumps,
    )
    return templates
