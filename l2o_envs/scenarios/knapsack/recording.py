"""The recorded table of the knapsack scenario, which comes with the package."""

from pathlib import Path

from l2o_envs.scenarios.knapsack.live import MENU, LiveKnapsack
from l2o_envs.scenarios.knapsack.portfolio import COUNT, record_runs, recorded_name
from l2o_envs.scenarios.recording import Recording

RECORDING = Recording(
    live=LiveKnapsack,
    menu=MENU,
    names=list(map(recorded_name, range(COUNT))),
    record_runs=record_runs,
    stored=Path(__file__).with_name("recorded.safetensors"),
)
