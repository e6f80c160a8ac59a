import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedlm_keras import Event
from sedlm_keras.datasets.point_events import PointLabels
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.events import compute_gaps


def create_recording(times, extra_events=()):
    return Recording("a", [*(Event(time, time, "pulse") for time in times), *extra_events], 10)


def test_only_labels_that_are_nearly_always_points_count():
    recording = create_recording([1, 2], [Event(3, 3, "call"), Event(4, 5, "call")])
    assert PointLabels.from_recordings([recording]).labels == ("pulse",)


@pytest.mark.parametrize(("interval", "expected_seconds"), [(0.5, 0.05), (0.02, 0.01)])
def test_point_lasts_at_most_half_of_a_short_interval(interval, expected_seconds):
    recording = create_recording(np.arange(1, 9, interval))
    assert PointLabels.from_recordings([recording]).seconds == pytest.approx(expected_seconds)


def test_other_labels_keep_their_times():
    recordings = [create_recording([1], [Event(3, 4, "call")])]
    [widened] = PointLabels.from_recordings(recordings).widen_points(recordings)
    assert widened.events == [Event(0.975, 1.025, "pulse"), Event(3, 4, "call")]


@given(st.sets(st.integers(100, 9900), min_size=1, max_size=50))
def test_widened_points_are_centered_and_do_not_touch(milliseconds):
    times = np.array(sorted(milliseconds)) / 1000
    recordings = [create_recording(times)]
    [widened] = PointLabels.from_recordings(recordings).widen_points(recordings)
    assert [(event.onset + event.offset) / 2 for event in widened.events] == pytest.approx(times)
    assert all(event.seconds > 0 for event in widened.events)
    assert all(gap > 0 for gap in compute_gaps(widened.events))
