"""Sequential model-based algorithm configuration (Hutter et al., 2011)."""

import itertools
from collections.abc import Iterator

from l2o_baselines.configurators.configurator import Configurator
from l2o_baselines.configurators.ledger import Ledger
from l2o_baselines.configurators.smac.challengers import promising
from l2o_baselines.configurators.smac.history import History, read_history
from l2o_baselines.configurators.smac.intensification import Intensifier
from l2o_baselines.configurators.smac.model import Model, fit_model, principal_components
from l2o_baselines.search import Search, together
from l2o_envs.core.arrays import Floats
from l2o_envs.solvers.parameters import numeric

#: The most of the budget that the default's first runs may be expected to take.
_OPENING = 0.05
#: The fewest challengers that are proposed at once.
_BATCH = 16
#: A space is used up when this many turns, or more, between two fits bring no new run.
_PATIENCE = 100


class Smac(Configurator):
    """A model proposes challengers, which race against the incumbent under adaptive caps.

    The departures from the paper are for small budgets and noisy runs.

    - The model learns a run's distance from its instance's observed hardness, which is a feature
      too: of log runtimes, or of qualities by rank. The forest fits what an additive trend leaves,
      and is averaged over a stratified sample of the instances.
    - Improvement is expected over the same tree's prediction for the incumbent, on the log scale.
      The local searches are short, start from kicked points, and may restore a default.
    - The model is fitted whenever the runs have grown by a share, so total time is about linear.
    - The incumbent gains tasks in step with the runs made, and not one for each challenger.
    - A challenger runs one task at a time. It is capped and dropped when its mean log runtime
      trails by more than noise excuses, and after all the tasks it must win by a margin. The best
      of the dropped ones gets another chance at each fit.
    """

    trees: int = numeric(12, 2, 128, "Trees in the forest.", log=True)
    refit: float = numeric(0.18, 0.02, 1.0, "By what share the runs grow between fits.", log=True)
    random_share: float = numeric(0.2, 0.0, 1.0, "The share of challengers drawn uniformly.")
    first_tasks: int = numeric(5, 1, 100, "The default's first runs, budget allowing.", log=True)
    intensity: float = numeric(0.035, 0.005, 0.5, "Tasks added for each run made.", log=True)
    tolerance: float = numeric(0.45, 0.0, 3.0, "Standard errors by which a challenger may trail.")
    width: int = numeric(4, 1, 256, "Challengers that race side by side.", log=True)

    def search(self, ledger: Ledger) -> Search[None]:
        components = principal_components(ledger.brief.features)
        yield from ledger.costs([ledger.incumbent], [0])
        first = min(self.first_tasks, 1 + _OPENING * ledger.brief.budget / ledger.spent)
        racing: list[Floats] = []
        turns = 0
        while True:
            tasks, runs = ledger.available(first + self.intensity * turns), ledger.runs
            yield from ledger.costs([ledger.incumbent], range(tasks))
            history = read_history(ledger)
            model = fit_model(ledger, history, components, self.trees)
            challengers = self._challengers(ledger, history, model)
            intensifier = Intensifier(ledger, history, tasks, self.tolerance)
            racing.append(intensifier.runner_up())
            steps = max(int(self.refit * turns / self.width), 2)
            for _ in range(steps):
                racing += itertools.islice(challengers, max(self.width - len(racing), 0))
                racing = yield from _race_once(intensifier, racing)
            turns += steps * self.width
            if ledger.runs == runs and steps * self.width >= _PATIENCE:
                return

    def _challengers(self, ledger: Ledger, history: History, model: Model) -> Iterator[Floats]:
        while True:
            points = promising(ledger, history, model, max(_BATCH, self.width))
            drawn = ledger.rng.random(len(points)) < self.random_share
            points[drawn] = ledger.space.sample(ledger.rng, int(drawn.sum()))
            yield from points


def _race_once(intensifier: Intensifier, racing: list[Floats]) -> Search[list[Floats]]:
    """Give each distinct challenger a run, all in one batch, and return those that are still in."""
    points = list({point.tobytes(): point for point in racing}.values())
    alive = yield from together(map(intensifier.advance, points))
    for point in points:
        yield from intensifier.challenge(point)
    return list(itertools.compress(points, alive))
