from pathlib import PureWindowsPath

import pytest

from sedlm_keras import SedlmError
from sedlm_keras.datasets.pairing import join_name, match_recording_name, pair_names
from tests.annotation_files import DCASE_HEADER, read_events, write_audio, write_file


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("D:\\survey\\a.wav", "D:\\survey\\a.wav"),
        ("C:/survey/a.wav", "C:\\survey\\a.wav"),
        ("\\\\server\\share\\a.wav", "\\\\server\\share\\a.wav"),
        ("site\\a.wav", "C:\\tables\\site\\a.wav"),
    ],
)
def test_windows_paths_keep_their_drive_and_root(name, expected):
    assert str(join_name(PureWindowsPath("C:\\tables"), name)) == expected


@pytest.mark.parametrize(
    ("filename", "expected"),
    [
        ("a_annotations.csv", "a"),
        ("a-labels.txt", "a"),
        ("a - labels.txt", "a"),
        ("a.BirdNET.results.csv", "a"),
        ("rec_1_labels.txt", "rec_1"),
        ("rec10.txt", None),
        ("rec_1_2.txt", None),
        ("rec_1_2_labels.txt", None),
        ("a_b.txt", None),
    ],
)
def test_annotation_suffix_is_a_word(filename, expected):
    assert match_recording_name(filename, {"a", "rec", "rec1", "rec_1"}.__contains__) == expected


def test_table_names_ignore_case_slashes_and_extension(tmp_path):
    write_audio(tmp_path, "Site/a.WAV")
    path = write_file(tmp_path / "t.tsv", DCASE_HEADER + "site\\A.wav\t0\t1\tx\nSite/a\t2\t3\tx\n")
    assert read_events(path) == {"a.WAV": [(0, 1, "x"), (2, 3, "x")]}


def test_missing_audio_is_reported_with_its_line(tmp_path):
    write_audio(tmp_path, "a.wav")
    with pytest.raises(SedlmError, match=r"t\.tsv, line 3: no audio file .*b\.wav"):
        read_events(write_file(tmp_path / "t.tsv", DCASE_HEADER + "a.wav\t0\t1\tx\nb.wav\t0\t1\tx\n"))


@pytest.mark.parametrize("data", [".", "audio/street", "evaluation_setup/fold1_train.txt", "meta/street/a.ann"])
def test_tut_layout_is_read(tmp_path, data):
    write_audio(tmp_path, "audio/street/a.wav")
    write_file(tmp_path / "meta/street/a.ann", "1\t2\tcar\n")
    write_file(tmp_path / "evaluation_setup/fold1_train.txt", "audio/street/a.wav\tstreet\t1\t2\tcar\n")
    assert read_events(tmp_path / data) == {"a.wav": [(1, 2, "car")]}


@pytest.mark.parametrize(
    ("audio_directory", "table"),
    [
        ("audio/validation", "metadata/validation/validation.tsv"),
        ("audio/eval/public", "metadata/eval/public.tsv"),
        ("audio/train/strong_label_real", "metadata/train/audioset_strong.tsv"),
    ],
)
def test_desed_layout_is_read(tmp_path, audio_directory, table):
    write_audio(tmp_path / audio_directory, "Y0_1.000_11.000.wav")
    path = write_file(tmp_path / table, DCASE_HEADER + "Y0_1.000_11.000.wav\t1\t2\tDog\n")
    write_file(path.with_name("durations.tsv"), "filename\tduration\nY0_1.000_11.000.wav\t10.0\n")
    for data in (path, tmp_path / audio_directory, tmp_path):
        assert read_events(data) == {"Y0_1.000_11.000.wav": [(1, 2, "Dog")]}


def test_names_pair_by_their_longest_common_suffix():
    references = ["x/a.wav", "y/a.wav", "y/b.wav", "take.1"]
    pairs = pair_names(references, ["/data/y/a.flac", "c:\\x\\A.wav", "b", "take.2"])
    assert pairs == {"/data/y/a.flac": "y/a.wav", "c:\\x\\A.wav": "x/a.wav", "b": "y/b.wav"}


def test_ambiguous_name_is_refused():
    with pytest.raises(SedlmError, match="could be any of"):
        pair_names(["x/a.wav", "y/a.wav"], ["a.wav"])
