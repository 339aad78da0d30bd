"""Puts the boards' own site beside the manual."""

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

from l2o_leaderboards import load_boards
from l2o_leaderboards.site import site_files


def on_files(files: Files, config: MkDocsConfig) -> None:
    for name, content in site_files(list(load_boards())):
        files.append(File.generated(config, f"standings/{name}", content=content))
