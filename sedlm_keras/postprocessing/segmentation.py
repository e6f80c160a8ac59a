"""Segmentation of probability curves by thresholding, and assignment of classes within a segment.

An array of segments has one row per segment, which starts with the onset and the offset in fractional frames.
"""

import math
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from sedlm_keras.events import find_active_segments
from sedlm_keras.postprocessing.stored_model import StoredModel
from sedlm_keras.settings.schema import Fraction, NonNegative, OpenFraction

MIN_TARGET_GAP_FRAMES = 1.5  # training targets widen narrower gaps between events of one class to this
ROUND_HALF_UP = 0.5 + 1e-6  # rounding half to even would depend on the frame at which a block starts


def shift_logit(probability: float, log_odds: float) -> float:
    """Returns sigmoid(logit(probability) + log_odds), also for a `probability` of 0 or 1."""
    return probability / (probability + (1 - probability) * math.exp(-log_odds))


class SegmentationRule(StoredModel):
    """The parameters that convert one probability curve to events.

    Attributes:
        threshold: The probability above which a frame is active.
        smoothing_frames: The half-width of the moving average.
        min_gap_seconds: Shorter gaps are closed.
        min_event_seconds: Shorter events are dropped.
        min_truncated_seconds: Replaces `min_event_seconds` for an event at the start or end of the recording.
        min_confidence: Events with a lower mean probability are dropped.
        min_valley_depth: A local minimum this deep splits an event, even above `threshold`.
        narrow_gap_seconds: The annotated width of the gaps that the training targets widened.
        target_gap_seconds: The width that they were widened to, if it is more than `MIN_TARGET_GAP_FRAMES`.
    """

    threshold: OpenFraction = 0.5
    smoothing_frames: Annotated[int, Field(ge=0, le=1000)] = 0
    min_gap_seconds: Annotated[NonNegative, Field(alias="shortest_gap")] = 0
    min_event_seconds: Annotated[NonNegative, Field(alias="shortest_event")] = 0
    min_truncated_seconds: Annotated[NonNegative, Field(alias="shortest_cut_off")] = 0
    min_confidence: Fraction = 0
    min_valley_depth: Annotated[Fraction, Field(alias="valley")] = 1
    narrow_gap_seconds: Annotated[NonNegative | None, Field(alias="narrow_gap")] = None
    target_gap_seconds: NonNegative = 0

    def shift_thresholds(self, event_log_odds: float) -> Self:
        threshold = shift_logit(self.threshold, -event_log_odds)
        min_confidence = shift_logit(self.min_confidence, -event_log_odds)
        return self.model_copy(update={"threshold": threshold, "min_confidence": min_confidence})

    def count_target_gap_frames(self, hop_seconds: float) -> float:
        return max(self.target_gap_seconds / hop_seconds, MIN_TARGET_GAP_FRAMES)

    def count_context_frames(self, hop_seconds: float) -> int:
        """Returns the number of inactive frames that makes the events on either side independent."""
        gap_frames = max(self.min_gap_seconds / hop_seconds, 2 * self.count_target_gap_frames(hop_seconds))
        return 2 * self.smoothing_frames + math.ceil(gap_frames) + 2


def find_segments(curve: np.ndarray, rule: SegmentationRule, hop_seconds: float) -> np.ndarray:
    """Returns the segments (segment_count, 2) in which the probabilities `curve` (frame_count,) are active."""
    if curve.max(initial=0) <= rule.threshold:
        return np.zeros((0, 2))
    kernel_size = 2 * rule.smoothing_frames + 1
    margin = rule.smoothing_frames
    padded = np.concatenate([curve[:1].repeat(margin), curve, curve[-1:].repeat(margin)], dtype=float)
    smoothed = np.convolve(padded, np.full(kernel_size, 1 / kernel_size), "valid")
    frame_ranges = find_active_segments(smoothed > rule.threshold)
    if not len(frame_ranges):
        return np.zeros((0, 2))
    segments = _interpolate_crossings(smoothed, frame_ranges, rule.threshold)
    is_boundary_kept = np.ones(segments.size, bool)
    is_boundary_kept[1:-1] = (segments[1:, 0] - segments[:-1, 1] >= rule.min_gap_seconds / hop_seconds).repeat(2)
    segments = segments.ravel()[is_boundary_kept].reshape(-1, 2)
    if rule.min_valley_depth < 1:
        split_frames = [
            start + valley_index + 0.5
            for start, stop in _select_valley_ranges(smoothed, frame_ranges, rule).tolist()
            for valley_index in _find_valleys(smoothed[start:stop], rule.min_valley_depth)
        ]
        segments = np.sort(np.r_[segments.ravel(), split_frames, split_frames]).reshape(-1, 2)
    if rule.narrow_gap_seconds is not None:
        _restore_narrow_gaps(segments, rule.narrow_gap_seconds / hop_seconds, rule.count_target_gap_frames(hop_seconds))
    return segments


def _interpolate_crossings(curve: np.ndarray, frame_ranges: np.ndarray, threshold: float) -> np.ndarray:
    """Moves each boundary to where the line between two frame centers crosses `threshold`."""
    before = curve[np.maximum(frame_ranges - 1, 0)]
    after = curve[np.minimum(frame_ranges, len(curve) - 1)]
    fractions = np.divide(threshold - before, after - before, out=np.full(before.shape, 0.5), where=after != before)
    return frame_ranges - 0.5 + fractions


def _select_valley_ranges(curve: np.ndarray, frame_ranges: np.ndarray, rule: SegmentationRule) -> np.ndarray:
    """Returns the `frame_ranges` with a local minimum far enough under the curve's maximum to be a valley."""
    inner = curve[1:-1]
    max_value = curve.max() - rule.min_valley_depth + 1e-9
    is_minimum = (inner > rule.threshold) & (inner <= max_value) & (inner <= curve[:-2]) & (inner <= curve[2:])
    minimum_counts = (1 + is_minimum.nonzero()[0]).searchsorted(frame_ranges)
    return frame_ranges[minimum_counts[:, 1] > minimum_counts[:, 0]]


def _find_valleys(curve: np.ndarray, min_depth: float) -> list[int]:
    """Returns the index of each local minimum that has a value `min_depth` higher on both sides."""
    depths = np.minimum(np.maximum.accumulate(curve), np.maximum.accumulate(curve[::-1])[::-1]) - curve
    if depths.max() < min_depth:
        return []
    return [
        start + int(curve[start:stop].argmin())
        for start, stop in find_active_segments(depths > min_depth / 2).tolist()
        if depths[start:stop].max() >= min_depth
    ]


def _restore_narrow_gaps(segments: np.ndarray, narrow_gap_frames: float, target_gap_frames: float) -> None:
    """Shrinks, in place, the gaps that are about as wide as a widened training gap."""
    gap_frames = segments[1:, 0] - segments[:-1, 1]
    excess_frames = np.where(gap_frames < 1.5 * target_gap_frames, np.maximum(gap_frames - narrow_gap_frames, 0), 0)
    segments[:-1, 1] += excess_frames / 2
    segments[1:, 0] = np.maximum(segments[1:, 0] - excess_frames / 2, segments[:-1, 1])


def segments_to_frame_ranges(segments: np.ndarray, frame_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns the start and the exclusive stop frame of each segment. Each range has at least one frame."""
    starts = np.minimum(segments[:, 0] + ROUND_HALF_UP, frame_count - 1).astype(int)
    return starts, np.maximum((segments[:, 1] + ROUND_HALF_UP).astype(int), starts + 1)


def compute_range_means(probabilities: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Returns the mean of `probabilities[start:stop]` for each range, with shape (*starts.shape, class_count)."""
    return _compute_range_sums(probabilities, starts, stops) / (stops - starts)[..., None]


def _compute_range_sums(values: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    columns = np.empty((values.shape[1], len(values) + 1))  # one more frame, so that each stop is an index
    columns[:, :-1] = values.T
    columns[:, -1] = 0
    boundaries = np.array([starts.ravel(), stops.ravel()]).T.ravel()
    return np.add.reduceat(columns, boundaries, 1)[:, ::2].T.reshape(*starts.shape, len(columns))


def is_truncated(segments: np.ndarray, frame_count: int) -> np.ndarray:
    """Returns a mask of the segments that include the first or the last frame."""
    return (segments[:, 0] < 1) | (segments[:, 1] > frame_count - 1)


def find_single_classes(
    probabilities: np.ndarray, starts: np.ndarray, stops: np.ndarray, switch_penalty: float
) -> np.ndarray:
    """Returns the class that `find_class_path` gives to all of each range, or -1 if it might change the class.

    No change pays if the top classes of all frames together exceed the best single class by less than the penalty.
    """
    sums = _compute_range_sums(probabilities, starts, stops)
    top_probabilities = np.ascontiguousarray(probabilities.T).max(0)  # a reduction of short rows is slow
    max_gains = _compute_range_sums(top_probabilities[:, None], starts, stops)[:, 0] - sums.max(1)
    return np.where(max_gains < switch_penalty - 1e-6, sums.argmax(1), -1)


def find_class_path(probabilities: np.ndarray, switch_penalty: float) -> tuple[list[int], list[int]]:
    """Returns the start frame and the class index of each part of the best class sequence (Viterbi).

    The score of a sequence is the sum of its probabilities, minus `switch_penalty` for each change of class.
    """
    top_classes = probabilities.argmax(1)
    starts = np.flatnonzero(np.diff(top_classes, prepend=-1))
    if len(starts) == 1:
        return [0], [int(top_classes[0])]
    scores = np.add.reduceat(probabilities.astype(float), starts)
    for index in range(1, len(starts)):
        scores[index] += np.maximum(scores[index - 1], scores[index - 1].max() - switch_penalty)
    reversed_path = [int(scores[-1].argmax())]
    for previous_scores in scores[-2::-1]:
        keeps_class = previous_scores[reversed_path[-1]] >= previous_scores.max() - switch_penalty
        reversed_path.append(reversed_path[-1] if keeps_class else int(previous_scores.argmax()))
    path = np.array(reversed_path[::-1])
    change_indices = np.flatnonzero(np.diff(path, prepend=-1))
    return starts[change_indices].tolist(), path[change_indices].tolist()
