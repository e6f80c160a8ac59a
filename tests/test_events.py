from hypothesis import given
from hypothesis import strategies as st

from sedlm_keras import Event
from sedlm_keras.events import events_to_frames, frames_to_events, merge_spans, subtract_spans

SPANS = st.lists(
    st.builds(lambda start, length: (start, start + length), st.integers(0, 50), st.integers(1, 9)), max_size=8
)


def spans_to_indices(spans):
    return {index for start, end in spans for index in range(int(start), int(end))}


@given(SPANS, st.sampled_from([0.002, 0.0232, 1 / 3]))
def test_events_on_frame_boundaries_round_trip(spans, hop_seconds):
    events = [Event(start * hop_seconds, end * hop_seconds, "x") for start, end in merge_spans(spans)]
    assert frames_to_events(events_to_frames(events, ["x"], hop_seconds, 60), ["x"], hop_seconds) == events


def test_frames_hold_the_covered_fraction_and_every_short_event():
    coverage = events_to_frames([Event(0.25, 2.5, "x"), Event(4.2, 4.2, "x"), Event(5.9, 6.2, "x")], ["x"], 1, 8)
    assert coverage[:, 0].tolist() == [0.75, 1, 0.5, 0, 1, 0, 1, 0]


@given(SPANS, SPANS)
def test_span_subtraction_equals_set_difference(spans, removed_spans):
    expected = spans_to_indices(spans) - spans_to_indices(removed_spans)
    assert spans_to_indices(subtract_spans(spans, removed_spans)) == expected
