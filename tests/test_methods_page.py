"""The manual's table of methods agrees with the code."""

import re
from pathlib import Path
from pkgutil import resolve_name

from l2o_agents.recipe import RECIPES
from l2o_baselines import BASELINES
from l2o_leaderboards.agents import AGENTS

PAGE = (Path(__file__).parents[1] / "docs/methods.md").read_text()
ROWS = [row for line in PAGE.splitlines() if len(row := line.split("|")) == 6]
NAMES = {name for row in ROWS for name in re.findall(r"`([a-z0-9-]+)`", row[2])}


def test_each_method_can_be_run_by_its_name():
    assert len(NAMES) > 50
    assert NAMES - {agent.name for agent in AGENTS} - set(RECIPES) == set()


def test_each_baseline_that_cites_a_paper_is_there():
    citing = {
        baseline.name
        for baseline in BASELINES
        if re.search(r"\b(19|20)\d\d\)", resolve_name(baseline.target).__doc__ or "")
    }
    assert citing - NAMES - {"auto"} == set()
