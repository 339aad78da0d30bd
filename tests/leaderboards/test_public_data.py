import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from l2o_envs import InputError
from l2o_leaderboards import public_data


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A local server whose one file stands in the table, and an empty cache."""
    (tmp_path / "a.tsp").write_text("content")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/a.tsp"
    row = {"url": url, "sha256": hashlib.sha256(b"content").hexdigest()}
    monkeypatch.setattr(public_data, "sources", lambda: {"set/a.tsp": row})
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield tmp_path / "a.tsp"
    server.shutdown()
    server.server_close()


def test_a_file_is_downloaded_once(served):
    assert public_data.public_file("set/a.tsp").read_text() == "content"
    served.unlink()
    assert public_data.public_file("set/a.tsp").read_text() == "content"


def test_a_wrong_download_is_refused_and_not_kept(served):
    served.write_text("tampered")
    with pytest.raises(InputError, match=r"checksum is wrong.*L2O_DATA"):
        public_data.public_file("set/a.tsp")
    assert not list((served.parent / "cache").rglob("*.tsp"))


def test_the_checksums_are_those_of_the_public_files(tsplib):
    rows = {
        name: row for name, row in public_data.sources().items() if (tsplib.parent / name).exists()
    }
    found = {name: hashlib.sha256((tsplib.parent / name).read_bytes()).hexdigest() for name in rows}
    assert found == {name: row["sha256"] for name, row in rows.items()}
