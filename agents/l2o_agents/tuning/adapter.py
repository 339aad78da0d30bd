"""What was trained under ``ConfigurationOnly``, as a policy for the bare environment."""

from typing import Any

from l2o_baselines.configurators.configurator import SearchPolicy
from l2o_baselines.configurators.ledger import Ledger
from l2o_baselines.search import Search
from l2o_envs.core.arrays import Observation
from l2o_envs.core.errors import InputError
from l2o_envs.core.playing import is_policy, reset_policy
from l2o_envs.envs.configuration_only import DEFAULT_RUNS, Contest, checked_runs


class ConfigurationOnlyPolicy(SearchPolicy):
    """Shows an agent what the wrapper would, and asks for the runs that the wrapper would.

    Parameters
    ----------
    agent
        A function from the wrapper's observation to its action, which may have a ``reset(info)``,
        or an SB3 model.
    runs
        The wrapper's.
    deterministic
        For an SB3 model. With ``False`` it explores as in training, by torch's global generator.
    """

    def __init__(self, agent: Any, runs: int = DEFAULT_RUNS, deterministic: bool = True) -> None:
        if not is_policy(agent):
            raise InputError(f"a {type(agent).__name__} is no policy: it has no predict or call")
        self.agent, self.runs, self.deterministic = agent, checked_runs(runs), deterministic

    def reset(self, info: Any) -> None:
        size, actions = len(info["brief"].space), getattr(self.agent, "action_space", None)
        if actions is not None and actions.shape != (size,):
            raise InputError(f"the target has {size} parameters, but the model acts in {actions}")
        reset_policy(self.agent, info)
        super().reset(info)

    def search(self, ledger: Ledger) -> Search[None]:
        contest = Contest(ledger.brief, self.runs, ledger.rng)
        while True:
            yield from contest.enter(self._act(contest.observation()))

    def _act(self, observation: Observation) -> Any:
        if hasattr(self.agent, "predict"):
            return self.agent.predict(observation, deterministic=self.deterministic)[0]
        return self.agent(observation)
