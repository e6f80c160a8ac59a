"""Statistics of annotated durations and gaps, which scale the duration limits of post-processing."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.events import Event, compute_gaps
from sedlm_keras.postprocessing.segmentation import MIN_TARGET_GAP_FRAMES

SHORT_PERCENTILE = 5
MIN_NARROW_GAP_FRACTION = 0.02
MIN_TRUNCATED_EVENTS = 5


class DurationStatistics(NamedTuple):
    short_event_seconds: float
    short_gap_seconds: float
    narrow_gap_seconds: float | None  # the median of the gaps that training targets widen; None if those are rare


def measure_durations(
    sequences: Sequence[list[Event]], hop_seconds: float, target_gap_seconds: float = 0
) -> DurationStatistics:
    """`sequences` has one list of events per recording. Training targets widen gaps to `target_gap_seconds`."""
    durations = [event.seconds for events in sequences for event in events] or [0]
    gap_seconds = np.array([gap for events in sequences for gap in compute_gaps(events) if gap > -hop_seconds])
    short_gap_seconds = np.percentile(gap_seconds, SHORT_PERCENTILE) if len(gap_seconds) else np.inf
    narrow_gaps = gap_seconds[gap_seconds < max(MIN_TARGET_GAP_FRAMES * hop_seconds, target_gap_seconds)]
    has_narrow_gaps = len(narrow_gaps) > MIN_NARROW_GAP_FRACTION * len(gap_seconds)
    return DurationStatistics(
        short_event_seconds=float(np.percentile(durations, SHORT_PERCENTILE)),
        # The gaps between sparse events are uninformative, so half the median duration is an upper bound.
        short_gap_seconds=max(float(min(short_gap_seconds, np.median(durations) / 2)), 0),
        narrow_gap_seconds=max(float(np.median(narrow_gaps)), 0) if has_narrow_gaps else None,
    )


def measure_min_truncated_seconds(recordings: Sequence[Recording], hop_seconds: float) -> float:
    """Returns the shortest annotated duration at a recording's start or end, or 0 if there are few such events."""
    durations = [
        event.seconds
        for recording in recordings
        for event in recording.events
        if min(event.onset, recording.seconds - event.offset) < hop_seconds
    ]
    return max(min(durations) - hop_seconds, 0) if len(durations) >= MIN_TRUNCATED_EVENTS else 0
