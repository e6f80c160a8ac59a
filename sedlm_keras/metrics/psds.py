"""The polyphonic sound detection score (PSDS), in the two scenarios of DCASE 2021 task 4.

Every distinct score is a threshold, as in sed_scores_eval (Ebbers et al., 2022), so the result depends only on the
order of each class's scores. Unscored frames are removed from the time axis.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.events import find_active_segments, group_by_label
from sedlm_keras.metrics.intersections import compute_true_positive_deltas, find_detections, meets_criterion
from sedlm_keras.metrics.matching import events_to_times
from sedlm_keras.metrics.unannotated import (
    compute_covered_seconds,
    compute_overlap_seconds,
    compute_scored_frame_mask,
    select_scored_events,
    spans_to_array,
)

CROSS_TRIGGER_FRACTION = 0.3  # of a false positive's duration, that must lie in another class's events
MAX_FALSE_POSITIVES_PER_HOUR = 100
SECONDS_PER_HOUR = 3600


class Scenario(NamedTuple):
    min_overlap_fraction: float  # both the detection tolerance and the ground truth intersection criterion
    cross_trigger_cost: float


SCENARIOS = {"psds1": Scenario(0.7, 0), "psds2": Scenario(0.1, 0.5)}


class Reference(NamedTuple):
    """A recording's scored duration, and each label's sorted, disjoint events: (event_count, 2) in seconds."""

    seconds: float
    spans_by_label: dict[str, np.ndarray]


class PsdsScorer:
    """Accumulates the counts of the classes that occur in `recordings`. Frames are `hop_seconds` long."""

    def __init__(self, recordings: Sequence[Recording], hop_seconds: float) -> None:
        self.hop_seconds = hop_seconds
        self.total_seconds = 0.0
        self.event_counts = Counter[str]()
        self.event_seconds = Counter[str]()
        for recording in recordings:
            reference = _prepare_reference(recording, hop_seconds)
            self.total_seconds += reference.seconds
            for label, spans in reference.spans_by_label.items():
                self.event_counts[label] += len(spans)
                self.event_seconds[label] += np.diff(spans).sum()
        # By scenario and label, an array per recording. Its rows are thresholds, and the deltas of the true
        # positives and of the effective false positives at them.
        self.deltas: dict[str, dict[str, list[np.ndarray]]] = {
            name: {label: [] for label in self.event_counts} for name in SCENARIOS
        }

    def add_recording(self, recording: Recording, probabilities: np.ndarray, labels: Sequence[str]) -> None:
        """Adds one of the recordings. `probabilities` has shape (frame_count, len(labels))."""
        reference = _prepare_reference(recording, self.hop_seconds)
        scored_mask = compute_scored_frame_mask(recording.unannotated_spans, len(probabilities), self.hop_seconds)
        for label, scores in zip(labels, probabilities.T, strict=True):
            if label in self.event_counts and scored_mask.any():
                self._add_class(label, scores[scored_mask], reference)

    def _add_class(self, label: str, scores: np.ndarray, reference: Reference) -> None:
        thresholds, threshold_indices = np.unique(scores, return_inverse=True)
        rank_count = len(thresholds) + 1
        detections = find_detections(threshold_indices + 1, self.hop_seconds)
        spans = reference.spans_by_label.get(label, np.zeros((0, 2)))
        overlap_seconds = compute_overlap_seconds(spans, detections.times)
        for name, scenario in SCENARIOS.items():
            is_relevant = meets_criterion(overlap_seconds, detections.times, scenario.min_overlap_fraction)
            true_deltas = compute_true_positive_deltas(
                detections.select_rows(is_relevant), spans, scenario.min_overlap_fraction, rank_count
            )
            false_positives = detections.select_rows(~is_relevant)
            weights = np.ones(len(false_positives.times))
            if scenario.cross_trigger_cost:
                cross_triggers = self._weigh_cross_triggers(label, false_positives.times, reference)
                weights += scenario.cross_trigger_cost * cross_triggers
            false_deltas = false_positives.compute_deltas(weights, rank_count)
            deltas = np.array([thresholds, true_deltas[1:], false_deltas[1:]], np.result_type(scores, np.float32))
            self.deltas[name][label].append(deltas[:, deltas[1:].any(axis=0)])

    def _weigh_cross_triggers(self, label: str, times: np.ndarray, reference: Reference) -> np.ndarray:
        """Returns the cross-triggers of each false positive in `times`, in units of one false positive.

        A cross-trigger rate is per second of the other class, and is averaged over the other classes.
        """
        weights = np.zeros(len(times))
        for other_label, spans in reference.spans_by_label.items():
            if other_label != label:
                weight = self.total_seconds / self.event_seconds[other_label] / (len(self.event_counts) - 1)
                weights[meets_criterion(compute_overlap_seconds(spans, times), times, CROSS_TRIGGER_FRACTION)] += weight
        return weights

    def compute_scores(self) -> dict[str, float]:
        """Returns `psds1` and `psds2`, which are 0 if the reference has no events."""
        if not self.event_counts or not self.total_seconds:
            return dict.fromkeys(SCENARIOS, 0.0)
        return {
            name: _compute_area([self._compute_roc(label, deltas) for label, deltas in deltas_by_label.items()])
            for name, deltas_by_label in self.deltas.items()
        }

    def _compute_roc(self, label: str, deltas: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Returns ascending effective false positives per hour, and the best true positive rate up to each."""
        no_detections = np.array([[np.inf], [0], [0]])
        thresholds, true_deltas, false_deltas = np.hstack([no_detections, *deltas])
        _, threshold_indices = np.unique(-thresholds, return_inverse=True)
        true_rates = np.bincount(threshold_indices, true_deltas).cumsum() / self.event_counts[label]
        false_counts = np.maximum(np.bincount(threshold_indices, false_deltas).cumsum(), 0)
        false_rates = false_counts * SECONDS_PER_HOUR / self.total_seconds
        in_range = np.flatnonzero(false_rates <= MAX_FALSE_POSITIVES_PER_HOUR)
        order = in_range[np.argsort(false_rates[in_range])]
        return false_rates[order], np.maximum.accumulate(true_rates[order])


def _prepare_reference(recording: Recording, hop_seconds: float) -> Reference:
    """Merges the events of a class that touch or overlap. An event without duration lasts one frame."""
    scored_mask = compute_scored_frame_mask(
        recording.unannotated_spans, math.ceil(recording.seconds / hop_seconds), hop_seconds
    )
    unscored_spans = find_active_segments(~scored_mask) * hop_seconds

    def remove_unscored_time(times: np.ndarray) -> np.ndarray:
        return np.round(times - compute_covered_seconds(unscored_spans, times), 5)

    spans_by_label = {}
    for label, events in group_by_label(select_scored_events(recording.events, recording.unannotated_spans)).items():
        times = remove_unscored_time(events_to_times(events))
        times[times[:, 1] <= times[:, 0], 1] += hop_seconds
        spans_by_label[label] = spans_to_array(times.tolist())
    return Reference(remove_unscored_time(np.array([recording.seconds])).item(), spans_by_label)


def _compute_area(rocs: list[tuple[np.ndarray, np.ndarray]]) -> float:
    """Returns the normalized area under the classes' mean true positive rate minus its standard deviation."""
    grid = np.unique(np.concatenate([false_rates for false_rates, _ in rocs]))
    rates = np.array([true_rates[np.searchsorted(false_rates, grid, "right") - 1] for false_rates, true_rates in rocs])
    effective_rates = np.maximum(rates.mean(axis=0) - rates.std(axis=0), 0)
    area = effective_rates @ np.diff(grid, append=MAX_FALSE_POSITIVES_PER_HOUR)
    return round(float(area / MAX_FALSE_POSITIVES_PER_HOUR), 6)
