import pytest

from sedlm_keras import Event, SedlmError
from sedlm_keras.datasets.detections import read_reference_and_detections
from sedlm_keras.settings.schema import DataSettings
from tests.annotation_files import DCASE_HEADER, write_file

DCASE_TABLE = DCASE_HEADER + "a.wav\t0\t1\tsong\n"
TWO_LABEL_TABLE = "file,start,end,Species,Call Type\na.wav,0,1,wren,song\n"


def read_inputs(directory, reference_text, detected_text, **settings):
    reference_path = write_file(directory / "reference.txt", reference_text)
    detected_path = write_file(directory / "detected.txt", detected_text)
    return read_reference_and_detections(reference_path, detected_path, DataSettings(**settings))


@pytest.mark.parametrize(
    "texts", [(DCASE_TABLE, TWO_LABEL_TABLE), (TWO_LABEL_TABLE, DCASE_TABLE), (TWO_LABEL_TABLE, TWO_LABEL_TABLE)]
)
def test_label_column_applies_to_each_table_that_has_it(tmp_path, texts):
    recordings, detections = read_inputs(tmp_path, *texts, label_column="Call Type")
    assert recordings[0].events == detections["a.wav"] == [Event(0, 1, "song")]


def test_label_column_that_neither_table_has_is_refused(tmp_path):
    with pytest.raises(SedlmError, match="no label column 'Species'"):
        read_inputs(tmp_path, DCASE_TABLE, DCASE_TABLE, label_column="Species")


def test_detections_of_low_confidence_are_kept(tmp_path):
    _, detections = read_inputs(tmp_path, DCASE_TABLE, "start,end,label,confidence\n0,1,song,0.04\n")
    assert detections == {"": [Event(0, 1, "song", 0.04)]}


def test_duplicate_detections_are_dropped_and_counted(tmp_path, caplog):
    assert read_inputs(tmp_path, DCASE_TABLE, "0\t1\tx\n0\t1\tx\n")[1] == {"": [Event(0, 1, "x")]}
    assert "Duplicate rows dropped: 1" in caplog.text


def test_directory_gives_the_detector_output_of_each_recording(tmp_path):
    reference_path = write_file(tmp_path / "reference.tsv", DCASE_TABLE + "b.wav\n")
    write_file(tmp_path / "out/a.BirdNET.results.txt", "0\t3\towl\t0.9\n")
    write_file(tmp_path / "out/a.txt", "0\t1\tsong\n")
    write_file(tmp_path / "out/b_events.txt", "")
    write_file(tmp_path / "out/BirdNET_analysis_params.csv", "Segment length,Sample rate\n3,48000\n")
    _, detections = read_reference_and_detections(reference_path, tmp_path / "out", DataSettings())
    assert detections == {"a": [Event(0, 3, "owl", 0.9)], "b": []}
