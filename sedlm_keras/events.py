"""Events, time spans, and conversions between events and frames.

Times are in seconds. Frame t is the span from t * hop_seconds to (t + 1) * hop_seconds.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

Span = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Event:
    """A sound event.

    Attributes:
        onset: The start, in seconds from the start of the recording.
        offset: The end, in seconds.
        label: The class. An empty label marks an unlabeled selection.
        confidence: Of a detection, from 0 to 1. Default: None.
        low_hz: The lower frequency bound, in Hz. Default: None, for unknown.
        high_hz: The upper frequency bound, in Hz. Default: None, for unknown.
        channel: The audio channel, counted from 1. Default: None, for the mix of all channels.
    """

    onset: float
    offset: float
    label: str
    confidence: float | None = None
    low_hz: float | None = None
    high_hz: float | None = None
    channel: int | None = None

    @property
    def seconds(self) -> float:
        """The duration."""
        return self.offset - self.onset

    @property
    def span(self) -> Span:
        return self.onset, self.offset


def sort_events(events: Iterable[Event]) -> list[Event]:
    """Sorts `events` by onset, offset and label."""
    return sorted(events, key=lambda event: (event.onset, event.offset, event.label))


def group_by_label(events: Iterable[Event]) -> dict[str, list[Event]]:
    """Groups `events` by label, each group sorted."""
    groups: dict[str, list[Event]] = {}
    for event in sort_events(events):
        groups.setdefault(event.label, []).append(event)
    return groups


def remove_duplicates(events: Iterable[Event]) -> list[Event]:
    """Keeps the first of the `events` that have the same onset, offset, label and channel."""
    unique_events: dict[tuple[Span, str, int | None], Event] = {}
    for event in events:
        unique_events.setdefault((event.span, event.label, event.channel), event)
    return list(unique_events.values())


def compute_gaps(events: Iterable[Event]) -> list[float]:
    """The seconds from each event's offset to the next onset, which are negative where events overlap."""
    return [later.onset - earlier.offset for earlier, later in pairwise(sort_events(events))]


def merge_spans(spans: Iterable[Span]) -> list[Span]:
    """Merges overlapping and adjacent `spans` into sorted, disjoint spans."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def invert_spans(spans: Iterable[Span], seconds: float) -> list[Span]:
    """The spans between 0 and `seconds` that `spans` do not cover."""
    edges = [0.0, *(min(edge, seconds) for span in merge_spans(spans) for edge in span), seconds]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if end > start]


def subtract_spans(spans: Iterable[Span], removed_spans: Iterable[Span]) -> list[Span]:
    """The parts of `spans` that `removed_spans` do not cover."""
    return invert_spans([*invert_spans(spans, math.inf), *removed_spans], math.inf)


def events_to_frames(
    events: Iterable[Event], labels: Sequence[str], hop_seconds: float, frame_count: int, *, first_frame: int = 0
) -> np.ndarray:
    """The fraction of each frame that each label covers, of shape (frame_count, len(labels)), from `first_frame` on.

    An event shorter than a frame fills the frame of its midpoint. Events whose label is not in `labels` are ignored.
    """
    coverage = np.zeros((frame_count, len(labels)), "float32")
    label_indices = {label: index for index, label in enumerate(labels)}
    for event in events:
        start = round(event.onset / hop_seconds, 6) - first_frame
        end = round(event.offset / hop_seconds, 6) - first_frame
        if end - start < 1:
            start = math.floor((start + end) / 2)
            end = start + 1
        if event.label in label_indices and end > 0 and start < frame_count:
            indices = np.arange(max(0, math.floor(start)), min(frame_count, math.ceil(end)))
            coverage[indices, label_indices[event.label]] += np.minimum(indices + 1, end) - np.maximum(indices, start)
    return np.minimum(coverage, 1)


def find_active_segments(active: np.ndarray) -> np.ndarray:
    """The start and exclusive end index of each segment of true values in `active`, of shape (segment_count, 2)."""
    padded = np.zeros(len(active) + 2, bool)
    padded[1:-1] = active
    return (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2)


def frames_to_events(activity: np.ndarray, labels: Sequence[str], hop_seconds: float) -> list[Event]:
    """One event for each segment in which `activity`, of shape (frame_count, len(labels)), exceeds 0.5."""
    return sort_events(
        Event(start * hop_seconds, end * hop_seconds, label)
        for label, column in zip(labels, activity.T, strict=True)
        for start, end in find_active_segments(column > 0.5).tolist()
    )
