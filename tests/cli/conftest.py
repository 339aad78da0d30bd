import re
import sys

import pytest

from l2o_cli.app import main

BOX = "DIMENSION: 4\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 4 3\n3 4 0\n4 0 3\n"


@pytest.fixture
def l2o(monkeypatch, capsys, tmp_path):
    """Run a command in a folder with box.tsp, and give its exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "box.tsp").write_text(BOX)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["l2o", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        printed, errors = capsys.readouterr()
        # Whether kernels need compiling depends on which tests ran before.
        return stop.value.code, printed, re.sub(r"Compiling for this machine.*\n", "", errors)

    return run
