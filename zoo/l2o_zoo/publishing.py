"""A model's folder with a README, ready for the Hugging Face Hub or any web server."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from l2o_envs.core.errors import InputError
from l2o_envs.core.files import check_writable, write_atomically
from l2o_envs.core.problem import PathLike
from l2o_zoo.card import CARD, ModelCard, checksum
from l2o_zoo.store import files_of, name_of

README = "README.md"
#: Stands where the user has not named a repository.
SOME_REPO = "OWNER/REPO"


class Score(NamedTuple):
    """A row of a leaderboard. ``agent`` has the settings that the model played with."""

    benchmark: str
    agent: str
    metric: str
    score: float


def export(
    source: PathLike,
    out: PathLike,
    *,
    repo: str = SOME_REPO,
    license: str | None = None,
    scores: Sequence[Score] = (),
) -> list[Path]:
    """Copy a model into a folder and describe it there. No file is ever replaced by another.

    Parameters
    ----------
    repo
        Its name to be on the Hub, for the README's examples.
    license
        The Hub's identifier of one, such as ``mit``, which is that of the zoo's own models.
    """
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", repo, re.ASCII):
        raise InputError(f"a repository is named owner/repo, not {repo!r}")
    files, name = files_of(source), name_of(source)
    title = Path(out).resolve().name if repo == SOME_REPO else repo.partition("/")[2]
    card = ModelCard.from_json(files[CARD])
    license = license.lower() if license else "mit" if name.startswith("zoo:") else None
    facts = _front_matter(card, title, license, scores)
    sections = _sections(card, title, f"hf://{repo}", checksum(files[CARD]), scores)
    text = f"---\n{yaml.safe_dump(facts, sort_keys=False)}---\n\n" + "\n\n".join(sections) + "\n"
    contents = {Path(out, file): x for file, x in (files | {README: text.encode()}).items()}
    for path, content in contents.items():
        check_writable(path)
        if path.is_symlink() or (path.exists() and path.read_bytes() != content):
            raise InputError(f"{path}: it exists, and is not overwritten; choose another folder")
    for path, content in contents.items():
        write_atomically(path, content)
    return list(contents)


def training_facts(card: ModelCard) -> dict[str, str]:
    """What a model took to make, as far as its card says."""
    facts = {"fitted to the data": card.fitted_to} if card.fitted_to else {}
    if cost := card.training:
        time = f"{cost.seconds:,.0f} s, {cost.cpu_seconds:,.0f} CPU seconds"
        facts |= {
            "training time": time if cost.seconds else "",
            "steps": f"{cost.steps:,}" if cost.steps else "",
            "updates": f"{cost.updates:,}" if cost.updates else "",
            "hardware": cost.hardware,
            "seed": "" if cost.seed is None else str(cost.seed),
            "earlier training": cost.earlier,
            "started from": cost.started_from or "",
            "versions": ", ".join(f"{name} {version}" for name, version in cost.versions.items()),
        }
    return {name: value for name, value in facts.items() if value}


def _front_matter(
    card: ModelCard, title: str, license: str | None, scores: Sequence[Score]
) -> dict[str, Any]:
    task = "reinforcement-learning"
    results = [
        {
            "task": {"type": task},
            "dataset": {"name": row.benchmark, "type": row.benchmark},
            "metrics": [{"type": row.metric, "name": row.agent, "value": row.score}],
        }
        for row in scores
    ]
    facts: dict[str, Any] = {
        "library_name": "l2o-envs",
        "license": license,
        "pipeline_tag": task,
        "tags": ["l2o-envs", "combinatorial-optimization", card.environment.rpartition("/")[2]],
        "model-index": results and [{"name": title, "results": results}],
    }
    return {name: value for name, value in facts.items() if value}


def _sections(
    card: ModelCard, title: str, address: str, pin: str, scores: Sequence[Score]
) -> Iterator[str]:
    yield f"# {_text(title)}"
    if card.summary:
        yield _text(card.summary)
    yield f"A model of the class {_text(card.kind)}, for {_text(card.environment)} of l2o-envs."
    yield "## Loading"
    yield (
        "Install l2o-envs, for a neural model with its `agents` extra"
        + (f", and the package `{card.package}`." if card.package else ".")
        + " Neither file holds code or a pickle."
    )
    yield f'```python\nimport l2o_zoo\n\nagent = l2o_zoo.load("{address}")\n```'
    benchmark = scores[0].benchmark if scores else "BENCHMARK"
    yield f"```sh\nl2o bench {benchmark} --agent {address}\n```"
    yield f"To be sure of this very version, load `{address}#sha256={pin}`."
    if scores:
        yield "## Leaderboard scores"
        rows = [[row.benchmark, row.agent, row.metric, f"{row.score:.6g}"] for row in scores]
        yield _table(["Benchmark", "Agent and settings", "Metric", "Score"], rows)
        yield "Gaps, ratios and failures are in percent. Less is better, except of a factor."
    yield "## Training"
    facts = list(training_facts(card).items())
    yield _table(["Fact", "Value"], facts) if facts else "Its cost was not recorded."
    recipe = card.recipe and card.recipe.model_dump()
    for heading, content in ("Recipe", recipe), ("Settings", card.settings):
        if content:
            yield f"## {heading}\n\n```json\n{json.dumps(content, indent=2)}\n```"


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *([*map(_text, row)] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _text(words: str) -> str:
    """Words from a card as one line in which Markdown sees no markup."""
    return re.sub(r"([\\`*_\[\]<>|&#~$]|^[-+=])", r"\\\1", " ".join(words.split()))
