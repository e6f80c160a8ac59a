import os
import sys

import pytest

from sedlm_keras import SedlmError
from sedlm_keras.audio.discovery import expand_audio_paths, find_audio_files
from sedlm_keras.directories import list_files


def create_files(directory, *names):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).touch()


def list_names(directory):
    return [path.relative_to(directory).as_posix() for path in list_files(directory)]


def test_files_are_listed_recursively_in_path_order(tmp_path):
    create_files(tmp_path, "b.txt", "a/z.wav", "a b/c.wav", "a/b/c.wav")
    assert list_files(tmp_path) == sorted(path for path in tmp_path.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "name",
    ["._a.wav", ".Trashes/501/b.wav", "$RECYCLE.BIN/b.wav", "System Volume Information/b", "x/@eaDir/b", "__MACOSX/b"],
)
def test_hidden_entries_are_skipped(tmp_path, name):
    create_files(tmp_path, "a.wav", name)
    assert list_names(tmp_path) == ["a.wav"]


def test_hidden_directory_is_listed_when_it_is_the_argument(tmp_path):
    create_files(tmp_path, ".data/a.wav")
    assert list_names(tmp_path / ".data") == ["a.wav"]


def test_linked_directory_is_followed_once(tmp_path):
    create_files(tmp_path, "card/a.wav", "disk/b.wav")
    (tmp_path / "card/first").symlink_to("../disk")
    (tmp_path / "card/second").symlink_to("../disk")
    assert list_names(tmp_path / "card") == ["a.wav", "first/b.wav"]


def test_real_path_is_preferred_to_a_link(tmp_path):
    create_files(tmp_path, "z/site/a.wav")
    (tmp_path / "latest").symlink_to("z/site")
    (tmp_path / "latest.wav").symlink_to("z/site/a.wav")
    assert list_names(tmp_path) == ["z/site/a.wav"]


def test_link_to_an_ancestor_adds_no_files(tmp_path):
    create_files(tmp_path, "card/site/a.wav", "sibling.wav")
    (tmp_path / "card/site/parent").symlink_to("..")
    (tmp_path / "card/site/grandparent").symlink_to("../..")
    assert list_names(tmp_path / "card") == ["site/a.wav"]


def test_broken_link_is_logged(tmp_path, caplog):
    (tmp_path / "site").symlink_to("unmounted")
    assert list_files(tmp_path) == []
    assert "site: skipped, because it is a broken symbolic link" in caplog.text


@pytest.mark.skipif(sys.platform != "linux", reason="other systems reject such a name")
def test_name_that_is_not_utf8_is_listed(tmp_path):
    name = os.fsdecode(b"caf\xe9.wav")
    create_files(tmp_path, name)
    assert find_audio_files(tmp_path) == [tmp_path / name]


def test_unsupported_audio_is_logged(tmp_path, caplog):
    create_files(tmp_path, "a.M4A", "c.w4v", "notes.txt")
    assert find_audio_files(tmp_path) == [tmp_path / "a.M4A"]
    assert "cannot be decoded (convert it to WAV or FLAC): c.w4v." in caplog.text


def test_directory_of_only_unsupported_audio_is_rejected(tmp_path):
    create_files(tmp_path, "a.wac", "b.zc")
    with pytest.raises(SedlmError, match=r"holds only audio that cannot be decoded.*a\.wac, b\.zc"):
        find_audio_files(tmp_path)


def test_file_given_twice_is_expanded_once(tmp_path):
    create_files(tmp_path, "a.wav")
    assert expand_audio_paths([tmp_path, tmp_path / "a.wav"]) == [tmp_path / "a.wav"]
