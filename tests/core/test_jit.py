import os
import subprocess
import sys


def test_the_cache_notices_a_changed_callee_in_another_file(tmp_path):
    head = "from l2o_envs.core.jit import kernel\n"
    (tmp_path / "outer.py").write_text(
        f"{head}from inner import value\n@kernel\ndef twice():\n    return 2 * value()\n"
    )
    program = "from outer import twice; print(twice(), sum(twice.stats.cache_hits.values()))"
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}

    def run():
        command = [sys.executable, "-c", program]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    (tmp_path / "inner.py").write_text(f"{head}@kernel\ndef value():\n    return 1\n")
    assert [run(), run()] == [["2", "0"], ["2", "1"]]
    (tmp_path / "inner.py").write_text(f"{head}@kernel\ndef value():\n    return 5\n")
    assert run() == ["10", "0"]
