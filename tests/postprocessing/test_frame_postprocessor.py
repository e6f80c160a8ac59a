import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d

from sedlm_keras import Event
from sedlm_keras.events import compute_gaps, events_to_frames
from sedlm_keras.postprocessing.frame_postprocessor import CLASS_INDEX, OFFSET, ONSET, FramePostProcessor
from sedlm_keras.postprocessing.isolated_events import IsolatedEventFilter
from sedlm_keras.postprocessing.segmentation import SegmentationRule
from tests.postprocessing.support import events_to_times

HOP_SECONDS = 0.01
LABELS = ["a", "b"]
SEEDS = st.integers(0, 999)
RULES = st.builds(
    lambda **parameters: SegmentationRule(**parameters),
    threshold=st.sampled_from([0.2, 0.5, 0.7]),
    smoothing_frames=st.integers(0, 4),
    min_gap_seconds=st.sampled_from([0, 0.013, 0.08]),
    min_event_seconds=st.sampled_from([0, 0.033]),
    min_confidence=st.sampled_from([0, 0.6]),
    min_valley_depth=st.sampled_from([1, 0.2]),
    narrow_gap_seconds=st.sampled_from([None, 0, 0.004]),
)


def create_postprocessor(rule=None, **options):
    rule = rule or SegmentationRule()
    return FramePostProcessor(labels=LABELS, hop_seconds=HOP_SECONDS, rules=[rule] * 2, shared_rule=rule, **options)


def generate_probabilities(seed):
    noise = gaussian_filter1d(np.random.default_rng(seed).normal(size=(600, 2)), 3, axis=0)
    return (1 / (1 + np.exp(2.5 - 12 * noise))).astype("float32")


@given(RULES, st.booleans(), SEEDS, st.lists(st.integers(0, 600), max_size=80))
def test_streaming_matches_offline_detections(rule, monophonic, seed, split_indices):
    postprocessor = create_postprocessor(rule, exclusive=monophonic, switch_penalty_frames=2)
    probabilities = generate_probabilities(seed)
    blocks = np.split(probabilities, sorted(split_indices))
    streamed = sorted(postprocessor.stream(blocks), key=lambda event: (event.label, event.onset))
    expected = np.concatenate(
        [postprocessor.find_detections(group, probabilities[:, group]) for group in postprocessor.class_groups]
    )
    expected = expected[np.lexsort((expected[:, ONSET], expected[:, CLASS_INDEX]))]
    assert [event.label for event in streamed] == [LABELS[int(index)] for index in expected[:, CLASS_INDEX]]
    np.testing.assert_allclose(events_to_times(streamed), expected[:, [ONSET, OFFSET]] * HOP_SECONDS, atol=1e-6)


@given(RULES, SEEDS)
def test_monophonic_detections_never_overlap(rule, seed):
    events = create_postprocessor(rule, exclusive=True, switch_penalty_frames=1).decode(generate_probabilities(seed))
    assert min(compute_gaps(events), default=0) >= 0
    assert all(event.seconds > 0 and 0 <= event.confidence <= 1 for event in events)


@given(st.floats(0.05, 0.3), st.floats(0.03, 0.3))
def test_boundaries_are_interpolated_between_frames(onset, duration):
    events = [Event(onset, onset + duration, "a")]
    detected = create_postprocessor().decode(events_to_frames(events, LABELS, HOP_SECONDS, 70))
    np.testing.assert_allclose(events_to_times(detected), events_to_times(events), atol=HOP_SECONDS / 10)


@pytest.mark.parametrize(("min_valley_depth", "expected"), [(1, [[0.1, 0.3]]), (0.3, [[0.1, 0.205], [0.205, 0.3]])])
def test_deep_valley_splits_event_above_threshold(min_valley_depth, expected):
    probabilities = np.zeros((40, 2))
    probabilities[10:30, 0] = 1
    probabilities[20, 0] = 0.6
    detected = create_postprocessor(SegmentationRule(min_valley_depth=min_valley_depth)).decode(probabilities)
    np.testing.assert_allclose(events_to_times(detected), expected)


def test_confident_truncated_event_is_exempt_from_min_duration():
    probabilities = np.zeros((40, 2))
    probabilities[[0, 1, 20, 21, 38, 39], 0] = 1
    detected = create_postprocessor(SegmentationRule(min_event_seconds=0.05)).decode(probabilities)
    np.testing.assert_allclose(events_to_times(detected), [[0, 0.02], [0.38, 0.4]])


def test_low_confidence_truncated_event_is_dropped():
    probabilities = np.zeros((40, 2))
    probabilities[0] = [1, 0.3]
    detected = create_postprocessor(SegmentationRule(threshold=0.2, min_event_seconds=0.05)).decode(probabilities)
    assert [event.label for event in detected] == ["a"]


@given(SEEDS, st.floats(0, 0.5), st.lists(st.integers(0, 600), max_size=20))
def test_filter_drops_only_isolated_low_confidence_events(seed, max_gap_seconds, split_indices):
    probabilities = generate_probabilities(seed)
    unfiltered = create_postprocessor(exclusive=True).decode(probabilities)
    neighbors = [*unfiltered, Event(0, 0, ""), Event(6, 6, "")]

    def measure_nearest_gap(event):
        return min(max(other.onset - event.offset, event.onset - other.offset) for other in neighbors if other != event)

    event_filter = IsolatedEventFilter(max_gap_seconds=max_gap_seconds, min_confidence=0.75)
    postprocessor = create_postprocessor(exclusive=True, isolated_event_filter=event_filter)
    detected = postprocessor.stream(np.split(probabilities, sorted(split_indices)))
    expected = [
        event for event in unfiltered if event.confidence >= 0.75 or measure_nearest_gap(event) <= max_gap_seconds
    ]
    np.testing.assert_allclose(events_to_times(detected), events_to_times(expected), atol=1e-6)


def test_detected_duration_increases_with_sensitivity():
    probabilities = generate_probabilities(0)
    detected_seconds = [
        sum(event.seconds for event in create_postprocessor().with_sensitivity(sensitivity).decode(probabilities))
        for sensitivity in (0, 0.2, 0.5, 0.8, 1)
    ]
    assert np.all(np.diff(detected_seconds) > 0)
