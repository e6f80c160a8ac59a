"""Bipartite matching of reference and detected events, in time proportional to their number."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from sedlm_keras.events import Event, group_by_label, sort_events

OFFSET_TOLERANCE_FRACTION = 0.2  # of the reference event's duration
# (reference, detected), with None for the counterpart of an unmatched event.
EventPair = tuple[Event | None, Event | None]


class Matching(NamedTuple):
    """The matched (reference, detected) `pairs`, and the unmatched events of each side."""

    pairs: list[tuple[Event, Event]]
    false_negatives: list[Event]
    false_positives: list[Event]


def events_to_times(events: Sequence[Event]) -> np.ndarray:
    """Returns the onset and offset of each event, in seconds: (event_count, 2)."""
    return np.array([(event.onset, event.offset) for event in events], float).reshape(-1, 2)


def find_candidate_pairs(reference: np.ndarray, detected: np.ndarray, collar: float) -> tuple[np.ndarray, np.ndarray]:
    """Returns the row indices in `reference` and in `detected` of all pairs whose times agree.

    Rows are (onset, offset) and `collar` is a tolerance, all in seconds. `detected` must be sorted by onset.
    """
    search_radius = 1.01 * collar  # the margin covers rounding error; the exact comparison follows
    first_indices = np.searchsorted(detected[:, 0], reference[:, 0] - search_radius)
    candidate_counts = np.searchsorted(detected[:, 0], reference[:, 0] + search_radius, "right") - first_indices
    row_starts = np.cumsum(candidate_counts) - candidate_counts
    rows = np.repeat(np.arange(len(reference)), candidate_counts)
    columns = np.arange(len(rows)) + (first_indices - row_starts)[rows]

    time_errors = np.abs(reference[rows, :2] - detected[columns, :2])
    offset_tolerances = np.maximum(collar, OFFSET_TOLERANCE_FRACTION * (reference[rows, 1] - reference[rows, 0]))
    is_edge = (time_errors[:, 0] <= collar) & (time_errors[:, 1] <= offset_tolerances)
    return rows[is_edge], columns[is_edge]


def match_times(reference: np.ndarray, detected: np.ndarray, collar: float) -> np.ndarray:
    """Returns, for each row of `reference`, its row of `detected` in a maximum matching of the candidates, or -1."""
    rows, columns = find_candidate_pairs(reference, detected, collar)
    if not len(rows):
        return np.full(len(reference), -1)
    graph = csr_array((np.ones(len(rows)), (rows, columns)), (len(reference), len(detected)))
    return maximum_bipartite_matching(graph, perm_type="column")


def _match_ignoring_labels(reference: list[Event], detected: list[Event], collar: float) -> Matching:
    if not reference or not detected:
        return Matching([], reference, detected)
    detected_indices = match_times(events_to_times(reference), events_to_times(detected), collar).tolist()
    matched_indices = set(detected_indices)
    return Matching(
        [(event, detected[index]) for event, index in zip(reference, detected_indices, strict=True) if index >= 0],
        [event for event, index in zip(reference, detected_indices, strict=True) if index < 0],
        [event for index, event in enumerate(detected) if index not in matched_indices],
    )


def match_events(reference: Sequence[Event], detected: Sequence[Event], collar: float) -> Matching:
    """Matches events of the same label first, and then the remaining ones by time alone, as substitutions."""
    reference_by_label = group_by_label(reference)
    detected_by_label = group_by_label(detected)
    matchings = [
        _match_ignoring_labels(reference_by_label.get(label, []), detected_by_label.get(label, []), collar)
        for label in sorted(reference_by_label.keys() | detected_by_label.keys())
    ]
    remainder = _match_ignoring_labels(
        sort_events(event for matching in matchings for event in matching.false_negatives),
        sort_events(event for matching in matchings for event in matching.false_positives),
        collar,
    )
    pairs = [pair for matching in (*matchings, remainder) for pair in matching.pairs]
    return Matching(pairs, remainder.false_negatives, remainder.false_positives)
