"""Intersection-based counts of one class in one recording, at every decision threshold.

Thresholds are ranks: 1 is the lowest distinct score. The detections at a threshold are the maximal runs of frames
whose rank is at least that threshold. A count is stored as deltas: element r is its change when the threshold falls
from r + 1 to r. All thresholds together have at most one distinct detection per frame, so the cost is O(n log n).
"""

from typing import NamedTuple

import numpy as np

from sedlm_keras.metrics.unannotated import TIME_TOLERANCE_SECONDS


class Detections(NamedTuple):
    """Detection i spans `times[i]` (onset, offset) at the thresholds in (`end_ranks[i]`, `start_ranks[i]`]."""

    times: np.ndarray
    start_ranks: np.ndarray
    end_ranks: np.ndarray

    def select_rows(self, rows: np.ndarray) -> "Detections":
        return Detections(self.times[rows], self.start_ranks[rows], self.end_ranks[rows])

    def compute_deltas(self, weights: np.ndarray, rank_count: int) -> np.ndarray:
        """Returns the deltas (rank_count,) of the sum of `weights`, one per detection."""
        added = np.bincount(self.start_ranks, weights, rank_count)
        return added - np.bincount(self.end_ranks, weights, rank_count)


def meets_criterion(overlap_seconds: np.ndarray, intervals: np.ndarray, min_fraction: float) -> np.ndarray:
    """Returns whether `overlap_seconds` is at least `min_fraction` of each (onset, offset) row of `intervals`."""
    return overlap_seconds >= min_fraction * (intervals[:, 1] - intervals[:, 0]) - TIME_TOLERANCE_SECONDS


def find_detections(frame_ranks: np.ndarray, hop_seconds: float) -> Detections:
    """Returns the detections of all thresholds, for the positive integers `frame_ranks` (frame_count,)."""
    run_starts = np.flatnonzero(np.diff(frame_ranks, prepend=0, append=0))
    ranks = np.concatenate([[-1], frame_ranks[run_starts[:-1]], [0]])
    left_indices, right_indices = _find_nearest_lower_ranks(ranks)
    times = hop_seconds * np.column_stack([run_starts[left_indices], run_starts[right_indices - 1]])
    detections = Detections(times, ranks[1:-1], np.maximum(ranks[left_indices], ranks[right_indices]))
    return detections.select_rows(detections.start_ranks > detections.end_ranks)


def _find_nearest_lower_ranks(ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the nearest indices of a lower rank on the left, and of a lower or equal rank on the right.

    The first and last of `ranks` are sentinels, and get no result.
    """
    left_indices = np.zeros(len(ranks), int)
    right_indices = np.zeros(len(ranks), int)
    # Memory views index several times faster than arrays.
    rank_view = ranks.data
    left_view = left_indices.data
    right_view = right_indices.data
    for index, rank in enumerate(rank_view[1:], 1):
        candidate = index - 1
        while rank_view[candidate] >= rank:
            right_view[candidate] = index
            candidate = left_view[candidate]
        left_view[index] = candidate
    return left_indices[1:-1], right_indices[1:-1]


def compute_true_positive_deltas(
    detections: Detections, reference: np.ndarray, min_fraction: float, rank_count: int
) -> np.ndarray:
    """Returns the deltas of the number of `reference` events of which `detections` cover at least `min_fraction`.

    `reference` has sorted, disjoint (onset, offset) rows. Every detection must overlap one of them.
    """
    first_events = np.searchsorted(reference[:, 1], detections.times[:, 0], "right")
    last_events = np.searchsorted(reference[:, 0], detections.times[:, 1]) - 1
    # The events between a detection's first and last are covered completely.
    deltas = detections.compute_deltas(np.maximum(last_events - first_events - 1, 0), rank_count)

    # The first and the last may be shared with other detections, so their coverage is summed at each threshold.
    has_several = last_events > first_events
    event_indices = np.concatenate([first_events, last_events[has_several]])
    partial = detections.select_rows(np.concatenate([np.arange(len(first_events)), np.flatnonzero(has_several)]))
    overlap_seconds = np.diff(np.clip(partial.times, reference[event_indices, :1], reference[event_indices, 1:]))[:, 0]
    change_events = np.tile(event_indices, 2)
    change_ranks = np.concatenate([partial.start_ranks, partial.end_ranks])
    order = np.lexsort((-change_ranks, change_events))
    # An event's changes sum to 0, so one cumulative sum serves all events.
    covered_seconds = np.cumsum(np.concatenate([overlap_seconds, -overlap_seconds])[order])
    is_detected = meets_criterion(covered_seconds, reference[change_events[order]], min_fraction)
    return deltas + np.bincount(change_ranks[order], np.diff(is_detected, prepend=0), rank_count)
