"""A page for each registered environment, from the docstring that specifies it."""

import inspect
import re

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files

from episodes import EPISODES, animation
from l2o_envs.envs import COMPILED, ENVIRONMENTS, rules_of
from l2o_leaderboards.catalog import BENCHMARKS
from links import ROOT

REQUIRED = "Action", "Observation", "Rewards", "Episode end", "Arguments"
HEADINGS = *REQUIRED, "Attributes"


def on_files(files: Files, config: MkDocsConfig) -> None:
    for env_id in ENVIRONMENTS:
        if env_id not in EPISODES:
            raise PluginError(f"{env_id} needs a row in EPISODES, in manual/episodes.py")
        stem = f"environments/{_name(env_id)}"
        files.append(File.generated(config, f"{stem}.md", content=_page(env_id)))
        files.append(File.generated(config, f"{stem}.webp", content=animation(env_id)))


def _page(env_id: str) -> str:
    rules, name = rules_of(env_id), _name(env_id)
    introduction, sections = _sections(env_id)
    if env_id in COMPILED:
        sections["Arguments"] += (
            "\n\nIt also takes the [shared arguments](../environments.md#shared-arguments), "
            "and has a [vector form](../environments.md#many-at-once)."
        )
    episode = EPISODES[env_id]
    call = ", ".join(
        [f'"l2o_envs:{env_id}"', *(f"{k}={v!r}" for k, v in episode.arguments.items())]
    )
    boards = [
        f"[`{board}`](../standings/boards/{board}.html)"
        for board, benchmark in BENCHMARKS.items()
        if benchmark.problem is rules.problem and benchmark.environment in (None, env_id)
    ]
    parts = [
        f"# {name}",
        introduction,
        f"![An episode of {name}]({name}.webp)",
        f"{episode.player} plays this episode, with seed 0:",
        f"```python\nenv = gymnasium.make({call.replace("'", '"')})\n```",
        *(f"## {heading}\n\n{sections[heading]}" for heading in HEADINGS if heading in sections),
        "## See also",
        f"- [The guide](../{_guide(env_id)})\n"
        f"- Boards: {', '.join(boards) or 'none'}\n"
        f"- [The source](../../{rules.__module__.replace('.', '/')}.py)",
    ]
    return "\n\n".join(parts)


def _sections(env_id: str) -> tuple[str, dict[str, str]]:
    """A docstring in Markdown: its introduction, and the text under each heading."""
    text = inspect.getdoc(rules_of(env_id)).replace("``", "`")
    introduction, *rest = re.split(r"^(.+)\n-{3,}\n", text, flags=re.MULTILINE)
    sections = dict(zip(rest[::2], map(_definitions, rest[1::2]), strict=True))
    if not set(REQUIRED) <= sections.keys() <= set(HEADINGS):
        raise PluginError(f"{env_id}: its docstring's headings must be {', '.join(HEADINGS)}")
    return introduction, sections


def _definitions(text: str) -> str:
    """Turn each line that has an indented one below it into a term of a definition list."""

    def term(match: re.Match[str]) -> str:
        names = (f"`{name}`" for name in match[1].replace("`", "").split(", "))
        return f"\n{', '.join(names)}\n:   "

    return re.sub(r"^(\S.*)\n {4}", term, text, flags=re.MULTILINE).strip()


def _guide(env_id: str) -> str:
    """The page that the README's table gives an environment."""
    link = re.search(rf"\[`{env_id}`\]\(docs/(.*?)\)", (ROOT / "README.md").read_text())
    if link is None:
        raise PluginError(f"{env_id} needs a row in README.md, with a link to its guide")
    return link[1]


def _name(env_id: str) -> str:
    return env_id.removeprefix("l2o/").rpartition("-")[0]
