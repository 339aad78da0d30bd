"""Brings the files that pages link to into the site, so that one link serves GitHub and the site.

A link in any page is relative to that page's place in the repository. README.md is the home page.
Any other file outside docs/ gets a page under repository/, and so do those that it links to.
"""

import posixpath
import re
from functools import partial
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.plugins import event_priority
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
#: Code, which stays as it is, or else the path of a link or an image.
_LINK = re.compile(
    r"""(?P<code> ^(?P<fence>`{3,}) [\s\S]*? ^(?P=fence) | `[^`\n]*` )
    | (?: (?<=\]\() | (?<=src=") ) (?P<path>[^\s)#":]+) (?=[)#"])""",
    re.MULTILINE | re.VERBOSE,
)


@event_priority(-50)
def on_files(files: Files, config: MkDocsConfig) -> None:
    places = [f"docs/{page.src_uri}" for page in files.documentation_pages()]

    def include(place: str) -> None:
        if place not in places and not place.startswith("docs/") and (ROOT / place).exists():
            places.append(place)
            files.append(File.generated(config, _uri(place), content=_markdown(ROOT / place)))

    def relinked(place: str, match: re.Match[str]) -> str:
        if match["code"]:
            return match[0]
        target = posixpath.normpath(posixpath.join(posixpath.dirname(place), match["path"]))
        include(target)
        return posixpath.relpath(_uri(target), posixpath.dirname(_uri(place)) or ".")

    include("README.md")
    for place in places:  # which grows
        page = files.src_uris[_uri(place)]
        page.content_string = _LINK.sub(partial(relinked, place), page.content_string)


def _uri(place: str) -> str:
    """Where a path of the repository is in the site."""
    if place == "README.md":
        return "index.md"
    if place.startswith("docs/"):
        return place.removeprefix("docs/")
    visible = re.sub(r"(^|/)\.", r"\1", place)  # GitHub Pages drops hidden folders
    return f"repository/{visible.removesuffix('.md')}.md"


def _markdown(path: Path) -> str:
    if path.suffix == ".md":
        return path.read_text()
    if path.is_dir():
        body = "\n".join(f"- `{child.name}`" for child in sorted(path.iterdir()))
    else:
        body = f"````{path.suffix[1:]}\n{path.read_text()}\n````"
    settings = "search: {exclude: true}\nhide: [navigation, toc]"
    return f"---\n{settings}\n---\n\n# `{path.relative_to(ROOT)}`\n\n{body}\n"
