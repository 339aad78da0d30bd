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


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lay a package out as pip would, with its entry points and its files."""
    modules = set()

    def lay_out(package, groups, files):
        site = tmp_path / f"site-{package}"
        info = f"{package.replace('-', '_')}-1.0.dist-info"
        lines = (
            f"[{group}]\n" + "".join(f"{name} = {value}\n" for name, value in entries.items())
            for group, entries in groups.items()
        )
        modules.update(re.split("[/.]", name)[0] for name in files)
        files[f"{info}/entry_points.txt"] = "".join(lines)
        files[f"{info}/METADATA"] = f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n"
        for name, text in files.items():
            (site / name).parent.mkdir(parents=True, exist_ok=True)
            (site / name).write_text(text)
        monkeypatch.syspath_prepend(site)

    yield lay_out
    for module in modules:
        sys.modules.pop(module, None)
