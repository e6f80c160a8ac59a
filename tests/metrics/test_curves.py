import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, precision_recall_curve

from sedlm_keras import Event
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.metrics.curves import compute_curves
from sedlm_keras.metrics.scores import score_recordings
from sedlm_keras.settings.schema import ScoringSettings

# Dense enough that most detections have several candidates, and that confidences tie.
EVENTS = st.lists(
    st.builds(
        lambda onset, length, label, confidence: Event(onset / 10, (onset + length) / 10, label, confidence / 6),
        st.integers(0, 12),
        st.integers(1, 3),
        st.sampled_from("aab"),
        st.integers(1, 6),
    ),
    max_size=14,
)


@given(EVENTS, EVENTS)
def test_each_point_equals_the_scores_of_the_filtered_detections(reference, detected):
    recordings = [Recording("r", reference, 2, [(0.9, 1.1)])]
    curve = compute_curves(recordings, [detected], "a", 0.2)["a"]
    columns = curve.to_columns()
    for index, threshold in enumerate(curve.thresholds):
        kept = [event for event in detected if event.confidence >= threshold]
        expected = score_recordings(recordings, [kept], ScoringSettings(collar=0.2))["classes"]["a"]
        assert columns["detections"][index] == expected["detections"]
        assert columns["precision"][index] == expected["event_precision"]
        assert columns["recall"][index] == expected["event_recall"]


def test_a_detection_of_lower_confidence_reassigns_an_earlier_match():
    reference = [Event(1.0, 2, "a"), Event(1.3, 2, "a")]
    detected = [Event(0.9, 2, "a", 0.5), Event(1.15, 2, "a", 0.9)]
    assert compute_curves([Recording("r", reference, 3)], [detected], "a", 0.2)["a"].recall.tolist() == [0.5, 1]


def test_the_curve_of_isolated_events_equals_that_of_scikit_learn():
    rng = np.random.default_rng(0)
    confidences = rng.random(300).round(2)
    is_true = rng.random(300) < confidences
    detected = [Event(2 * index, 2 * index + 1, "a", confidence) for index, confidence in enumerate(confidences)]
    reference = [detected[index] for index in np.flatnonzero(is_true)]
    curve = compute_curves([Recording("r", reference, 600)], [detected], "a", 0.2)["a"]
    precision, recall, thresholds = precision_recall_curve(is_true, confidences)
    np.testing.assert_allclose(curve.thresholds[::-1], thresholds)
    np.testing.assert_allclose(curve.precision[::-1], precision[:-1])
    np.testing.assert_allclose(curve.recall[::-1], recall[:-1])
    assert curve.average_precision == pytest.approx(average_precision_score(is_true, confidences))


def test_false_positives_are_per_annotated_hour():
    recording = Recording("r", [], 3600, [(1800, np.inf)])
    detected = [Event(1, 2, "a", 0.9), Event(3, 4, "a", 0.8), Event(2000, 2001, "a", 0.7)]
    assert compute_curves([recording], [detected], "a", 0.2)["a"].false_positives_per_hour.tolist() == [2, 4]
