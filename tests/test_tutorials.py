"""Each tutorial, followed from top to bottom in an empty folder."""

import base64
import csv
import json
import os
import re
import runpy
import shlex
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from huggingface_hub import constants

from l2o_cli.app import main

TUTORIALS = Path(__file__).parents[1] / "docs" / "tutorials"


@pytest.fixture
def follow(tmp_path, monkeypatch, capsys):
    """Saves a page's titled blocks and runs its commands. Gives what they printed.

    Ours run in this process, which spares importing torch for each.
    """
    monkeypatch.chdir(tmp_path)

    def run(program, *arguments):
        match program:
            case "python":
                runpy.run_path(*arguments, run_name="__main__")
            case "hf":
                subprocess.run([Path(sys.executable).with_name("hf"), *arguments], check=True)
            case _:
                assert program == "l2o"
                monkeypatch.setattr(sys, "argv", [program, *arguments])
                with pytest.raises(SystemExit, match=r"^0$"):
                    main()

    def follow(name):
        page = (TUTORIALS / f"{name}.md").read_text()
        for language, title, text in re.findall(
            r'```(\w+)(?: title="(.*?)")?\n(.*?)```', page, re.S
        ):
            if title:
                Path(title).write_text(text)
                continue
            assert language == "sh"
            for line in text.replace("\\\n", "").splitlines():
                run(*shlex.split(line))
        return capsys.readouterr().out

    return follow


class Hub(BaseHTTPRequestHandler):
    """As much of the Hub as one upload and its download need."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        url = f"http://{self.headers['Host']}/ada/towns"
        answer = {"url": url, "commitUrl": f"{url}/commit/{'0' * 40}", "commitOid": "0" * 40}
        if "/preupload/" in self.path:
            plainly = {"uploadMode": "regular", "shouldIgnore": False}
            answer = {"files": [file | plainly for file in json.loads(body)["files"]]}
        elif "/commit/" in self.path:
            for line in map(json.loads, body.splitlines()):
                if line["key"] == "file":
                    path = f"/ada/towns/resolve/main/{line['value']['path']}"
                    self.server.files[path] = base64.b64decode(line["value"]["content"])
        self.answer(json.dumps(answer).encode())

    def do_GET(self):
        if self.path in self.server.files:
            self.answer(self.server.files[self.path])
        else:
            self.send_error(404)

    def answer(self, content):
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A hub on this machine, which is all that ``hf`` and ``l2o`` then talk to."""
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, url = {}, f"http://127.0.0.1:{server.server_port}"
        for name in [name for name in os.environ if name.startswith(("HF_", "HUGGINGFACE_"))]:
            monkeypatch.delenv(name)
        for feature in "UPDATE_CHECK", "TELEMETRY", "XET":
            monkeypatch.setenv(f"HF_HUB_DISABLE_{feature}", "1")
        monkeypatch.setenv("HF_ENDPOINT", url)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.setenv("HF_TOKEN", "hf_example")
        monkeypatch.setenv("L2O_ZOO_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_train_and_submit(follow):
    pytest.importorskip("sb3_contrib")
    printed = follow("train-and-submit")
    gap = re.search(r"^reproduced: trial.json.gz: ([\d.]+)% on 20 ", printed, re.M)[1]
    assert float(gap) < 40  # random tours have 170%
    assert Path("day0.png").exists()


def test_tune_your_solver(follow):
    follow("tune-your-solver")
    tuned, built = (json.loads(Path(x, "result.json").read_text()) for x in ("tuned", "built"))
    assert tuned["tuned_cost"] < tuned["default_cost"]
    assert built["tuned_cost"] < built["default_cost"]
    assert len(built["configurations"]) == 2
    (_, *machines), (_, excess) = map(str.split, Path("schedule.txt").read_text().splitlines())
    jobs = list(zip(map(int, Path("shifts/1.txt").read_text().split()), machines, strict=True))
    loads = [sum(job for job, machine in jobs if machine == each) for each in "0123"]
    assert float(excess) == pytest.approx(100 * (4 * max(loads) / sum(loads) - 1))


def test_choose_among_solvers(follow):
    printed = follow("choose-among-solvers")
    assert "80 instances, 3 solvers, 2 features" in printed
    assert float(re.search(r"Closed gap: (\S+)%", printed)[1]) > 50
    rows = csv.DictReader(Path("choices.csv").read_text().splitlines())
    assert [row["solver"] for row in rows][1:] == ["Barrier", "Network"]  # as they were made


def test_fine_tune_and_publish(follow, hub):
    pytest.importorskip("torch")
    printed = follow("fine-tune-and-publish")
    files = {Path(path).name: content for path, content in hub.files.items()}
    assert files.keys() == {"model.json", "model.safetensors", "README.md"}
    assert files["model.safetensors"] == Path("tuned/model.safetensors").read_bytes()
    assert re.search(r"^summary +The attention model, fine-tuned on towns", printed, re.M)
    assert re.search(r"^day0: .* by hf://ada/towns", printed, re.M)
    cost = json.loads(files["model.json"])["training"]
    assert cost["started_from"] == "zoo:tsp-attention"
