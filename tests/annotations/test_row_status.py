import pytest

from sedlm_keras import SedlmError
from tests.annotation_files import format_raven_table, read_events, read_recordings, write_audio, write_file


def read_table(directory, column, *values):
    """Reads a table whose row n spans 2n to 2n + 1 seconds, and has `values[n]` in `column`."""
    write_audio(directory, "a.wav")
    rows = [(2 * index, 2 * index + 1, "owl", value) for index, value in enumerate(values)]
    (recording,) = read_recordings(write_file(directory / "a.txt", format_raven_table(["Species", column], *rows)))
    return [event.onset for event in recording.events], recording.unannotated_spans


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("Valid", ("y", "n", "")),
        ("Correct?", ("TRUE", "FALSE", "?")),
        ("is_valid", ("1", "0", "NA")),
        ("False positive", ("", "yes", "maybe")),
        ("Status", ("accepted", "rejected", "pending")),
    ],
)
def test_validity_column_accepts_rejects_and_masks_rows(tmp_path, column, values):
    assert read_table(tmp_path, column, *values) == ([0], [(4, 5)])


def test_unknown_validity_value_is_refused(tmp_path):
    with pytest.raises(SedlmError, match="line 3: the column 'Valid' must hold"):
        read_table(tmp_path, "Valid", "y", "partly")


@pytest.mark.parametrize(
    ("column", "values"), [("Confidence", (0.9, 0.04)), ("score", (1, 0.3)), ("Confidence (%)", (90, 4))]
)
def test_row_of_low_confidence_is_unannotated(tmp_path, column, values):
    assert read_table(tmp_path, column, *values) == ([0], [(2, 3)])


def test_ratings_are_not_confidences(tmp_path):
    assert read_table(tmp_path, "Confidence", 5, 0) == ([0, 2], [])


def test_review_overrides_confidence(tmp_path):
    write_audio(tmp_path, "a.wav")
    text = format_raven_table(["Species", "Confidence", "Valid"], (0, 1, "owl", 0.04, "y"), (2, 3, "owl", 0.9, "n"))
    write_file(tmp_path / "a.BirdNET.selection.table.txt", text)
    assert [event.onset for event in read_recordings(tmp_path)[0].events] == [0]


@pytest.mark.parametrize(
    ("name", "values"),
    [("Valid (1/0)", ("1", "0")), ("TP/FP", ("TP", "FP")), ("Outcome", ("correct", "wrong")), ("Confidence", (97, 4))],
)
def test_verdict_is_recognised_by_its_legend_or_its_values(tmp_path, name, values):
    write_audio(tmp_path, "a.wav")
    text = "start,end,species,{}\n1,2,owl,{}\n3,4,owl,{}\n".format(name, *values)
    assert read_events(write_file(tmp_path / "a.csv", text)) == {"a.wav": [(1, 2, "owl")]}
