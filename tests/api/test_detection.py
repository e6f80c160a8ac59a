import csv
import json
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

from sedlm_keras import Event, SedlmError, detect_files
from sedlm_keras.annotations.writers import OutputFormat, format_events
from sedlm_keras.inference import batch, jobs
from sedlm_keras.survey.tables import EVENT_COLUMNS, RECORDING_COLUMNS
from tests.fakes import create_fake_detector
from tests.support import generate_tone

NAMES = ["archive/=south/20240501_235959.wav", "archive/north/a.wav", "archive/north/silent.wav"]


def generate_call(hz, sample_rate=8000):
    """Three seconds, with a tone from 1.0 s to 1.5 s."""
    return np.pad(generate_tone(hz, 0.5, sample_rate), (sample_rate, 3 * sample_rate // 2))


def read_rows(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def detector(tmp_path, monkeypatch):
    """Also makes a directory with the recordings `NAMES` the current one."""
    monkeypatch.chdir(tmp_path)
    for name, samples in zip(NAMES, [generate_call(500, 16_000), generate_call(2000), np.zeros(8000)], strict=True):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(name, samples, 16_000 if name == NAMES[0] else 8000)
    return create_fake_detector(tmp_path / "run")


@pytest.fixture
def opened_paths(monkeypatch):
    paths = []
    open_audio = jobs.open_audio
    monkeypatch.setattr(jobs, "open_audio", lambda path, *arguments: paths.append(path) or open_audio(path, *arguments))
    return paths


def test_survey_has_a_row_for_each_event(detector):
    summary = detect_files(detector, "archive", "survey.csv", format="survey")
    rows = read_rows("survey.csv")
    assert (summary.recording_count, summary.event_count, summary.errors) == (3, 2, {})
    assert tuple(rows[0]) == EVENT_COLUMNS
    assert [(row["filename"], row["site"], row["event_label"]) for row in rows] == [
        (NAMES[0], "'=south", "low"),
        (NAMES[1], "north", "high"),
    ]
    expected_time = pd.Timestamp("2024-05-01 23:59:59") + pd.Timedelta(seconds=float(rows[0]["onset"]))
    assert [row["start_time"] for row in rows] == [expected_time.isoformat(timespec="microseconds"), ""]
    assert float(rows[1]["low_hz"]) < 2000 < float(rows[1]["high_hz"])


def test_table_of_recordings_lists_silent_and_failed_files(detector):
    Path("archive/north/20240502_010000.wav").write_text("no audio")
    summary = detect_files(detector, "archive", "survey.csv", format="survey")
    rows = read_rows("survey.recordings.csv")
    assert list(summary.errors) == [Path("archive/north/20240502_010000.wav")]
    assert tuple(rows[0]) == (*RECORDING_COLUMNS, "error")
    assert [(row["start_time"], row["duration"], row["status"]) for row in rows] == [
        ("2024-05-01T23:59:59", "3.000000", "ok"),
        ("2024-05-02T01:00:00", "", "failed"),
        ("", "3.000000", "ok"),
        ("", "1.000000", "ok"),
    ]


@pytest.mark.parametrize("stem", ["survey", "survey.recordings"])
def test_parquet_equals_the_text_table(detector, monkeypatch, stem):
    monkeypatch.setattr("sedlm_keras.survey.writing.ROWS_PER_GROUP", 2)
    Path("archive/=south").rename("archive/south")
    detect_files(detector, "archive", "survey.parquet", channel=1)
    detect_files(detector, "archive", "survey.tsv", format="survey", channel=1)
    expected = pd.read_csv(f"{stem}.tsv", sep="\t")
    pd.testing.assert_frame_equal(pd.read_parquet(f"{stem}.parquet"), expected, check_dtype=False)


def test_parquet_without_events_has_its_columns(detector):
    detect_files(detector, NAMES[2], "survey.parquet")
    assert tuple(pd.read_parquet("survey.parquet")) == EVENT_COLUMNS


def test_foreign_table_of_recordings_is_not_replaced(detector):
    Path("survey.recordings.csv").write_text("field notes")
    with pytest.raises(SedlmError, match=r"survey\.recordings\.csv: exists"):
        detect_files(detector, "archive", "survey.csv", format="survey")


def test_thresholds_file_is_an_input(detector):
    Path("thresholds.csv").write_text("event_label,min_confidence\nlow,0.5\n")
    with pytest.raises(SedlmError, match="is an input"):
        detect_files(detector, "archive", "thresholds.csv", thresholds="thresholds.csv", overwrite=True)


@pytest.mark.parametrize("output_format", [OutputFormat.DCASE, OutputFormat.JSON])
def test_incremental_output_equals_the_whole_document(detector, capsys, output_format):
    detect_files(detector, "archive", format=output_format)
    assert capsys.readouterr().out == format_events({name: detector.detect(name) for name in NAMES}, output_format)


def test_existing_table_stays_if_every_recording_fails(detector):
    detect_files(detector, "archive", "events.tsv")
    expected = Path("events.tsv").read_text()
    assert len(detect_files(detector, "archive", "events.tsv", channel=2).errors) == 3
    assert Path("events.tsv").read_text() == expected
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize(
    ("min_confidence", "thresholds", "expected_labels"),
    [(1, None, []), (None, {"low": 1}, ["high"]), (1, {"low": 0.1}, ["low"])],
)
def test_min_confidence_applies_to_labels_without_a_threshold(detector, min_confidence, thresholds, expected_labels):
    detect_files(detector, "archive", "a.csv", format="survey", min_confidence=min_confidence, thresholds=thresholds)
    assert [row["event_label"] for row in read_rows("a.csv")] == expected_labels


def test_threshold_of_an_unknown_label_is_named(detector, caplog):
    detect_files(detector, "archive", "events.tsv", thresholds={"owl": 0.5})
    assert "owl" in caplog.text


def test_each_channel_has_its_own_events_scores_and_clips(detector):
    soundfile.write("stereo.wav", np.c_[generate_call(500), generate_call(2000)], 8000)
    detect_files(detector, "stereo.wav", "a.json", channel="each", scores="scores", clips="clips")
    events = json.loads(Path("a.json").read_text())["recordings"][0]["events"]
    assert {(event["channel"], event["label"]) for event in events} == {(1, "low"), (2, "high")}
    assert {path.name for path in Path("scores").iterdir()} == {"stereo.channel_1.tsv", "stereo.channel_2.tsv"}
    (clip_path,) = Path("clips/high").glob("stereo_*_channel_2.wav")
    assert [event.label for event in detector.detect(clip_path)] == ["high"]


def test_repeating_after_a_failure_processes_only_that_file(detector, opened_paths):
    Path("archive/north/b.wav").write_text("no audio")
    detect_files(detector, "archive", "survey.csv", format="survey")
    shutil.copy(NAMES[1], "archive/north/b.wav")
    opened_paths.clear()
    detect_files(detector, "archive", "survey.csv", format="survey")
    assert opened_paths == [Path("archive/north/b.wav")]
    assert not list(Path().glob(".*"))
    detect_files(detector, "archive", "expected.csv", format="survey")
    assert Path("survey.csv").read_bytes() == Path("expected.csv").read_bytes()


def test_resuming_keeps_an_edited_table_and_restores_a_removed_one(detector, opened_paths):
    Path("archive/broken.wav").write_text("no audio")
    detect_files(detector, "archive", "tables", format="audacity")
    Path("tables/north/a.txt").write_text("corrected")
    Path("tables/north/silent.txt").unlink()
    detect_files(detector, "archive", "tables", format="audacity")
    assert Path("tables/north/a.txt").read_text() == "corrected"
    assert Path("tables/north/silent.txt").exists()


def test_other_options_do_not_resume(detector):
    Path("archive/broken.wav").write_text("no audio")
    detect_files(detector, "archive", "events.tsv", min_confidence=1)
    assert detect_files(detector, "archive", "events.tsv").event_count == 2


def test_clip_has_the_original_samples_with_context(detector):
    detect_files(detector, NAMES[0], "events.tsv", clips="clips")
    (event,) = detector.detect(NAMES[0])
    (clip_path,) = Path("clips/low").iterdir()
    samples, sample_rate = soundfile.read(clip_path)
    start, stop = (round(seconds * 16_000) for seconds in (event.onset - 0.25, event.offset + 0.25))
    assert sample_rate == 16_000
    np.testing.assert_allclose(samples, soundfile.read(NAMES[0], start=start, stop=stop)[0], atol=1e-6)


@pytest.mark.parametrize("clips", ["archive", "archive/clips", "."])
def test_clips_are_not_read_as_input(detector, clips):
    summaries = [detect_files(detector, "archive", "events.tsv", clips=clips) for _ in range(2)]
    assert [summary.recording_count for summary in summaries] == [3, 3]


def test_edited_clip_is_not_replaced(detector):
    detect_files(detector, NAMES[1], "events.tsv", clips="clips")
    (clip_path,) = Path("clips/high").iterdir()
    clip_path.write_text("edited")
    (error,) = detect_files(detector, NAMES[1], "events.tsv", clips="clips").errors.values()
    assert "overwrite=True" in str(error)
    assert clip_path.read_text() == "edited"


@pytest.mark.parametrize(("output_format", "out"), [("dcase", "a.tsv"), ("survey", "a.csv")])
def test_memory_does_not_grow_with_the_event_count(detector, monkeypatch, output_format, out):
    monkeypatch.setattr(detector, "generate_events", lambda *_, **__: (Event(i, i + 0.5, "low") for i in range(500)))
    for index in range(60):
        shutil.copy(NAMES[2], f"archive/{index}.wav")
    tracemalloc.start()
    detect_files(detector, "archive", out, format=output_format)
    peak_byte_count = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_byte_count < 2.5e6  # all events take 4.5 MB


def test_table_of_recordings_gives_the_cause_of_a_failure(detector):
    Path("archive/empty.wav").touch()
    detect_files(detector, "archive", "survey.csv", format="survey")
    errors = {row["filename"]: row["error"] for row in read_rows("survey.recordings.csv")}
    assert errors == dict.fromkeys(NAMES, "") | {"archive/empty.wav": "the file holds no samples"}


def test_simultaneous_command_is_refused_and_leaves_the_first_intact(detector, monkeypatch):
    restore_order = batch.Batch._restore_order

    def start_second_command(*arguments):
        for item in restore_order(*arguments):
            with pytest.raises(SedlmError, match=r"survey\.csv: another command is writing here"):
                detect_files(detector, "archive", "out/survey.csv", format="survey")
            yield item

    monkeypatch.setattr(batch.Batch, "_restore_order", start_second_command)
    detect_files(detector, "archive", "out/survey.csv", format="survey")
    assert len(read_rows("out/survey.csv")) == 2
    assert sorted(path.name for path in Path("out").iterdir()) == ["survey.csv", "survey.recordings.csv"]


def test_recording_given_by_two_paths_is_detected_once(detector):
    summary = detect_files(detector, ["archive", "archive/north/../north/a.wav"], "events.tsv")
    assert (summary.recording_count, summary.event_count) == (3, 2)


def test_workbook_is_refused_as_output(detector):
    with pytest.raises(SedlmError, match="workbooks are not supported"):
        detect_files(detector, "archive", "events.xlsx")
