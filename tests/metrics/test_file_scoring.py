import pytest

import sedlm_keras
from sedlm_keras import SedlmError


@pytest.fixture
def reference_path(tmp_path):
    path = tmp_path / "reference.tsv"
    path.write_text("filename\tonset\toffset\tevent_label\nx/a.wav\t0\t1\tdog\ny/a.wav\t2\t3\tcat\nb.wav\t0\t1\tcat\n")
    return path


@pytest.mark.parametrize(("collar", "expected_f1"), [(None, 0.8), (0.05, 0.4)])
def test_recordings_are_paired_by_the_ends_of_their_paths(reference_path, tmp_path, collar, expected_f1):
    (tmp_path / "detected.csv").write_text("/data/y/a.flac,2,3,cat\n/data/x/a.flac,0.1,1,dog\n")
    assert sedlm_keras.score(reference_path, tmp_path / "detected.csv", collar=collar)["event_f1"] == expected_f1


def test_a_recording_missing_from_the_reference_is_an_error(reference_path, tmp_path):
    (tmp_path / "detected.csv").write_text("c.wav,2,3,cat\n")
    with pytest.raises(SedlmError, match=r"lacks: c\.wav"):
        sedlm_keras.score(reference_path, tmp_path / "detected.csv")


def test_the_label_none_at_a_unix_timestamp_is_scored(tmp_path):
    path = tmp_path / "events.tsv"
    path.write_text("filename\tonset\toffset\tevent_label\na.wav\t1700000000\t1700000001.5\tNone\n")
    class_scores = sedlm_keras.score(path, path)["classes"]["None"]
    assert class_scores["events"] == 1
    assert class_scores["event_recall"] == class_scores["segment_recall"] == class_scores["frame_recall"] == 1
