"""How many runs a budget holds, where it is counted in work."""

from l2o_baselines.configurators.ledger import Ledger
from l2o_baselines.search import Search

#: The work of a run is taken as known after this many tasks, or this share of the budget.
_PILOT_TASKS, _PILOT_SHARE = 5, 0.02
#: Populations stop growing with the budget at this many runs.
_MOST_RUNS = 1e6


def pilot(ledger: Ledger, strangers: int = 0) -> Search[float]:
    """The runs that the budget holds, by a few of the incumbent and of some uniform points."""
    if ledger.brief.cutoff is not None:
        for task in range(ledger.available(_PILOT_TASKS)):
            points = [ledger.incumbent, *ledger.space.sample(ledger.rng, strangers)]
            yield from ledger.costs(points, [task])
            if ledger.spent >= _PILOT_SHARE * ledger.brief.budget:
                break
    return min(ledger.brief.budget / run_work(ledger), _MOST_RUNS)


def run_work(ledger: Ledger) -> float:
    """The mean work of a run so far."""
    return ledger.spent / ledger.runs if ledger.spent else 1.0
