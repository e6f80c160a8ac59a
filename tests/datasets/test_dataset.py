import pytest

import sedlm_keras
from sedlm_keras import Event, SedlmError
from sedlm_keras.datasets.dataset import MAX_CLASS_COUNT
from tests.annotation_files import AUDIO_SECONDS, read_events, read_recordings, write_audio, write_file


@pytest.fixture
def path(tmp_path):
    write_audio(tmp_path, "a.wav")
    return tmp_path / "a.txt"


def test_event_is_clipped_to_the_end_of_the_audio(path, caplog):
    assert read_events(write_file(path, "3\t19\tx")) == {"a.wav": [(3, AUDIO_SECONDS, "x")]}
    assert "clipped to the end of their audio: 1" in caplog.text


def test_event_after_the_end_of_the_audio_is_refused(path):
    with pytest.raises(SedlmError, match=r"starts at 15 s, past the end of .*a\.wav"):
        read_events(write_file(path, "15\t19\tx"))


def test_labels_are_dropped_and_merged(path):
    write_file(path, "0\t1\tSIL\n1\t1.5\t01\n")
    assert read_recordings(path, drop=["SIL"], merge={"01": "one"})[0].events == [Event(1, 1.5, "one")]


def test_time_outside_the_annotated_label_is_ignored(path):
    (recording,) = read_recordings(write_file(path, "0\t3\tchecked\n1\t2\tx\n"), annotated_label="checked")
    assert recording.events == [Event(1, 2, "x")]
    assert recording.unannotated_spans == [(3, AUDIO_SECONDS)]


def test_unlabeled_selection_is_ignored_and_logged(path, caplog):
    assert read_recordings(write_file(path, "0\t1\tx\n2\t2.5\t\n"))[0].unannotated_spans == [(2, 2.5)]
    assert "no label, left out of loss and scores: 1 (a.wav at 2 s)" in caplog.text


def test_duplicate_rows_are_dropped_and_counted(path, caplog):
    summary = sedlm_keras.inspect(write_file(path, "0\t1\tx\n0\t1\ty\n0.0\t1.0\tx\n0\t1\tx\n"))
    assert summary["events"] == 2
    assert summary["duplicate_rows"] == 2
    assert "Duplicate rows dropped: 2" in caplog.text


def test_repeated_labels_without_times_are_not_duplicates(path):
    assert sedlm_keras.inspect(write_file(path, "filename\tlabel\na.wav\tx\na.wav\tx\n"))["events"] == 2


def test_similar_labels_are_reported_but_kept(path, caplog):
    labels = ["Dog bark", "dog_bark", "cat", "+", "-"]
    summary = sedlm_keras.inspect(write_file(path, "".join(f"0\t1\t{label}\n" for label in labels)))
    assert summary["labels"] == sorted(labels)
    assert summary["similar_labels"] == [["Dog bark", "dog_bark"]]
    assert "'Dog bark' / 'dog_bark'" in caplog.text


def test_timestamp_without_audio_is_logged(tmp_path, caplog):
    assert sedlm_keras.inspect(write_file(tmp_path / "b.txt", "1700000000\t1700000001\tx\n"))["events"] == 1
    assert "appears to be a timestamp" in caplog.text


def test_class_limit_is_enforced(path):
    with pytest.raises(SedlmError, match="over the limit"):
        sedlm_keras.inspect(write_file(path, "".join(f"0\t1\t{index}\n" for index in range(MAX_CLASS_COUNT + 1))))
