"""Event-based precision-recall curves over the detections' confidence.

Each point has the scores that `score_recordings` gives to the detections whose confidence reaches its threshold.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.events import Event, group_by_label, invert_spans
from sedlm_keras.metrics.matching import events_to_times, find_candidate_pairs
from sedlm_keras.metrics.ratios import divide_counts
from sedlm_keras.metrics.unannotated import select_scored_events

SECONDS_PER_HOUR = 3600


@dataclass(frozen=True)
class PrecisionRecallCurve:
    """One class's curve. Each array has one element per distinct confidence, from the highest to the lowest."""

    thresholds: np.ndarray
    detected_counts: np.ndarray
    true_positive_counts: np.ndarray
    reference_count: int
    annotated_hours: float

    @property
    def precision(self) -> np.ndarray:
        return divide_counts(self.true_positive_counts, self.detected_counts)

    @property
    def recall(self) -> np.ndarray:
        return divide_counts(self.true_positive_counts, self.reference_count)

    @property
    def false_positives_per_hour(self) -> np.ndarray:
        return divide_counts(self.detected_counts - self.true_positive_counts, self.annotated_hours)

    @property
    def average_precision(self) -> float:
        """The mean over the reference events of the precision at which each is matched, with 0 for a missed one."""
        return float(np.diff(self.recall, prepend=0) @ self.precision)

    def to_columns(self) -> dict[str, list[float]]:
        """Returns the points by the names of their scores, rounded as all scores are."""
        columns = {
            "min_confidence": self.thresholds,
            "detections": self.detected_counts,
            "precision": self.precision,
            "recall": self.recall,
            "false_positives_per_hour": self.false_positives_per_hour,
        }
        return {name: [round(value, 6) for value in column.tolist()] for name, column in columns.items()}


def compute_annotated_hours(recordings: Iterable[Recording]) -> float:
    spans = (span for recording in recordings for span in invert_spans(recording.unannotated_spans, recording.seconds))
    return sum(end - start for start, end in spans) / SECONDS_PER_HOUR


def compute_curves(
    recordings: Sequence[Recording], detections: Sequence[Sequence[Event]], labels: Iterable[str], collar: float
) -> dict[str, PrecisionRecallCurve]:
    """Returns the curve of each of `labels`. `detections` has the events of each recording; `collar` is in seconds."""
    reference_counts = Counter[str]()
    outcomes = defaultdict[str, list[tuple[float | None, bool]]](list)
    for recording, detected in zip(recordings, detections, strict=True):
        reference_by_label = group_by_label(select_scored_events(recording.events, recording.unannotated_spans))
        reference_counts.update({label: len(events) for label, events in reference_by_label.items()})
        for label, events in group_by_label(select_scored_events(detected, recording.unannotated_spans)).items():
            is_true_positive = _mark_true_positives(reference_by_label.get(label, []), events, collar)
            outcomes[label] += zip((event.confidence for event in events), is_true_positive, strict=True)
    annotated_hours = compute_annotated_hours(recordings)
    return {label: _accumulate_outcomes(outcomes[label], reference_counts[label], annotated_hours) for label in labels}


def _accumulate_outcomes(
    outcomes: list[tuple[float | None, bool]], reference_count: int, annotated_hours: float
) -> PrecisionRecallCurve:
    confidences, is_true_positive = np.array(outcomes, float).reshape(-1, 2).T
    negated_thresholds, point_indices, counts = np.unique(-confidences, return_inverse=True, return_counts=True)
    true_positive_counts = np.bincount(point_indices, is_true_positive).astype(int).cumsum()
    return PrecisionRecallCurve(
        -negated_thresholds, counts.cumsum(), true_positive_counts, reference_count, annotated_hours
    )


def _mark_true_positives(reference: Sequence[Event], detected: Sequence[Event], collar: float) -> list[bool]:
    """Returns whether each of `detected` enlarges the maximum matching of the detections of higher confidence."""
    reference_indices, detected_indices = find_candidate_pairs(
        events_to_times(reference), events_to_times(detected), collar
    )
    candidates = defaultdict[int, list[int]](list)
    for reference_index, detected_index in zip(reference_indices.tolist(), detected_indices.tolist(), strict=True):
        candidates[detected_index].append(reference_index)
    matching = _IncrementalMatching(candidates)
    is_true_positive = [False] * len(detected)
    confidences = np.array([event.confidence for event in detected], float)
    for index in sorted(candidates, key=lambda index: -confidences[index]):
        is_true_positive[index] = matching.add_detection(index)
    return is_true_positive


class _IncrementalMatching:
    """A bipartite matching that stays maximum. `candidates` has the reference indices of each detection index."""

    def __init__(self, candidates: dict[int, list[int]]) -> None:
        self._candidates = candidates
        self._detection_by_reference: dict[int, int] = {}
        self._reference_by_detection: dict[int, int] = {}
        # No later augmenting path passes through a vertex of a failed search, so no search repeats that work.
        self._exhausted_references: set[int] = set()

    def add_detection(self, detection: int) -> bool:
        """Searches breadth-first for an augmenting path from `detection`, and returns whether there is one."""
        predecessors: dict[int, int] = {}
        queue = [detection]
        for queued_detection in queue:
            for reference in self._candidates[queued_detection]:
                if reference in predecessors or reference in self._exhausted_references:
                    continue
                predecessors[reference] = queued_detection
                if reference not in self._detection_by_reference:
                    self._augment_path(reference, predecessors)
                    return True
                queue.append(self._detection_by_reference[reference])
        self._exhausted_references.update(predecessors)
        return False

    def _augment_path(self, reference: int | None, predecessors: dict[int, int]) -> None:
        while reference is not None:
            detection = predecessors[reference]
            previous_reference = self._reference_by_detection.get(detection)
            self._detection_by_reference[reference] = detection
            self._reference_by_detection[detection] = reference
            reference = previous_reference
