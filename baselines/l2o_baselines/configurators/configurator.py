"""A search as a policy."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, ClassVar

import numpy as np
from pydantic import PrivateAttr

from l2o_baselines.configurators.ledger import ExhaustedError, Ledger, Search
from l2o_envs.core.arrays import Floats, Observation
from l2o_envs.core.errors import InputError
from l2o_envs.core.settings import Settings
from l2o_envs.scenarios.tuning.actions import Brief, Request


class SearchPolicy:
    """Plays ``Configuration`` by a ``search``, one action or one batch at a time."""

    environment: ClassVar[str] = "l2o/Configuration-v0"
    _episode: "_Episode | None"

    @abstractmethod
    def search(self, ledger: Ledger) -> Search[None]:
        """Ask for runs and promote incumbents until the episode ends. It may return sooner.

        Which requests make a batch must depend on the settings alone, never on the workers.
        """

    def reset(self, info: Mapping[str, Any]) -> None:
        """Begin an episode, with ``info["seed"]`` for the search's own randomness."""
        ledger = Ledger(info["brief"], np.random.default_rng(info.get("seed", 0)))
        self._episode = _Episode(ledger.brief, _then_idle(self.search(ledger), ledger))

    def __call__(self, observation: Observation, /) -> Floats:
        action: Floats = self._current().act([observation], 1)[0]
        return action

    def batch(self, observations: Sequence[Observation]) -> Floats:
        """The next actions for ``step_many``, given the observations since the last call."""
        return self._current().act(observations, None)

    def __getstate__(self) -> dict[Any, Any]:
        return vars(self) | {"_episode": None}  # a generator cannot be copied

    def _current(self) -> "_Episode":
        episode: _Episode | None = getattr(self, "_episode", None)
        if episode is None:
            raise InputError("the configurator has no episode; call its reset(info) first")
        return episode


class Configurator(SearchPolicy, Settings):
    """A search whose fields are its parameters, so that it can be tuned in turn."""

    _episode: "_Episode | None" = PrivateAttr(None)

    def __getstate__(self) -> dict[Any, Any]:
        return Settings.__getstate__(self) | {"__pydantic_private__": {"_episode": None}}


class _Episode:
    """Hands out a batch's actions, and sends the search their results when it has them all."""

    def __init__(self, brief: Brief, search: Search[None]) -> None:
        self.brief, self.search = brief, search
        self.actions, self.given = self._next_batch(None), 0
        self.seen: list[Observation] = []

    def act(self, observations: Sequence[Observation], most: int | None) -> Floats:
        if self.given:  # the first observation is the reset's
            self.seen += observations
        if self.given == len(self.actions):
            results = list(map(self.brief.result, self.seen))
            self.actions, self.given, self.seen = self._next_batch(results), 0, []
        actions = self.actions[self.given :][:most]
        self.given += len(actions)
        return actions

    def _next_batch(self, results: Any) -> Floats:
        while not (requests := self.search.send(results)):
            results = []
        return self.brief.encode(requests)


def _then_idle(search: Search[None], ledger: Ledger) -> Search[None]:
    """Asking for no run, time after time, is how an agent ends its episode."""
    with suppress(ExhaustedError):
        yield from search
    while True:
        yield [Request(ledger.incumbent, cap=0)] * 100
