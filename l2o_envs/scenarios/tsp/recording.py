"""The recorded table of the TSP scenario, which comes with the package."""

from pathlib import Path

from l2o_envs.scenarios.recording import Recording
from l2o_envs.scenarios.tsp.live import MENU, LiveTSP
from l2o_envs.scenarios.tsp.portfolio import COUNT, record_runs, recorded_name

RECORDING = Recording(
    live=LiveTSP,
    menu=MENU,
    names=list(map(recorded_name, range(COUNT))),
    record_runs=record_runs,
    stored=Path(__file__).with_name("recorded.safetensors"),
)
