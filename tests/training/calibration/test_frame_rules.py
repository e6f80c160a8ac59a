import itertools

import numpy as np
import pytest

from sedlm_keras import Event
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.events import events_to_frames
from sedlm_keras.training.calibration.frame_rules import calibrate_postprocessor
from sedlm_keras.training.sampling.adjacent_events import separate_adjacent_events
from tests.fakes import create_settings
from tests.postprocessing.support import events_to_times, join_labels

HOP_SECONDS = 0.01
LABELS = ["a", "b"]


def create_targets(events, frame_count):
    return events_to_frames(events, LABELS, HOP_SECONDS, frame_count)


def fit_postprocessor(events, probabilities, monophonic=False, train_copy_count=1):
    recording = Recording("a", events, len(probabilities) * HOP_SECONDS)
    settings = create_settings({"features.hop_seconds": HOP_SECONDS, "decoding.exclusive": monophonic})
    return calibrate_postprocessor([recording] * train_copy_count, [recording], [probabilities], LABELS, settings)


@pytest.mark.parametrize("monophonic", [False, True])
def test_adjacent_events_stay_separate(monophonic):
    boundaries = 0.1 + np.cumsum(np.random.default_rng(0).uniform(0.06, 0.12, 41))
    events = [Event(*span, "aaab"[index % 4]) for index, span in enumerate(itertools.pairwise(boundaries))]
    probabilities = create_targets(separate_adjacent_events(events, HOP_SECONDS), 450)
    detected = fit_postprocessor(events, probabilities, monophonic).decode(probabilities)
    assert join_labels(detected) == join_labels(events)
    np.testing.assert_allclose(events_to_times(detected), events_to_times(events), atol=0.6 * HOP_SECONDS)


def test_event_shorter_than_validation_events_is_kept_between_adjacent_events():
    events = [Event(0.1 * index, 0.1 * (index + 1), "ab"[index % 2]) for index in range(1, 41)]
    postprocessor = fit_postprocessor(events, create_targets(events, 450), monophonic=True)
    probabilities = create_targets([Event(0.1, 0.2, "a"), Event(0.2, 0.27, "b"), Event(0.27, 0.4, "a")], 50)
    assert join_labels(postprocessor.decode(probabilities)) == "aba"


@pytest.mark.parametrize(("example_count", "expected_durations"), [(4, [0.02, 0.05]), (5, [0.05])])
def test_min_truncated_duration_needs_enough_training_examples(example_count, expected_durations):
    events = [Event(0, 0.04, "a"), *(Event(onset, onset + 0.4, "a") for onset in range(1, 30))]
    postprocessor = fit_postprocessor(events, create_targets(events, 3000), train_copy_count=example_count)
    detected = postprocessor.decode(create_targets([Event(0, 0.02, "a"), Event(0.95, 1, "a")], 100))
    assert [event.seconds for event in detected] == pytest.approx(expected_durations, abs=HOP_SECONDS)


@pytest.mark.parametrize(("gap_seconds", "expected_labels"), [(0, "ba"), (0.1, "a")])
def test_short_class_change_is_kept_only_if_training_events_are_adjacent(gap_seconds, expected_labels):
    onsets = 0.1 + np.arange(40) * (0.2 + gap_seconds)
    events = [Event(onset, onset + 0.2, "ab"[index % 2]) for index, onset in enumerate(onsets)]
    postprocessor = fit_postprocessor(events, create_targets(events, 1300), monophonic=True)
    probabilities = create_targets([Event(0.1, 0.25, "b"), Event(0.25, 0.6, "a")], 100)
    assert join_labels(postprocessor.decode(probabilities)) == expected_labels


@pytest.mark.parametrize(
    ("copy_count", "frame_count", "isolated_events", "expected_count"),
    [(100, 600, [], 0), (10, 600, [], 1), (100, 180, [], 1), (100, 600, [Event(3.5, 3.6, "a")], 1)],
    ids=["bouts", "few events", "short pauses", "isolated annotation"],
)
def test_isolated_events_are_filtered_only_if_training_has_bouts(
    copy_count, frame_count, isolated_events, expected_count
):
    events = [Event(0.1 + 0.15 * index, 0.2 + 0.15 * index, "ab"[index % 2]) for index in range(10)] + isolated_events
    postprocessor = fit_postprocessor(events, 0.9 * create_targets(events, frame_count), True, copy_count)
    activity = create_targets([Event(3, 3.1, "a")], 600)
    assert len(postprocessor.decode(0.8 * activity)) == expected_count
    assert len(postprocessor.decode(0.95 * activity)) == 1
    assert len(postprocessor.with_sensitivity(0.8).decode(0.8 * activity)) == 1


def test_calibration_fits_per_class_thresholds():
    events = [Event(onset, onset + 0.6, "a") for onset in np.arange(0.2, 40, 1.0)]
    events += [Event(onset, onset + 0.05, "b") for onset in np.arange(0.2, 40, 0.2)]
    probabilities = create_targets(events, 4100) * np.float32([0.35, 1])
    probabilities[::17, 0] = 0
    probabilities[5::100, 0] = 0.9
    postprocessor = fit_postprocessor(events, probabilities)
    detected_labels = join_labels(postprocessor.decode(probabilities))
    assert postprocessor.rules[0].threshold < 0.35
    assert [detected_labels.count(label) for label in LABELS] == [40, 199]


@pytest.mark.parametrize(
    ("weak_indices", "expected_count"), [(range(1), 59), (range(20, 22), 58), (range(0, 60, 10), 60)]
)
def test_threshold_is_lowered_only_for_a_significant_gain(weak_indices, expected_count):
    events = [Event(index + 0.2, index + 0.8, "a") for index in range(60)]
    scale = np.repeat([0.3 if index in weak_indices else 1 for index in range(60)], 100)[:, None]
    probabilities = create_targets(events, 6000) * scale
    assert len(fit_postprocessor(events, probabilities).decode(probabilities)) == expected_count


def test_boundary_fitting_keeps_event_whose_probability_two_classes_share():
    events = [Event(index + 0.3, index + 0.7, "a") for index in range(60)]
    frames_from_boundary = 20 - np.abs(np.arange(6000) % 100 - 49.5)
    activity = np.clip(0.55 + 0.03 * frames_from_boundary, 0, 1)[:, None]
    detected = fit_postprocessor(events, activity * [1, 0], monophonic=True).decode(activity[:100] * [0.6, 0.4])
    np.testing.assert_allclose(events_to_times(detected), [(0.3, 0.7)], atol=1e-3)
