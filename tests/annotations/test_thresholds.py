import pytest

from sedlm_keras import Event, SedlmError
from sedlm_keras.annotations.thresholds import create_confidence_filter, read_thresholds, write_thresholds


@pytest.mark.parametrize("name", ["thresholds.csv", "thresholds.tsv"])
def test_written_thresholds_are_read_back(tmp_path, name):
    expected = {"NA": 0.5, "01": 0.1234, "=a,b": 1.0001, "None": 0.0}
    write_thresholds(tmp_path / name, expected)
    assert read_thresholds(tmp_path / name) == expected


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffMy thresholds\r\n\r\nEvent Label;Min Confidence\r\nowl;0,57\r\n;\r\nwren;\r\n",
        "min_confidence\tnote\tevent_label\n57%\tchecked\t owl \n",
    ],
)
def test_spreadsheet_forms_are_read(tmp_path, text):
    (tmp_path / "thresholds.csv").write_text(text, encoding="utf-8", newline="")
    assert read_thresholds(tmp_path / "thresholds.csv") == {"owl": 0.57}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("owl,80", "line 2: min_confidence must be a number from 0 to 1"),
        ("owl,nan", "line 2: min_confidence must be a number from 0 to 1"),
        (",0.5", "line 2: the event_label is empty"),
        ("owl,0.5\nowl,0.6", "line 3: 'owl' has two thresholds"),
    ],
)
def test_an_invalid_row_is_an_error(tmp_path, rows, message):
    (tmp_path / "thresholds.csv").write_text(f"event_label,min_confidence\n{rows}\n")
    with pytest.raises(SedlmError, match=message):
        read_thresholds(tmp_path / "thresholds.csv")


def test_a_confidence_equal_to_the_threshold_is_kept():
    events = [Event(0, 1, "owl", 0.7), Event(1, 2, "owl", 0.6999)]
    assert create_confidence_filter(None, {"owl": 0.7}).select_events(events) == events[:1]


def test_min_confidence_applies_only_to_labels_without_a_threshold():
    events = [Event(0, 1, "owl", 0.6), Event(1, 2, "wren", 0.6)]
    assert create_confidence_filter(0.9, {"owl": 0.5}).select_events(events) == events[:1]
