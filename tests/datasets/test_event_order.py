"""Tables that give the order of events, but no times."""

import pytest

import sedlm_keras
from sedlm_keras import SedlmError
from sedlm_keras.datasets.dataset import read_dataset
from sedlm_keras.settings.schema import DataSettings

TABLES = {
    "no time columns": "filename\tevent_label\tnotes\n{0}\tb\tloud\n{0}\ta\n{0}\tb\n",
    "empty time columns": "Song\n\nLabel;Onset;Offset;File\nb;;;{0}\na;;;{0}\n\nb;;;{0}\n",
}


@pytest.fixture(params=TABLES)
def order_table(request, scenes, tmp_path):
    path = tmp_path / "order.csv"
    path.write_text(TABLES[request.param].format(scenes / "test/scene_00.wav"))
    return path


@pytest.fixture
def timed_table(tmp_path):
    path = tmp_path / "timed.tsv"
    path.write_text("scene_00.wav\t0\t1\tb\nscene_00.wav\t1\t2\ta\n")
    return path


def test_rows_keep_their_order(order_table):
    (recording,) = read_dataset(order_table, DataSettings())
    assert [event.label for event in recording.events] == ["b", "a", "b"]
    assert not recording.has_timestamps


def test_only_the_sequence_error_is_scored(order_table, timed_table):
    scores = sedlm_keras.score(order_table, timed_table)
    assert scores["sequence_error"] == pytest.approx(1 / 3, abs=1e-6)
    assert "event_f1" not in scores


def test_detections_without_times_are_refused(order_table, timed_table):
    with pytest.raises(SedlmError, match="detections need an onset"):
        sedlm_keras.score(timed_table, order_table)
