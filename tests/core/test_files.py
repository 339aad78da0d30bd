import gzip

import pytest

from l2o_envs import InputError
from l2o_envs.core.errors import MissingExtraError, require
from l2o_envs.core.files import read_bytes, write_atomically


def test_unpacking_stops_at_the_limit(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(bytes(3 * 2**20)))
    with pytest.raises(InputError, match="limit of 1 MiB"):
        read_bytes(tmp_path / "a.gz", 2**20)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    write_atomically(tmp_path / "new" / "a", b"old")
    with pytest.raises(TypeError):
        write_atomically(tmp_path / "new" / "a", None)
    assert [path.read_bytes() for path in (tmp_path / "new").iterdir()] == [b"old"]


def test_a_missing_extra_says_what_to_install():
    with pytest.raises(MissingExtraError, match=r"pip install '\.\[agents\]'"):
        require("no_such_module", extra="agents")


def test_writing_follows_a_link_and_packs_by_name(tmp_path):
    (tmp_path / "link.gz").symlink_to(tmp_path / "target")
    write_atomically(tmp_path / "link.gz", b"tour")
    assert gzip.decompress((tmp_path / "target").read_bytes()) == b"tour"
