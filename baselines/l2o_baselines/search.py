"""Agents written as searches.

A search is a generator that yields lists of requests and is sent their results. So it reads like
its pseudocode, every list may run in parallel, and one search calls another with ``yield from``.
The environment's ``brief`` turns requests into actions, and observations into results.
"""

from abc import abstractmethod
from collections.abc import Generator, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import PrivateAttr

from l2o_envs.core.arrays import Floats, Observation
from l2o_envs.core.errors import AgentNotResetError
from l2o_envs.core.settings import Settings

type Search[T] = Generator[list[Any], list[Any], T]


def together[T](searches: Iterable[Search[T]]) -> Search[list[T]]:
    """Run searches side by side, so that their requests make one batch, and return their values."""
    running = dict(enumerate(searches))
    replies: dict[int, list[Any] | None] = dict.fromkeys(running)
    values: dict[int, T] = {}
    while running:
        asked = {}
        for index, search in list(running.items()):
            try:
                asked[index] = search.send(replies[index])  # type: ignore[arg-type]
            except StopIteration as end:
                values[index] = end.value
                del running[index]
        if asked:
            results = iter((yield [request for batch in asked.values() for request in batch]))
            replies = {index: [next(results) for _ in batch] for index, batch in asked.items()}
    return [values[index] for index in sorted(values)]


class Scripted:
    """A policy that follows a search, one action or one batch at a time."""

    _episode: _Episode | None

    @abstractmethod
    def script(self, brief: Any, rng: np.random.Generator) -> Search[None]:
        """Ask until the episode ends. Which requests make a batch never depends on the workers."""

    def reset(self, info: Mapping[str, Any]) -> None:
        """Begin an episode, with ``info["seed"]`` for the search's own randomness."""
        rng = np.random.default_rng(info.get("seed", 0))
        self._episode = _Episode(info["brief"], self.script(info["brief"], rng))

    def __call__(self, observation: Observation, /) -> Floats:
        action: Floats = self._current().act([observation], 1)[0]
        return action

    def batch(self, observations: Sequence[Observation]) -> Floats:
        """The next actions for ``step_many``, given the observations since the last call."""
        return self._current().act(observations, None)

    def __getstate__(self) -> dict[Any, Any]:
        return vars(self) | {"_episode": None}  # a generator cannot be copied

    def _current(self) -> _Episode:
        episode: _Episode | None = getattr(self, "_episode", None)
        if episode is None:
            raise AgentNotResetError
        return episode


class ScriptedSettings(Scripted, Settings):
    """Such a policy whose fields are its parameters, so that it can be tuned in turn."""

    _episode: _Episode | None = PrivateAttr(None)

    def __getstate__(self) -> dict[Any, Any]:
        return Settings.__getstate__(self) | {"__pydantic_private__": {"_episode": None}}


class _Episode:
    """Hands out a batch's actions, and sends the search their results when it has them all."""

    def __init__(self, brief: Any, search: Search[None]) -> None:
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
        actions: Floats = self.brief.encode(requests)
        return actions
