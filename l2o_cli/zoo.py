"""``l2o zoo``."""

import json
import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from l2o_cli import options
from l2o_cli.output import print_json, print_table, printable
lazy import l2o_zoo
lazy from l2o_envs.core.errors import blame
lazy from l2o_leaderboards import standings
lazy from l2o_leaderboards.boards.columns import format_score
lazy from l2o_zoo.address import is_address
lazy from l2o_zoo.card import ModelCard, checksum
lazy from l2o_zoo.publishing import Score, training_facts
lazy from l2o_zoo.store import card_content, folder_of, name_of

app = Typer(help="Download, describe and publish models.", no_args_is_help=True)

Source = Annotated[
    str,
    Argument(help="A name from 'l2o list models', a folder, hf://..., https://... or SB3's zip."),
]


@app.command()
def pull(
    address: Annotated[str, Argument(help="hf://owner/repo[@revision], or https://host/folder.")],
    as_json: options.Json = False,
) -> None:
    """Download a model into the cache, or bring the cached one up to date."""
    shipped = address.removeprefix("zoo:") in l2o_zoo.names()
    folder = folder_of(address) if shipped else l2o_zoo.pull(address)
    pin = checksum(card_content(folder))
    if as_json:
        print_json({"model": address, "folder": str(folder), "card_sha256": pin})
    elif shipped:
        print(f"{address} comes with the package, in {folder}")
    else:
        print(printable(f"{address} is in {folder}"))
        print(printable(f"This very version is {address.partition('#')[0]}#sha256={pin}"))


@app.command()
def show(model: Source, as_json: options.Json = False) -> None:
    """Describe a model: its class, settings, training and scores."""
    content = card_content(model)
    with blame(model):
        card = ModelCard.from_json(content)
    name, pin, scores = name_of(model), checksum(content), _scores(model)
    if as_json:
        more = {"card_sha256": pin, "scores": [row._asdict() for row in scores]}
        print_json({"model": name, **card.model_dump(mode="json"), **more})
        return
    facts = {
        "model": name,
        "summary": card.summary,
        "environment": card.environment,
        "class": card.kind + (f", from the package {card.package}" if card.package else ""),
        "settings": json.dumps(card.settings),
        "trainer": card.recipe and card.recipe.trainer.model_dump_json(),
        **training_facts(card),
        "weights' sha256": card.sha256,
        "card's sha256": pin,
    }
    for fact, value in facts.items():
        if value:
            print(printable(f"{fact:<20}{value}"))
    if scores:
        print()
        rows = [[*row[:3], format_score(row.metric, row.score)] for row in scores]
        print_table(["benchmark", "agent", "metric", "score>"], rows)


@app.command()
def export(
    model: Source,
    out: Annotated[Path, Option(help="The folder to write. No file in it is overwritten.")],
    repo: Annotated[str, Option(help="Its name on the Hub, for the card.")] = "OWNER/REPO",
    license: Annotated[str | None, Option(help="The Hub's id of a licence, such as mit.")] = None,
    as_json: options.Json = False,
) -> None:
    """Write a folder that is ready for the Hugging Face Hub, with its model card."""
    files = l2o_zoo.export(model, out, repo=repo, license=license, scores=_scores(model))
    upload = shlex.join(["hf", "upload", repo, str(out), "."])
    if as_json:
        print_json({"folder": str(out), "files": [path.name for path in files], "upload": upload})
    else:
        print(printable(f"Wrote {', '.join(path.name for path in files)} into {out}"))
        print("To publish it:\n  hf auth login", printable(upload), sep="\n  ")
        print(f"Then anyone can use --agent hf://{repo}")


def _scores(model: str) -> list[Score]:
    """Its rows on the published boards. A path could be anyone's, so it has none."""
    name = name_of(model)
    if not (name.startswith("zoo:") or is_address(name)):
        return []
    rows = (row for row in standings() if row.agent.partition(" (")[0] == name)
    return [Score(row.benchmark, row.agent, row.metric, row.score) for row in rows]
