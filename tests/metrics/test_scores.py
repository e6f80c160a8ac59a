import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedlm_keras import Event
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.metrics.names import METRIC_NAMES
from sedlm_keras.metrics.scores import score_recordings
from sedlm_keras.metrics.sed_eval_counts import import_sed_eval
from sedlm_keras.settings.schema import ScoringSettings

LABELS = ["a", "b", "c"]
UNIX_TIMESTAMP = 1_700_000_000
event_lists = st.lists(
    st.builds(
        lambda onset, duration, label: Event(onset / 20, (onset + duration) / 20, label),
        st.integers(0, 100),
        st.integers(1, 20),
        st.sampled_from(LABELS),
    ),
    min_size=1,
    max_size=30,
)


def score_events(reference, detected, seconds=6, unannotated=(), **settings):
    recording = Recording("a", reference, seconds, list(unannotated))
    return score_recordings([recording], [detected], ScoringSettings(**settings))


def events_to_records(events):
    return [{"onset": event.onset, "offset": event.offset, "event_label": event.label} for event in events]


def events_to_millisecond_frames(events):
    frames = np.zeros((6000, len(LABELS)), bool)
    for event in events:
        frames[round(event.onset * 1000) : round(event.offset * 1000), LABELS.index(event.label)] = True
    return frames


@given(event_lists, event_lists, st.sampled_from([1, 0.3, 0.02]), st.sampled_from([6, 4.1]))
def test_segment_metrics_equal_sed_eval_on_the_whole_recording(reference, detected, segment_seconds, seconds):
    reference = [Event(0, 0.5, "a"), *reference]
    detected = [Event(0, 0.1, "a"), *detected]
    metrics = import_sed_eval().SegmentBasedMetrics(LABELS, float(segment_seconds))
    metrics.evaluate(events_to_records(reference), events_to_records(detected), seconds)
    scores = score_events(reference, detected, seconds, segment_seconds=segment_seconds)
    assert scores["segment_f1"] == pytest.approx(metrics.overall_f_measure()["f_measure"], abs=1e-6)
    assert scores["segment_er"] == pytest.approx(metrics.overall_error_rate()["error_rate"], abs=1e-6)


@given(event_lists, event_lists)
def test_event_f1_equals_sed_eval_on_the_whole_recording(reference, detected):
    metrics = import_sed_eval().EventBasedMetrics(LABELS, t_collar=0.2, percentage_of_length=0.2)
    metrics.evaluate(events_to_records(reference), events_to_records(detected))
    expected = metrics.overall_f_measure()["f_measure"]
    assert score_events(reference, detected)["event_f1"] == pytest.approx(expected, abs=1e-6)


@given(event_lists, event_lists)
def test_frame_metrics_equal_a_count_of_every_frame(reference, detected):
    scores = score_events(reference, detected)
    reference = events_to_millisecond_frames(reference)
    detected = events_to_millisecond_frames(detected)
    expected = {
        "frame_f1": 2 * (reference & detected).sum() / (reference.sum() + detected.sum()),
        "frame_er": np.maximum((reference & ~detected).sum(1), (detected & ~reference).sum(1)).sum() / reference.sum(),
        "frame_error": (reference != detected).any(1).mean(),
    }
    assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=1e-6)


@given(event_lists, event_lists)
def test_time_blocks_do_not_change_the_metrics(reference, detected):
    recording = Recording("a", [Event(0, 1, "a"), *reference], 6, [(1.5, 2.25)])
    in_blocks = score_recordings([recording], [detected], ScoringSettings())
    duplicated = score_recordings([recording] * 2, [detected] * 2, ScoringSettings())
    assert {name: in_blocks[name] for name in METRIC_NAMES} == {name: duplicated[name] for name in METRIC_NAMES}


def test_event_metrics_match_a_manual_calculation():
    reference = [Event(0, 1, "a"), Event(2, 3, "a"), Event(4, 5, "b")]
    scores = score_events(reference, [Event(0.1, 1.1, "a"), Event(2, 3, "c")])
    assert (scores["event_f1"], scores["event_precision"]) == (0.4, 0.5)
    assert (scores["event_er"], scores["sequence_error"]) == pytest.approx((2 / 3, 2 / 3))
    assert scores["event_macro_f1"] == pytest.approx((2 / 3 + 0) / 2, abs=1e-6)
    assert (scores["classes"]["b"]["events"], scores["classes"]["c"]["detections"]) == (1, 1)


@pytest.mark.parametrize(("reference_count", "detected_count", "expected"), [(0, 0, 1), (1, 0, 0), (0, 1, 0)])
def test_empty_event_lists_have_finite_metrics(reference_count, detected_count, expected):
    scores = score_events([Event(0, 1, "a")] * reference_count, [Event(0, 1, "a")] * detected_count)
    assert scores["event_f1"] == scores["segment_f1"] == scores["frame_f1"] == expected
    assert "NaN" not in json.dumps(scores)


@pytest.mark.parametrize("label", ["None", "none", "NONE", " a", "0"])
def test_labels_are_scored_verbatim(label):
    scores = score_events([Event(0, 1, label), Event(2, 3, "a")], [Event(0, 1, label), Event(2, 3, label)])
    assert scores["classes"][label]["event_precision"] == scores["classes"][label]["segment_precision"] == 0.5
    assert scores["classes"]["a"]["event_recall"] == 0


def test_a_time_shift_changes_neither_metrics_nor_memory_use():
    def score_shifted(shift):
        reference = [Event(shift + 0.5, shift + 2.5, "a")]
        return score_events(reference, [Event(shift + 0.625, shift + 3.5, "a")], shift + 4)

    expected = score_shifted(0)
    tracemalloc.start()
    scores = score_shifted(UNIX_TIMESTAMP)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert scores["classes"] == expected["classes"]
    assert peak_bytes < 10e6


def test_very_long_events_are_counted_exactly():
    scores = score_events([Event(0, UNIX_TIMESTAMP, "a")], [Event(0, UNIX_TIMESTAMP / 4, "a")], UNIX_TIMESTAMP)
    assert scores["segment_recall"] == scores["frame_recall"] == 0.25


def test_unannotated_time_is_not_scored():
    scores = score_events([Event(0, 1, "a")], [Event(0, 1, "a"), Event(2.9, 4, "b")], unannotated=[(3, 6)])
    assert (scores["event_f1"], scores["segment_f1"], scores["frame_error"]) == (1, 1, 0)


def test_a_label_without_scored_events_has_a_class_entry():
    scores = score_events([Event(0, 1, "a"), Event(2.5, 5, "b")], [Event(0, 1, "a")], unannotated=[(3, 6)])
    assert scores["classes"]["b"]["events"] == 0
    assert scores["event_macro_f1"] == 1


def test_intervals_resample_recordings():
    recordings = [Recording(str(index), [Event(0, 1, "a")], 1) for index in range(100)]
    detections = [[Event(0, 1, "a")] * (index % 2) for index in range(100)]
    scores = score_recordings(recordings, detections, ScoringSettings())
    assert scores["intervals"]["event_recall"] == pytest.approx([0.4, 0.6], abs=0.02)  # binomial: 0.5 +- 1.96 * 0.05


def test_intervals_of_one_recording_resample_time_blocks():
    reference = [Event(2 * index, 2 * index + 1, "a") for index in range(20)]
    detected = [Event(event.onset, event.offset + 0.5 * (event.onset >= 20), "a") for event in reference]
    scores = score_events(reference, detected, 40)
    assert scores["intervals"]["event_recall"] == pytest.approx([0.28, 0.72], abs=0.05)  # 0.5 +- 1.96 * 0.11
    assert scores["intervals"].keys() == set(METRIC_NAMES)
