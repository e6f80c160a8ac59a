import pytest

from sedlm_keras import SedlmError
from tests.annotation_files import format_raven_table, read_events, write_audio, write_file

EXPECTED = {"r0.wav": [(1, 2, "low")], "r1.wav": [(2, 3, "high")]}


@pytest.fixture(autouse=True)
def recordings(tmp_path):
    write_audio(tmp_path, "r0.wav", "r1.wav")


@pytest.mark.parametrize("prefix", ["D:\\survey\\", "\\\\server\\share\\", "/Volumes/missing card/"])
def test_paths_from_another_computer_are_found_by_filename(tmp_path, prefix):
    rows = [(1, 2, f"{prefix}r0.wav", 1, "low"), (12, 13, f"{prefix}r1.wav", 2, "high")]
    path = write_file(
        tmp_path / "night.txt", format_raven_table(["Begin Path", "File Offset (s)", "Annotation"], *rows)
    )
    assert read_events(path) == EXPECTED


def test_paths_in_different_directories_are_not_merged(tmp_path):
    rows = [(1, 2, "D:\\x\\r0.wav", 1, "low"), (12, 13, "D:\\y\\r0.wav", 2, "high")]
    path = write_file(
        tmp_path / "night.txt", format_raven_table(["Begin Path", "File Offset (s)", "Annotation"], *rows)
    )
    with pytest.raises(SedlmError, match=r"all match .*r0\.wav"):
        read_events(path)


def test_sequence_named_after_its_first_file_annotates_the_directory(tmp_path):
    rows = [(1, 2, "r0.wav", 1, "low"), (12, 13, "r1.wav", 2, "high")]
    text = format_raven_table(["Begin File", "File Offset (s)", "Annotation"], *rows)
    write_file(tmp_path / "r0.Table.1.selections.txt", text)
    assert read_events(tmp_path) == EXPECTED


def test_sequence_without_file_offsets_is_refused(tmp_path):
    text = format_raven_table(["Begin File", "Annotation"], (1, 2, "r0.wav", "low"), (12, 13, "r1.wav", "high"))
    with pytest.raises(SedlmError, match=r"add the measurement 'File Offset \(s\)'"):
        read_events(write_file(tmp_path / "night.txt", text))


def test_sequence_without_filenames_is_refused(tmp_path):
    text = format_raven_table(["File Offset (s)", "Annotation"], (1, 2, 1, "low"), (12, 13, 2, "high"))
    with pytest.raises(SedlmError, match="add the measurement 'Begin File'"):
        read_events(write_file(tmp_path / "r0.txt", text))


def test_times_that_cannot_be_cumulative_need_no_file_offsets(tmp_path):
    text = format_raven_table(["Begin File", "Annotation"], (1, 2, "r0.wav", "low"), (2, 3, "r1.wav", "high"))
    assert read_events(write_file(tmp_path / "night.txt", text)) == EXPECTED


def test_tables_of_one_recording_are_combined(tmp_path):
    write_file(tmp_path / "r0.Table.1.selections.txt", format_raven_table(["Species"], (1, 2, "low")))
    write_file(tmp_path / "r0.Table.2.selections.txt", format_raven_table(["Species"], (1, 2, "low"), (4, 5, "high")))
    write_file(tmp_path / "r1.txt", "")
    assert read_events(tmp_path) == {"r0.wav": [(1, 2, "low"), (4, 5, "high")], "r1.wav": []}


def test_tables_with_a_word_after_the_name_are_combined(tmp_path):
    write_file(tmp_path / "r0.Table.1.selections.txt", format_raven_table(["Species"], (1, 2, "low")))
    write_file(tmp_path / "r0_wrens.Table.1.selections.txt", format_raven_table(["Species"], (4, 5, "high")))
    write_file(tmp_path / "r1.txt", "")
    assert read_events(tmp_path)["r0.wav"] == [(1, 2, "low"), (4, 5, "high")]


def test_selection_continues_in_the_following_files(tmp_path):
    write_audio(tmp_path, "r2.wav")
    rows = [(9, 21.5, "r0.wav", 9, "rain"), (12, 13, "r1.wav", 2, "high"), (24, 25, "r2.wav", 4, "low")]
    text = format_raven_table(["Begin File", "File Offset (s)", "Annotation"], *rows)
    assert read_events(write_file(tmp_path / "night.txt", text)) == {
        "r0.wav": [(9, 10, "rain")],
        "r1.wav": [(0, 10, "rain"), (2, 3, "high")],
        "r2.wav": [(0, 1.5, "rain"), (4, 5, "low")],
    }


@pytest.mark.parametrize(("end_column", "end_name"), [("End File", "r1.wav"), ("End Path", "D:\\x\\r1.wav")])
def test_selection_continues_in_its_end_file(tmp_path, end_column, end_name):
    columns = ["Begin Path", end_column, "File Offset (s)", "Annotation"]
    text = format_raven_table(columns, (9, 11.5, "D:\\x\\r0.wav", end_name, 9, "low"))
    expected = {"r0.wav": [(9, 10, "low")], "r1.wav": [(0, 1.5, "low")]}
    assert read_events(write_file(tmp_path / "night.txt", text)) == expected


def test_selection_is_clipped_if_the_next_file_is_unknown(tmp_path):
    rows = [(9, 11.5, "r0.wav", 9, "low"), (22, 23, "r1.wav", 2, "high")]
    text = format_raven_table(["Begin File", "File Offset (s)", "Annotation"], *rows)
    expected = {"r0.wav": [(9, 10, "low")], "r1.wav": [(2, 3, "high")]}
    assert read_events(write_file(tmp_path / "night.txt", text)) == expected
