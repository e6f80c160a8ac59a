import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sedlm_keras import Event
from sedlm_keras.metrics.unannotated import clip_to_annotated_time, compute_scored_frame_mask, select_scored_events


@given(st.lists(st.tuples(st.integers(0, 100), st.integers(1, 30)), max_size=5))
def test_a_frame_is_scored_unless_more_than_half_is_unannotated(starts_and_lengths):
    is_unannotated = np.zeros(100, bool)
    for start, length in starts_and_lengths:
        is_unannotated[start : start + length] = True
    spans = [(start / 100, (start + length) / 100) for start, length in starts_and_lengths]
    expected = is_unannotated.reshape(25, 4).sum(1) <= 2
    assert compute_scored_frame_mask(spans, 25, 0.04).tolist() == expected.tolist()


def test_an_event_is_scored_unless_more_than_half_is_unannotated():
    events = [Event(1, 1, "a"), Event(2, 4, "b"), Event(2.1, 4, "c"), Event(5, 5, "d")]
    assert select_scored_events(events, [(3, np.inf)]) == events[:2]


def test_clipping_splits_an_event_at_unannotated_time():
    assert clip_to_annotated_time([Event(0, 5, "a")], [(4, 6), (1, 2)]) == [Event(0, 1, "a"), Event(2, 4, "a")]
