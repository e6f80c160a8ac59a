"""A network that outputs its training targets exactly must give the annotations back."""

import numpy as np
import pytest

from sedlm_keras import Event
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.events import compute_gaps
from sedlm_keras.features.store import FeatureStore
from sedlm_keras.postprocessing.loading import parse_postprocessor
from sedlm_keras.training.objectives.frame import FrameObjective
from tests.fakes import create_settings

HOP_SECONDS = 0.016
SECONDS = 48
LABELS = ["a", "b"]


def create_objective(events, overrides):
    frame_count = round(SECONDS / HOP_SECONDS)
    features = np.ones((frame_count, 64), "float32")
    store = FeatureStore([Recording("a", events, SECONDS)], features, np.array([0, frame_count]), HOP_SECONDS)
    return FrameObjective(store, LABELS, create_settings(overrides))


def fit_to_targets(objective):
    """Returns the post-processor, after a round trip through its stored form, and the targets."""
    targets = objective.sampler.targets.get_activity(slice(None))
    postprocessor = objective.fit_postprocessor(objective.train.recordings, [targets])
    return parse_postprocessor(postprocessor.model_dump(mode="json"), "decoder.json"), targets


def assert_same_events(detected, expected, tolerance_seconds):
    assert [event.label for event in detected] == [event.label for event in expected]
    np.testing.assert_allclose(
        [event.span for event in detected], [event.span for event in expected], atol=tolerance_seconds
    )


def generate_adjacent_events(labels):
    boundaries = np.cumsum(np.random.default_rng(0).uniform(1.5, 2.5, 20))
    return [Event(boundaries[index], boundaries[index + 1], labels[index % len(labels)]) for index in range(19)]


@pytest.mark.parametrize("exclusive", [True, False])
def test_points_are_detected_as_points(exclusive):
    times = np.cumsum(np.random.default_rng(0).uniform(0.15, 0.5, 100))
    points = [Event(time, time, LABELS[index % 2]) for index, time in enumerate(times)]
    postprocessor, targets = fit_to_targets(create_objective(points, {"decoding.exclusive": exclusive}))
    detected = postprocessor.decode(targets)
    assert all(event.seconds == 0 for event in detected)
    assert_same_events(detected, points, HOP_SECONDS / 4)


def test_label_with_durations_keeps_them_beside_a_label_of_points():
    events = [event for time in range(1, 40) for event in (Event(time, time, "a"), Event(time + 0.2, time + 0.7, "b"))]
    postprocessor, targets = fit_to_targets(create_objective(events, {}))
    assert_same_events(postprocessor.decode(targets), events, HOP_SECONDS)


@pytest.mark.parametrize(("exclusive", "labels"), [(True, "aab"), (False, "a")])
def test_adjacent_events_are_trained_apart_and_detected_adjacent(exclusive, labels):
    events = generate_adjacent_events(labels)
    objective = create_objective(events, {"decoding.exclusive": exclusive, "decoding.boundary_gap_seconds": 0.3})
    assert compute_gaps(objective.sampler.store.recordings[0].events) == pytest.approx([0.3] * 18)
    postprocessor, targets = fit_to_targets(objective)
    assert_same_events(postprocessor.decode(targets), events, HOP_SECONDS)


def test_block_boundaries_do_not_change_adjacent_events():
    overrides = {"decoding.exclusive": True, "decoding.boundary_gap_seconds": 0.3}
    postprocessor, targets = fit_to_targets(create_objective(generate_adjacent_events("aab"), overrides))
    assert list(postprocessor.stream(np.array_split(targets, 1000))) == postprocessor.decode(targets)


def test_short_event_is_not_trimmed_away():
    events = [Event(1, 3, "a"), Event(3, 3.2, "b"), Event(3.2, 5, "a")]
    objective = create_objective(events, {"decoding.exclusive": True, "decoding.boundary_gap_seconds": 0.3})
    assert objective.sampler.store.recordings[0].events == events
