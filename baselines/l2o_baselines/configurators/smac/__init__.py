"""Sequential model-based algorithm configuration (Hutter et al., 2011)."""

from collections.abc import Iterator

from l2o_baselines.configurators.configurator import Configurator
from l2o_baselines.configurators.ledger import Ledger, Search, together
from l2o_baselines.configurators.smac.challengers import promising
from l2o_baselines.configurators.smac.history import History, read_history
from l2o_baselines.configurators.smac.intensification import Intensifier
from l2o_baselines.configurators.smac.model import fit_model, principal_components
from l2o_envs.core.arrays import Floats
from l2o_envs.solvers.parameters import numeric

K = dict(first=5, count=8)


class Smac(Configurator):
    """A forest proposes challengers, which race against the incumbent under adaptive caps."""

    trees: int = numeric(16, 2, 128, "Trees in the forest.", log=True)
    refit: float = numeric(0.12, 0.02, 1.0, "By what share the runs grow between fits.", log=True)
    random_share: float = numeric(0.1, 0.0, 1.0, "The share of challengers drawn uniformly.")
    intensity: float = numeric(0.04, 0.005, 0.5, "The incumbent's runs, per run made.", log=True)
    tolerance: float = numeric(0.5, 0.0, 3.0, "Standard errors by which a challenger may trail.")
    width: int = numeric(4, 1, 256, "Challengers that race side by side.", log=True)

    def search(self, ledger: Ledger) -> Search[None]:
        components = principal_components(ledger.brief.features)
        yield from ledger.costs([ledger.incumbent], [0])
        first = min(K["first"], 1 + ledger.brief.budget / ledger.spent / 20)
        racing: dict[bytes, Floats] = {}
        turns = 0
        while True:
            tasks = int(min(first + self.intensity * turns, ledger.task_limit))
            yield from ledger.costs([ledger.incumbent], range(tasks))
            history = read_history(ledger)
            challengers = self._challengers(ledger, history, components)
            intensifier = Intensifier(ledger, history, tasks, self.tolerance)
            until = turns + max(self.refit * turns, 2 * self.width)
            while turns < until:
                for _ in range(self.width - len(racing)):
                    point = next(challengers)
                    racing[point.tobytes()] = point
                points = list(racing.values())
                alive = yield from together(map(intensifier.advance, points))
                for point in points:
                    yield from intensifier.challenge(point)
                racing = {p.tobytes(): p for p, stays in zip(points, alive, strict=True) if stays}
                turns += len(points)

    def _challengers(
        self, ledger: Ledger, history: History, components: Floats
    ) -> Iterator[Floats]:
        model = fit_model(ledger, history, components, self.trees)
        while True:
            points = promising(ledger, history, model, max(K["count"], self.width))
            drawn = ledger.rng.random(len(points)) < self.random_share
            points[drawn] = ledger.space.sample(ledger.rng, int(drawn.sum()))
            yield from points
