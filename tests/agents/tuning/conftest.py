import runpy
from pathlib import Path

_SHARED = runpy.run_path(Path(__file__).parents[2] / "baselines/configurators/conftest.py")
make_target, play = _SHARED["make_target"], _SHARED["play"]
