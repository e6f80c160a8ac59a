"""The rule for unannotated time, which every metric follows.

An event or a frame is scored unless more than half of it lies in unannotated time. Durations exclude that time.
`unannotated` is always a sequence of (start, end) in seconds, in any order.
"""

from collections.abc import Sequence

import numpy as np

from sedlm_keras.events import Event, Span, invert_spans, merge_spans, sort_events
from sedlm_keras.metrics.matching import events_to_times

TIME_TOLERANCE_SECONDS = 5e-7  # absorbs floating-point error in comparisons of durations


def compute_covered_seconds(spans: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Returns the seconds that `spans` (span_count, 2), sorted and disjoint, cover before each of `times`."""
    if not len(spans):
        return np.zeros(times.shape)
    cumulative_seconds = np.cumsum(spans[:, 1] - spans[:, 0])
    return np.interp(times, spans[:, :2].ravel(), np.append(0, np.repeat(cumulative_seconds, 2)[:-1]))


def compute_overlap_seconds(spans: np.ndarray, intervals: np.ndarray) -> np.ndarray:
    """Returns the seconds of each of `intervals` (interval_count, 2) that the sorted, disjoint `spans` cover."""
    return compute_covered_seconds(spans, intervals[:, 1]) - compute_covered_seconds(spans, intervals[:, 0])


def spans_to_array(spans: Sequence[Span]) -> np.ndarray:
    """Returns the union of `spans` as sorted, disjoint rows: (span_count, 2)."""
    return np.array(merge_spans(spans), float).reshape(-1, 2)


def is_scored(intervals: np.ndarray, unannotated: Sequence[Span]) -> np.ndarray:
    """Returns whether each (start, end) row of `intervals`, in seconds, is scored."""
    # The clip makes an infinite end finite.
    spans = np.minimum(spans_to_array(unannotated), intervals.max(initial=0) + 1)
    starts = intervals[:, 0]
    # An interval without duration is judged by the time that follows it.
    ends = np.maximum(intervals[:, 1], starts + 10 * TIME_TOLERANCE_SECONDS)
    overlap_seconds = compute_overlap_seconds(spans, np.column_stack([starts, ends]))
    return overlap_seconds <= (ends - starts) / 2 + TIME_TOLERANCE_SECONDS


def select_scored_events(events: Sequence[Event], unannotated: Sequence[Span]) -> list[Event]:
    """Returns the scored `events`, sorted by time."""
    if not unannotated:
        return sort_events(events)
    scored_mask = is_scored(events_to_times(events), unannotated)
    return sort_events(event for event, scored in zip(events, scored_mask, strict=True) if scored)


def compute_scored_frame_mask(unannotated: Sequence[Span], frame_count: int, hop_seconds: float) -> np.ndarray:
    """Returns whether each frame is scored: (frame_count,). Frame t starts at t * `hop_seconds`."""
    if not unannotated:
        return np.ones(frame_count, bool)
    edges = np.arange(frame_count + 1) * hop_seconds
    return is_scored(np.column_stack([edges[:-1], edges[1:]]), unannotated)


def clip_to_annotated_time(events: Sequence[Event], unannotated: Sequence[Span]) -> Sequence[Event]:
    """Returns the parts of `events` that lie in annotated time."""
    if not unannotated:
        return events
    annotated = spans_to_array(invert_spans(unannotated, np.inf))
    times = events_to_times(events)
    first_indices = np.searchsorted(annotated[:, 1], times[:, 0], "right")
    stop_indices = np.searchsorted(annotated[:, 0], times[:, 1])
    return [
        Event(max(event.onset, start), min(event.offset, end), event.label)
        for event, first_index, stop_index in zip(events, first_indices, stop_indices, strict=True)
        for start, end in annotated[first_index:stop_index].tolist()
    ]
