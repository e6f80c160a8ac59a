import pytest

from sedlm_keras.datasets.clips import is_clip_directory
from tests.annotation_files import DCASE_HEADER, write_audio, write_file


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("site/a_annotations.txt", "0\t1\tx\n"),
        ("site/a.txt", ""),
        ("selections/night.txt", DCASE_HEADER + "a.wav\t0\t1\tx\n"),
        ("night.txt", DCASE_HEADER + "a.wav\t2\t1\tx\n"),
        ("site/a.eaf", ""),
        ("labels.xlsx", ""),
    ],
)
def test_directory_with_an_annotation_file_is_not_clips(tmp_path, name, text):
    write_audio(tmp_path, "site/a.wav")
    write_file(tmp_path / name, text)
    assert not is_clip_directory(tmp_path)


@pytest.mark.parametrize(
    ("name", "text"),
    [("credits.txt", "Recorded by A, B\n"), ("owl/a_notes.txt", "windy\n"), ("info.json", "{}"), (".cache/a.csv", "")],
)
def test_directory_with_notes_is_clips(tmp_path, name, text):
    write_audio(tmp_path, "owl/a.wav")
    write_file(tmp_path / name, text)
    assert is_clip_directory(tmp_path)
