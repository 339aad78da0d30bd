"""Three ways to choose which instances are edited next."""

from collections.abc import Sequence

import numpy as np

from l2o_baselines.generators.generator import Generator, Line
from l2o_baselines.generators.nursery import Specimen
from l2o_envs.solvers.parameters import numeric

#: Random mutants that stay in the running while the leader is made sure of.
_SHORTLIST = 8
#: In standard deviations of the features: the distance beyond which no more is gained.
_FAR = 1.5


class RandomMutants(Generator):
    """Random edits, whatever came of the earlier ones. The hardest mutant is kept."""

    depth: int = numeric(12, 1, 1000, "Edits in a row before it goes back to the start.", log=True)

    def parents(self, line: Line, count: int, rng: np.random.Generator) -> list[Specimen]:
        walkers = line.brood if line.generation % self.depth else []
        return [*walkers, *[line.start] * count][:count]

    def survivors(self, line: Line, lines: Sequence[Line]) -> list[Specimen]:
        return _hardest(line.population)[:_SHORTLIST]


class Evolution(Generator):
    """A (mu + lambda) evolution (van Hemert, 2006), with the mutators of Bossek et al. (2019)."""

    population: int = numeric(3, 1, 256, "Survivors of a generation: mu.", log=True)

    def parents(self, line: Line, count: int, rng: np.random.Generator) -> list[Specimen]:
        """The winners of tournaments of two."""
        places = rng.integers(len(line.population), size=(count, 2)).min(axis=1)
        return [line.population[place] for place in places]

    def survivors(self, line: Line, lines: Sequence[Line]) -> list[Specimen]:
        return _hardest(line.population)[: self.population]


class Diverse(Evolution):
    """Evolution for hard instances with unlike features, after Gao, Nallaperuma and Neumann (2021).

    They keep any instance above a given threshold of hardness, by its contribution to diversity.
    Here the two are added up, and only a line's leader has a threshold: halfway from the start to
    the hardest. So variety is paid for out of what has been gained. The distance counted is that
    to the nearest of the other lines' results and of the line's own fitter survivors.
    """

    novelty: float = numeric(0.7, 0.0, 5.0, "Levels of hardness that a unit of distance is worth.")

    def survivors(self, line: Line, lines: Sequence[Line]) -> list[Specimen]:
        candidates = _hardest(line.population)
        if candidates[0].level < line.start.level:  # they had only been lucky
            candidates.insert(0, line.start)
        known = [x.features for each in lines for x in (each.start, *each.population)]
        spread = np.maximum(np.std(known, axis=0), 1e-3)
        places = np.array([x.features for x in candidates]) / spread
        levels, room = np.array([x.level for x in candidates]), np.full(len(candidates), _FAR)
        taken = [other.kept.features / spread for other in lines if other is not line]
        worthy, chosen = levels >= (line.start.level + levels[0]) / 2, list[Specimen]()
        while len(chosen) < min(self.population, len(candidates)):
            distances = np.sqrt(np.square(places - np.reshape(taken, (-1, 1, len(spread)))).mean(2))
            room = np.vstack([room, distances]).min(axis=0)
            fitness = levels + self.novelty * room
            best = int(np.argmax(fitness if chosen else fitness[worthy]))  # the worthy come first
            chosen.append(candidates[best])
            levels[best], taken = -np.inf, [places[best]]
        return chosen


def _hardest(specimens: Sequence[Specimen]) -> list[Specimen]:
    """Of equals the older comes first, which has been measured more often."""
    return sorted(specimens, key=lambda specimen: -specimen.level)
