import csv
from collections import Counter
from datetime import datetime, timedelta

import pyarrow.csv
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedlm_keras import SedlmError, detect_files
from sedlm_keras.api.summary import summarize
from sedlm_keras.survey.effort import SurveyRecording
from sedlm_keras.survey.tables import EVENT_COLUMNS, RECORDING_COLUMNS, create_parquet_schema
from tests.annotated_tones import write_annotated_tones
from tests.fakes import create_fake_detector

RECORDINGS = ["a.wav,01,2024-05-31T23:30:00+02:00,5400,ok", "b.wav,NA,2024-06-01T00:00:00,1800,ok"]
EVENTS = ["a.wav,01,,1799.5,1802,None,0.9,,,", "a.wav,01,,1800,1801,None,0.5,,,", "a.wav,01,,5400,5400,01,0.7,,,"]


@pytest.fixture
def survey_path(tmp_path):
    path = tmp_path / "survey.csv"
    write_survey(path, RECORDINGS, EVENTS)
    return path


def write_survey(path, recordings, events):
    path.write_text("\n".join([",".join(EVENT_COLUMNS), *events, ""]))
    path.with_suffix(".recordings.csv").write_text("\n".join([",".join(RECORDING_COLUMNS), *recordings, ""]))


def compute_lines(survey_path, name="counts.csv", **arguments):
    summarize(survey_path, survey_path.parent / "summary", **arguments)
    return (survey_path.parent / "summary" / name).read_text().splitlines()


def test_effort_and_events_are_split_at_midnight_with_zeros_elsewhere(survey_path):
    assert compute_lines(survey_path) == [
        "site,date,hour,event_label,event_count,recorded_hours,events_per_hour",
        "01,2024-05-31,23,01,0,0.5,0",
        "01,2024-05-31,23,None,1,0.5,2",
        "01,2024-06-01,0,01,1,1,1",
        "01,2024-06-01,0,None,1,1,1",
        "NA,2024-06-01,0,01,0,0.5,0",
        "NA,2024-06-01,0,None,0,0.5,0",
    ]


def test_presence_has_a_column_for_each_label(survey_path):
    assert compute_lines(survey_path, "presence.csv", by="site") == ["site,01,None", "01,1,1", "NA,0,0"]


def test_clock_times_with_different_offsets_are_not_converted(survey_path, caplog):
    assert compute_lines(survey_path, by=["hour"])[1::2] == ["0,01,1,1.5,0.6666666667", "23,01,0,0.5,0"]
    assert "different UTC offsets" in caplog.text


def test_a_label_below_its_threshold_keeps_its_rows(survey_path):
    assert compute_lines(survey_path, by=[], min_confidence=0.8)[1:] == ["01,0,2,0", "None,1,2,0.5"]


def test_a_thresholds_file_applies_to_each_label(survey_path, tmp_path):
    (tmp_path / "thresholds.csv").write_text("event_label,min_confidence\n01,0.7\nNone,0.6\n")
    assert compute_lines(survey_path, by="", thresholds=tmp_path / "thresholds.csv")[1:] == [
        "01,1,2,0.5",
        "None,1,2,0.5",
    ]


def test_a_recording_without_a_clock_time_is_in_the_unknown_group(survey_path, caplog):
    write_survey(survey_path, ["c.wav,.,,900,ok", RECORDINGS[1]], ["c.wav,.,,1,2,owl,0.9,,,"])
    assert compute_lines(survey_path, by="hour")[1:] == ["0,owl,0,0.5,0", "unknown,owl,1,0.25,4"]
    assert "c.wav" in caplog.text


def test_a_failed_recording_gives_neither_effort_nor_events(survey_path):
    write_survey(survey_path, ["a.wav,01,2024-05-31T23:30:00,5400,failed", RECORDINGS[1]], EVENTS)
    assert compute_lines(survey_path, by="site")[1:] == ["NA,01,0,0.5,0", "NA,None,0,0.5,0"]


def test_channels_and_repeated_rows_do_not_multiply_the_hours(survey_path):
    write_survey(survey_path, RECORDINGS[1:] * 2, [f"b.wav,NA,{channel},1,2,owl,0.9,,," for channel in (1, 2)])
    assert compute_lines(survey_path, by="site")[1:] == ["NA,owl,2,0.5,4"]


@pytest.mark.parametrize("recordings", [RECORDINGS, []])
def test_a_survey_without_events_has_an_empty_table_of_counts(survey_path, recordings):
    write_survey(survey_path, recordings, [])
    assert len(compute_lines(survey_path)) == 1


def test_formulas_stay_text(survey_path):
    write_survey(survey_path, ["a.wav,'=site,,3600,ok"], ['a.wav,\'=site,,1,2,"=a,b",0.9,,,'])
    assert list(csv.reader(compute_lines(survey_path, by="site")))[1][:2] == ["'=site", "'=a,b"]


def test_parquet_gives_the_result_of_csv(survey_path):
    for suffix, columns in ((".csv", EVENT_COLUMNS), (".recordings.csv", RECORDING_COLUMNS)):
        path = survey_path.with_suffix(suffix)
        options = pyarrow.csv.ConvertOptions(column_types=create_parquet_schema(columns))
        pyarrow.parquet.write_table(pyarrow.csv.read_csv(path, convert_options=options), path.with_suffix(".parquet"))
    assert compute_lines(survey_path.with_suffix(".parquet"), min_confidence=0.7) == compute_lines(
        survey_path, min_confidence=0.7
    )


@pytest.mark.parametrize("time", ["31.05.2024 23:30", "5/31/2024 11:30:00 PM", "31/05/24 23:30", "2024-05-31 23:30"])
def test_a_table_saved_by_a_spreadsheet_gives_the_same_result(survey_path, time):
    expected = compute_lines(survey_path)
    text = f"Survey\r\n\r\nFilename;Site;Start Time;Duration;Status\r\na.wav;01;{time};5400,0;OK\r\n;;;;\r\n"
    survey_path.with_suffix(".recordings.csv").write_bytes((text + RECORDINGS[1].replace(",", ";")).encode("utf-16"))
    assert compute_lines(survey_path) == expected


@pytest.mark.parametrize(
    ("recordings", "events", "message"),
    [
        (["a.wav,.,01/02/2024 05:00,60,ok"], [], "line 2: the order of day and month .* is ambiguous"),
        (["a.wav,.,45443.2,60,ok"], [], "line 2: the start_time '45443.2' is not a date and time"),
        (["a.wav,.,,inf,ok"], [], "line 2: the duration must be a number"),
        (["a.wav,.,,60,ok", "a.wav,.,,70,ok"], [], "line 3: a.wav is listed twice"),
        (RECORDINGS, ["c.wav,01,,1,2,owl,0.9,,,"], "line 2: survey.recordings.csv does not list 'c.wav'"),
        (RECORDINGS, ["a.wav,01,,1,2,owl,90,,,"], "line 2: the confidence must be a number from 0 to 1"),
    ],
)
def test_an_invalid_row_is_an_error_and_nothing_is_written(survey_path, recordings, events, message):
    write_survey(survey_path, recordings, events)
    with pytest.raises(SedlmError, match=message):
        compute_lines(survey_path)
    assert not (survey_path.parent / "summary").exists()


def test_a_missing_table_of_recordings_is_an_error(survey_path):
    survey_path.with_suffix(".recordings.csv").unlink()
    with pytest.raises(SedlmError, match=r"survey\.recordings\.csv: not found"):
        compute_lines(survey_path)


def test_an_edited_output_is_not_replaced(survey_path, tmp_path):
    (tmp_path / "presence.csv").write_text("my notes")
    with pytest.raises(SedlmError, match="overwrite"):
        summarize(survey_path, tmp_path)
    assert (tmp_path / "presence.csv").read_text() == "my notes"


def test_the_survey_is_never_replaced(tmp_path):
    write_survey(tmp_path / "counts.csv", RECORDINGS, EVENTS)
    with pytest.raises(SedlmError, match="is an input"):
        summarize(tmp_path / "counts.csv", tmp_path, overwrite=True)


@given(st.integers(0, 3 * 1440), st.integers(1, 1600))
def test_effort_equals_a_count_of_minutes(start_minute, minute_count):
    start_time = datetime(2024, 2, 28) + timedelta(minutes=start_minute)
    times = (start_time + timedelta(minutes=minute) for minute in range(minute_count))
    expected = Counter(24 * time.toordinal() + time.hour for time in times)
    effort = SurveyRecording("a.wav", ".", start_time, 60 * minute_count).split_effort()
    assert {clock_hour: seconds / 60 for clock_hour, seconds in effort} == expected


def test_the_command_prints_the_totals(sedlm, survey_path, tmp_path):
    status, output, _ = sedlm("summarize", survey_path, "--out", tmp_path, "--by", "date", "--min-confidence", 0.6)
    assert status == 0
    assert "Events: 2; recordings: 2; recorded hours: 2.00." in output


def test_rows_of_totals_are_ignored(survey_path):
    expected = compute_lines(survey_path)
    write_survey(survey_path, [*RECORDINGS, "Total,,,7200,"], [*EVENTS, "Total,,,8999.5,9003,,2.1,,,"])
    assert compute_lines(survey_path) == expected


def test_a_survey_that_detect_wrote_is_summarized(tmp_path):
    site_directory = tmp_path / "archive" / "north"
    site_directory.mkdir(parents=True)
    write_annotated_tones(site_directory).with_suffix(".wav").rename(site_directory / "20240531_235950.wav")
    detect_files(create_fake_detector(tmp_path / "run"), tmp_path / "archive", tmp_path / "survey.parquet")
    rows = csv.DictReader(compute_lines(tmp_path / "survey.parquet", by="site,date"))
    assert [(row["site"], row["date"], row["event_count"]) for row in rows if row["event_label"] == "low"] == [
        ("north", "2024-05-31", "5"),
        ("north", "2024-06-01", "7"),
    ]
