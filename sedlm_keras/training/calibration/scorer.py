"""Scores post-processors on validation data, with a jackknife significance test for their differences."""

from collections.abc import Sequence

import numpy as np

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.events import Event, group_by_label, merge_spans
from sedlm_keras.metrics.matching import events_to_times, match_times
from sedlm_keras.metrics.ratios import compute_f1
from sedlm_keras.metrics.unannotated import compute_covered_seconds
from sedlm_keras.postprocessing.frame_postprocessor import CLASS_INDEX, OFFSET, ONSET, FramePostProcessor
from sedlm_keras.settings.schema import ScoringSettings

JACKKNIFE_BLOCK_COUNT = 32
MIN_STANDARD_ERRORS = 1.5  # for a significant difference


class CalibrationScorer:
    """Concatenates `recordings`, at least `spacing_seconds` apart so that no rule spans two of them.

    Counts have the shape (3, 3, JACKKNIFE_BLOCK_COUNT): true positive, reference and detected; by events, seconds and
    scoring segments; by jackknife block. The blocks contain equally many reference events.
    """

    def __init__(
        self,
        recordings: Sequence[Recording],
        probabilities: Sequence[np.ndarray],
        labels: list[str],
        hop_seconds: float,
        scoring: ScoringSettings,
        spacing_seconds: float,
    ) -> None:
        self.hop_seconds = hop_seconds
        self.scoring = scoring
        self.probabilities, events = self._concatenate_recordings(recordings, probabilities, spacing_seconds)
        quantiles = np.arange(1, JACKKNIFE_BLOCK_COUNT) / JACKKNIFE_BLOCK_COUNT
        self.block_boundaries = np.quantile([event.onset for event in events] or [0], quantiles)
        events_by_label = group_by_label(events)
        self.reference_times = [events_to_times(events_by_label.get(label, [])) for label in labels]
        self.reference_spans = [
            np.array(merge_spans(map(tuple, times.tolist()))).reshape(-1, 2) for times in self.reference_times
        ]
        self.reference_segments = [self._find_segment_indices(times) for times in self.reference_times]
        self.reference_counts = [
            self._count_by_block(times, spans, spans, segments)
            for times, spans, segments in zip(
                self.reference_times, self.reference_spans, self.reference_segments, strict=True
            )
        ]

    def count_detections(self, postprocessor: FramePostProcessor, class_groups: Sequence[slice]) -> np.ndarray:
        """Returns the counts for `class_groups`, without the bigram model and the isolated event filter."""
        counts = np.zeros((3, 3, JACKKNIFE_BLOCK_COUNT))
        for class_group in class_groups:
            detections = postprocessor.find_detections(class_group, self.probabilities[:, class_group])
            times = detections[:, [ONSET, OFFSET]] * self.hop_seconds
            for class_index in range(class_group.start, class_group.stop):
                counts += self._count_class(class_index, times[detections[:, CLASS_INDEX] == class_index])
        return counts

    def count_final_events(self, postprocessor: FramePostProcessor) -> np.ndarray:
        """Returns the counts after complete post-processing, which is slower than `count_detections`."""
        events_by_label = group_by_label(postprocessor.decode(self.probabilities))
        class_counts = [
            self._count_class(class_index, events_to_times(events_by_label.get(label, [])))
            for class_index, label in enumerate(postprocessor.labels)
        ]
        return np.sum(class_counts, axis=0)

    def _concatenate_recordings(
        self, recordings: Sequence[Recording], probabilities: Sequence[np.ndarray], spacing_seconds: float
    ) -> tuple[np.ndarray, list[Event]]:
        segment_seconds = self.scoring.segment_seconds
        padded_arrays = []
        events = []
        first_frame = 0
        for recording, array in zip(recordings, probabilities, strict=True):
            # Each recording starts at a segment boundary, as it does when it is scored alone.
            segment_count = np.ceil((len(array) * self.hop_seconds + spacing_seconds) / segment_seconds)
            frame_count = round(segment_count * segment_seconds / self.hop_seconds)
            padded = np.pad(array, ((0, frame_count - len(array)), (0, 0)))
            for start, end in recording.unannotated_spans:
                padded[round(start / self.hop_seconds) : round(end / self.hop_seconds)] = 0
            padded_arrays.append(padded)
            shift = first_frame * self.hop_seconds
            events += [Event(event.onset + shift, event.offset + shift, event.label) for event in recording.events]
            first_frame += frame_count
        return np.asfortranarray(np.concatenate(padded_arrays)), events

    def _find_segment_indices(self, times: np.ndarray) -> set[int]:
        positions = (times / self.scoring.segment_seconds).tolist()
        return {index for start, end in positions for index in range(int(start), int(np.ceil(end)))}

    def _count_class(self, class_index: int, detected_times: np.ndarray) -> np.ndarray:
        reference_times = self.reference_times[class_index]
        matched_times = detected_times
        if len(detected_times):
            matched_times = reference_times[match_times(reference_times, detected_times, self.scoring.collar) >= 0]
        detected_segments = self._find_segment_indices(detected_times)
        true_positive_counts = self._count_by_block(
            matched_times,
            detected_times,
            compute_covered_seconds(self.reference_spans[class_index], detected_times),
            detected_segments & self.reference_segments[class_index],
        )
        detected_counts = self._count_by_block(detected_times, detected_times, detected_times, detected_segments)
        return np.array([true_positive_counts, self.reference_counts[class_index], detected_counts])

    def _count_by_block(
        self, event_times: np.ndarray, spans: np.ndarray, cumulative_seconds: np.ndarray, segment_indices: set[int]
    ) -> np.ndarray:
        """Returns the events, seconds and segments that start in each jackknife block.

        Each of `spans` contributes the difference between its two values in `cumulative_seconds`.
        """

        def sum_by_block(start_times: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
            return np.bincount(np.searchsorted(self.block_boundaries, start_times), weights, JACKKNIFE_BLOCK_COUNT)

        event_counts = sum_by_block(event_times[:, 0])
        seconds = sum_by_block(spans[:, 0], np.diff(cumulative_seconds)[:, 0])
        segment_counts = sum_by_block(np.fromiter(segment_indices, float) * self.scoring.segment_seconds)
        return np.array([event_counts, seconds, segment_counts])


def estimate_f1_gain(counts: np.ndarray, baseline_counts: np.ndarray) -> tuple[float, float]:
    """Returns the gain in the mean of event, frame and segment F1, and its jackknife standard error."""

    def compute_gain(candidate: np.ndarray, baseline: np.ndarray) -> np.ndarray:
        return (compute_f1(*candidate) - compute_f1(*baseline)).mean(0)

    totals = counts.sum(-1, keepdims=True)
    baseline_totals = baseline_counts.sum(-1, keepdims=True)
    leave_one_out_gains = compute_gain(totals - counts, baseline_totals - baseline_counts)
    standard_error = float(np.sqrt(JACKKNIFE_BLOCK_COUNT - 1) * leave_one_out_gains.std())
    return compute_gain(totals, baseline_totals).item(), standard_error
