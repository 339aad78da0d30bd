"""Selectors: agents that are fitted to a table of runs and then choose solvers.

Each class of ``SELECTORS`` is an attribute of this package, and loads when it is first used.
"""

from pkgutil import resolve_name
from typing import Any, NamedTuple


class Entry(NamedTuple):
    """A selector's name, its class as ``module:Class`` within this package, and what it does."""

    name: str
    place: str
    summary: str

    @property
    def path(self) -> str:
        """The class's full name, for ``pkgutil.resolve_name``."""
        return f"{__name__}.{self.place}"


SELECTORS = (
    Entry("auto", "auto:Auto", "a schedule for each instance, planned from similar ones"),
    Entry("single-best", "single_best:SingleBest", "always the solver that is best on average"),
    Entry("regression", "supervised:Regression", "predicts each solver's cost"),
    Entry("classification", "supervised:Classification", "predicts the best solver"),
    Entry(
        "pairwise-regression",
        "supervised:PairwiseRegression",
        "predicts the difference between each two solvers",
    ),
    Entry("satzilla", "satzilla:SATzilla", "presolvers, pairwise forests that vote, and a backup"),
    Entry("knn", "neighbors:NearestNeighbors", "the best solver on the most similar instances"),
    Entry("isac", "isac:ISAC", "clusters the instances, and takes each cluster's best solver"),
    Entry("optimal-tree", "optimal_tree:OptimalTree", "a few rules, found by integer programming"),
    Entry("autofolio", "autofolio:AutoFolio", "a configurator picks the selector and its settings"),
    Entry("ctas", "ctas:CTAS", "a convolutional network that looks at the cities, not at features"),
    Entry("ppo", "ppo:PPOSelector", "a policy trained in the environment by reinforcement"),
)


def __getattr__(name: str) -> Any:
    for entry in SELECTORS:
        if entry.place.endswith(f":{name}"):
            return resolve_name(entry.path)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
