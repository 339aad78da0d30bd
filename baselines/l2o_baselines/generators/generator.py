"""The loop that all generators share: breed, select, and make sure of the leader."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from l2o_baselines.generators.nursery import Nursery, ProbingNursery, Specimen
from l2o_baselines.search import ScriptedSettings, Search, together
from l2o_envs.core.edit import Edit, Stroke
from l2o_envs.scenarios.hardening.actions import Brief, Probe
from l2o_envs.solvers.parameters import numeric


@dataclass(eq=False)
class Line:
    """The descendants of one start.

    Attributes
    ----------
    population
        The survivors, the fittest first.
    brood, generation
        The last mutants, and how many broods there have been.
    """

    start: Specimen
    kept: Specimen
    population: list[Specimen]
    brood: list[Specimen] = field(default_factory=list)
    generation: int = 0


class Generator(ScriptedSettings):
    """Evolves each start's line apart, so that no two results are copies of one ancestor.

    A mutant may lead by luck. So a new leader is measured again until it is trusted or has fallen
    back, and a line's last steps are saved for that.
    """

    environment: ClassVar[str] = "l2o/InstanceGeneration-v0"

    offspring: int = numeric(4, 1, 256, "Mutants in a generation: lambda.", log=True)
    trust: int = numeric(3, 2, 20, "Measurements after which a leader is believed.", log=True)

    @abstractmethod
    def parents(self, line: Line, count: int, rng: np.random.Generator) -> list[Specimen]:
        """Those of the next brood."""

    @abstractmethod
    def survivors(self, line: Line, lines: Sequence[Line]) -> list[Specimen]:
        """Those of a line's population that stay, the fittest first."""

    def script(self, brief: Brief, rng: np.random.Generator) -> Search[None]:
        starts = [Specimen(*finding) for finding in brief.starts]
        lines = [Line(start, start, [start]) for start in starts]
        steps = brief.budget // len(lines)
        yield from self.evolve(ProbingNursery(), brief.mutators, lines, steps, rng)
        while True:
            yield [Probe(line.kept.instance, keep=True) for line in lines]

    def evolve(
        self,
        nursery: Nursery,
        mutators: Sequence[str],
        lines: Sequence[Line],
        steps: int,
        rng: np.random.Generator,
    ) -> Search[None]:
        """Spend so many measurements on each line, all side by side."""

        def grow(line: Line, rng: np.random.Generator) -> Search[None]:
            left = steps
            while left > 1:
                spare = min(2 * self.trust, math.ceil(steps / 10))
                count = max(min(self.offspring, left - spare), 1)
                edits = [random_edit(mutators, rng) for _ in range(count)]
                line.brood = yield from nursery.breed(self.parents(line, count, rng), edits)
                line.population += line.brood
                line.generation, left = line.generation + 1, left - count
                left -= yield from self._confirm(nursery, line, lines, min(left, spare))

        yield from together(map(grow, lines, rng.spawn(len(lines)), strict=True))

    def _confirm(
        self, nursery: Nursery, line: Line, lines: Sequence[Line], most: int
    ) -> Search[int]:
        """Keep the leader until it is trusted. Return the measurements that this took."""
        for taken in range(most):
            line.population = self.survivors(line, lines)
            leader = line.population[0]
            if leader is line.kept and (leader.settled or leader.measurements >= self.trust):
                return taken
            line.kept, level = leader, (yield from nursery.keep(leader))
            leader.settled, leader.level = math.isclose(level, leader.level, abs_tol=1e-9), level
            leader.measurements += 1
        line.population = self.survivors(line, lines)
        return most


def random_edit(mutators: Sequence[str], rng: np.random.Generator) -> Edit:
    """Any mutator, place and shape, and more often a weak stroke than a strong one."""
    return Edit(mutators[int(rng.integers(len(mutators)))], stroke_at(*rng.random(4).tolist()))


def stroke_at(x: float, y: float, force: float, shape: float) -> Stroke:
    """The strength is the cube of the force: a strong stroke mostly undoes what has evolved."""
    return Stroke(x, y, force**3, shape)
