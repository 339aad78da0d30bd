"""The manual's code runs, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from l2o_agents.recipe import read_recipe
from l2o_envs import load_target

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("[a-z]*/*.md"), *ROOT.glob("docs/*/*.md")])


def blocks(language):
    return [
        pytest.param(code, id=f"{page.name}-{index}")
        for page in PAGES
        for index, code in enumerate(
            re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)
        )
    ]


@pytest.mark.parametrize("code", blocks("python"))
def test_python_runs(code, tmp_path, monkeypatch):
    pytest.importorskip("sb3_contrib")
    monkeypatch.chdir(tmp_path)
    exec(code, {"__name__": "__main__"})


@pytest.mark.parametrize("text", [x for x in blocks("toml") if "[trainer]" not in x.values[0]])
def test_a_target_is_read(text, tmp_path):
    (tmp_path / "formulas").mkdir()
    for name in "solver", "formulas/a.cnf", "formulas/b.cnf":
        (tmp_path / name).touch(0o755)
    (tmp_path / "a.toml").write_text(text)
    assert load_target(tmp_path / "a.toml").space.names


@pytest.mark.parametrize("text", [x for x in blocks("toml") if "[trainer]" in x.values[0]])
def test_a_recipe_fits_the_model_that_it_starts_from(text, tmp_path):
    pytest.importorskip("torch")
    import l2o_zoo

    (tmp_path / "a.toml").write_text(text)
    recipe = read_recipe(tmp_path / "a.toml")
    card = l2o_zoo.train(recipe, tmp_path / "run", 1e-4, start_from="zoo:tsp-attention")
    assert card.training.updates > 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
