import pytest

from sedlm_keras import Event
from tests.annotation_files import parse_text, read_recordings, write_audio, write_file

HEADER = "Audiofilename,Starttime,Endtime"


def read_recording(directory, text):
    write_audio(directory, "a.wav")
    return read_recordings(write_file(directory / "a.csv", text))[0]


def test_few_shot_columns_are_classes(tmp_path):
    rows = "a.wav,0,1,POS,UNK\na.wav,2,3,POS,POS\na.wav,4,5,NEG,NEG\na.wav,6,7,NEG,UNK\n"
    recording = read_recording(tmp_path, f"{HEADER},OWL,CALL\n{rows}")
    assert recording.events == [Event(0, 1, "OWL"), Event(2, 3, "CALL"), Event(2, 3, "OWL")]
    assert recording.unannotated_spans == [(6, 7)]


def test_unknown_time_excludes_overlapping_events(tmp_path):
    recording = read_recording(tmp_path, f"{HEADER},Q\na.wav,1,2,POS\na.wav,0,4,UNK\n")
    assert recording.events == [Event(1, 2, "Q")]
    assert recording.unannotated_spans == [(0, 1), (2, 4)]


def test_few_shot_detections_have_the_query_label(tmp_path):
    assert parse_text(tmp_path, f"{HEADER}\na.wav,1,2\n") == {"a.wav": [Event(1, 2, "Q")]}


@pytest.mark.parametrize("missing_value", ["NA", "NaN"])
def test_row_of_missing_values_is_a_recording_without_events(tmp_path, missing_value):
    text = f"filename,onset,offset,event_label\na.wav,1,2,NA\nb.wav,{missing_value},{missing_value},{missing_value}\n"
    assert parse_text(tmp_path, text) == {"a.wav": [Event(1, 2, "NA")], "b.wav": []}
