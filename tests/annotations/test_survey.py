import pyarrow.parquet
import pytest

from sedlm_keras import Event, SedlmError
from sedlm_keras.annotations import read_annotations
from sedlm_keras.datasets.detections import read_reference_and_detections
from sedlm_keras.settings.schema import DataSettings
from tests.annotation_files import read_recordings, write_audio, write_file

HEADER = "filename,site,channel,onset,offset,event_label,confidence,low_hz,high_hz,start_time"
SURVEY = f"{HEADER}\npond/a.wav,pond,2,1.0,2.0,owl,0.3,300.0,900.0,2024-05-01T04:00:01.000000+02:00\n"
RECORDINGS = "filename,site,start_time,duration,status\npond/a.wav,pond,2024-05-01T04:00:00,10.0,ok\nb.wav,.,,,failed\n"
EVENT = Event(1, 2, "owl", 0.3, 300, 900, 2)


def test_survey_table_is_read_as_data(tmp_path):
    write_audio(tmp_path, "pond/a.wav")
    assert read_recordings(write_file(tmp_path / "survey.csv", SURVEY))[0].events == [EVENT]


def test_total_row_does_not_invalidate_the_confidences(tmp_path):
    path = write_file(tmp_path / "survey.csv", SURVEY + "Total,,,,,,1.3,,,\n")
    assert read_annotations(path) == {"pond/a.wav": [EVENT]}


def test_table_of_recordings_adds_no_events_to_a_directory_of_detections(tmp_path):
    reference_path = write_file(tmp_path / "out/survey.csv", SURVEY)
    write_file(tmp_path / "out/survey.recordings.csv", RECORDINGS)
    detections = read_reference_and_detections(reference_path, tmp_path / "out", DataSettings())[1]
    assert detections == {"pond/a.wav": [EVENT], "b.wav": []}


def test_parquet_survey_table_is_read(tmp_path):
    values = ["a.wav", ".", 2, 1.0, 2.0, "owl", 0.3, 300.0, 900.0, None]
    table = pyarrow.table([[value] for value in values], names=HEADER.split(","))
    pyarrow.parquet.write_table(table, tmp_path / "survey.parquet")
    assert read_annotations(tmp_path / "survey.parquet") == {"a.wav": [EVENT]}


def test_damaged_parquet_file_is_named(tmp_path):
    with pytest.raises(SedlmError, match=r"survey\.parquet: not a valid Parquet table"):
        read_annotations(write_file(tmp_path / "survey.parquet", SURVEY))
