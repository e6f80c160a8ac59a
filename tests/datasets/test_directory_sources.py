import pytest

from sedlm_keras import SedlmError
from sedlm_keras.outputs.files import write_output
from tests.annotation_files import DCASE_HEADER, read_events, write_audio, write_file

FIRST_ROW = "a.wav\t1\t2\tx\n"
SECOND_ROW = "b.wav\t3\t4\tx\n"
EXPECTED = {"a.wav": [(1, 2, "x")], "b.wav": [(3, 4, "x")]}


@pytest.fixture(autouse=True)
def recordings(tmp_path):
    write_audio(tmp_path, "a.wav", "b.wav")


@pytest.mark.parametrize("names", [("train", "test"), ("Validation", "eval_2021"), ("events", "test_set")])
def test_tables_of_different_splits_are_refused(tmp_path, names):
    for name, row in zip(names, (FIRST_ROW, SECOND_ROW), strict=True):
        write_file(tmp_path / f"{name}.tsv", DCASE_HEADER + row)
    with pytest.raises(SedlmError, match="tables of different splits"):
        read_events(tmp_path)


@pytest.mark.parametrize("names", [("night1", "night2"), ("train_north", "train_south"), ("valley", "contest")])
def test_tables_of_one_split_are_combined(tmp_path, names):
    for name, row in zip(names, (FIRST_ROW, SECOND_ROW), strict=True):
        write_file(tmp_path / f"{name}.tsv", DCASE_HEADER + row)
    assert read_events(tmp_path) == EXPECTED


def test_subset_of_a_validation_table_is_no_other_split(tmp_path):
    write_file(tmp_path / "validation.tsv", DCASE_HEADER + FIRST_ROW + SECOND_ROW)
    write_file(tmp_path / "eval_dcase2018.tsv", DCASE_HEADER + FIRST_ROW)
    assert read_events(tmp_path) == EXPECTED


def test_table_named_as_predictions_is_not_ground_truth(tmp_path):
    write_file(tmp_path / "predictions.tsv", DCASE_HEADER + FIRST_ROW + SECOND_ROW)
    with pytest.raises(SedlmError, match=r"predictions\.tsv is a detector's output"):
        read_events(tmp_path)


def test_unedited_table_of_detect_does_not_replace_a_missing_annotation(tmp_path):
    write_file(tmp_path / "a.txt", "1\t2\tx\n")
    with write_output(tmp_path / "events.tsv") as path:
        write_file(path, DCASE_HEADER + FIRST_ROW + SECOND_ROW)
    with pytest.raises(SedlmError, match=r"events\.tsv is a detector's output"):
        read_events(tmp_path)


def test_manual_annotation_takes_precedence_over_unedited_output(tmp_path):
    write_file(tmp_path / "a.txt", "1\t2\tx\n")
    for name, row in {"a.tsv": "a.wav\t5\t6\ty\n", "b.tsv": SECOND_ROW}.items():
        with write_output(tmp_path / name) as path:
            write_file(path, DCASE_HEADER + row)
    assert read_events(tmp_path) == EXPECTED
