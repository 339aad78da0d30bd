"""The runs that need not be performed again."""

from collections.abc import Callable, Hashable

from l2o_envs.scenarios.scenario import Outcome, Run


class Memory:
    """Outcomes by configuration, instance and seed. One run also answers for lower caps.

    Attributes
    ----------
    on_new
        Called with each run that is remembered, to keep it beyond this process.
    """

    def __init__(self) -> None:
        self._known: dict[tuple[Hashable, int, int], dict[float, Outcome]] = {}
        self.on_new: Callable[[Run, Outcome], object] | None = None

    def __len__(self) -> int:
        return len(self._known)

    def remember(self, run: Run, outcome: Outcome) -> None:
        """Keep a run's outcome."""
        self._known.setdefault(run[:3], {})[run.cap] = outcome
        if self.on_new is not None:
            self.on_new(run, outcome)

    def recall(self, run: Run) -> Outcome | None:
        """A run's outcome, if the known ones settle it.

        Timed runs can contradict each other. The same cap counts first and then the earliest run,
        so that an answer once given is given again, however many runs have been added.
        """
        known = self._known.get(run[:3], {})
        if run.cap in known:
            return known[run.cap]
        for cap, outcome in known.items():
            if outcome.finished or outcome.work < cap or cap >= run.cap:
                return outcome.under(run.cap)
        return None

    def forget(self) -> None:
        """Drop all runs."""
        self._known.clear()
