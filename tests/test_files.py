import json
import os
import zlib

import pytest

from sedlm_keras import SedlmError, files


def test_failed_write_keeps_the_old_file_and_leaves_no_other(tmp_path):
    path = tmp_path / "events.tsv"
    path.write_text("old")
    with (
        pytest.raises(SedlmError, match=r"events\.tsv: cannot be written"),
        files.write_atomically(path) as temporary_path,
    ):
        temporary_path.write_text("incomplete")
        raise OSError("No space left on device")
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_json_with_an_undecodable_file_name_is_valid_utf8(tmp_path):
    content = {"filename": os.fsdecode(b"caf\xe9.wav"), "label": "mésange"}
    files.write_json(tmp_path / "events.json", content)
    assert json.loads((tmp_path / "events.json").read_bytes().decode()) == content


@pytest.mark.parametrize("content", [b"a.wav\t1\t2\tm\xe9sange\n", b"m\xe9sange,a.wav\n", b"m\xe9sange 1.25\n"])
def test_undecodable_byte_outside_a_file_name_is_refused(tmp_path, content):
    (tmp_path / "events.tsv").write_bytes(content)
    with pytest.raises(SedlmError, match="save it as UTF-8"):
        files.read_text(tmp_path / "events.tsv")


def test_checksum_covers_all_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "CHECKSUM_BLOCK_BYTES", 7)
    content = bytes(range(100))
    (tmp_path / "audio").write_bytes(content)
    assert files.compute_checksum(tmp_path / "audio") == zlib.crc32(content)
