"""What a recipe or a user chooses of a heatmap model."""

from typing import Self

from pydantic import Field, JsonValue, model_validator

from l2o_agents.routing.encoders import EncoderSettings
from l2o_envs.core.errors import blame, choose
from l2o_envs.core.settings import plain_errors
from l2o_envs.problems.tsp.instance import MIN_CITIES
from l2o_envs.solvers.parameters import check_active
from l2o_envs.solvers.tsp.heatmap import SEARCHES, HeatmapSolver


class HeatmapSettings(EncoderSettings):
    """The network, how it is shown an instance, and the search that follows.

    Attributes
    ----------
    penalties
        Whether the network also learns a penalty for each city, which ``lk`` uses.
    subgraph, coverage
        If given, the network sees parts of ``subgraph`` cities, each city in ``coverage`` of
        them, and their heatmaps are merged. Otherwise it sees the whole instance.
    search, options
        One of ``SEARCHES``, and those of its parameters that differ from their defaults.
    """

    penalties: bool = False
    subgraph: int | None = Field(None, ge=MIN_CITIES)
    coverage: int = Field(5, ge=1, le=20)
    search: str = "lk"
    options: dict[str, JsonValue] = Field(default_factory=dict)

    def searcher(self) -> HeatmapSolver:
        """The search with its options. Given no heatmap, it goes by distances alone."""
        search = choose("search", self.search, SEARCHES)
        with blame(f"options of {self.search}"), plain_errors():
            return check_active(search.model_validate(self.options))

    @model_validator(mode="after")
    def _check_search(self) -> Self:
        self.searcher()
        return self

    def part_size(self, n: int) -> int:
        """How many of n cities the network sees at once."""
        return min(self.subgraph or n, n)

    def edges(self, n: int) -> int:
        """How many edges a graph of n cities has."""
        return n * (n - 1 if self.graph == "full" else min(self.neighbors, n - 1))
