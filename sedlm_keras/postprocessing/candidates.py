"""Candidate segments for rescoring, each with its plausible labels."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from sedlm_keras.events import Event
from sedlm_keras.postprocessing.segmentation import compute_range_means, is_truncated, segments_to_frame_ranges

CANDIDATE_LOG_ODDS = 1.75  # lowers a threshold of 0.5 to 0.15
# The minimum for a class is the higher one, so that an unexpected event is not relabelled as the expected class.
MIN_CLASS_PROBABILITY = 0.05
MIN_BACKGROUND_PROBABILITY = 0.001


class CandidateSegment(NamedTuple):
    label_log_probabilities: dict[Event | None, float]  # one event per plausible label, and None for background
    is_truncated: bool  # by the start or end of the recording, so that its duration is uninformative

    @property
    def onset(self) -> float:
        return next(event.onset for event in self.label_log_probabilities if event)


def create_candidates(
    probabilities: np.ndarray,
    detections: np.ndarray,
    low_threshold_detections: np.ndarray,
    threshold: float,
    create_event: Callable[[float, float, int, float], Event],
) -> Iterator[CandidateSegment]:
    """Yields a candidate for each of `detections`, and for each of `low_threshold_detections` between them.

    Both have rows of (onset, offset, confidence, class index), in frames of `probabilities`. At a probability of
    `threshold`, an event and background are equally likely.
    """
    frame_count = len(probabilities)
    ended_counts = np.searchsorted(detections[:, 1], low_threshold_detections[:, 0], "right")
    started_counts = np.searchsorted(detections[:, 0], low_threshold_detections[:, 1])
    is_additional = (ended_counts == started_counts) & ~is_truncated(low_threshold_detections, frame_count)
    rows = np.r_[detections, low_threshold_detections[is_additional]]
    rows = rows[rows[:, 0].argsort()]
    starts, stops = segments_to_frame_ranges(rows, frame_count)
    margins = (stops - starts) // 5  # the probability falls at the boundaries even of a confident event
    full_means, interior_means = compute_range_means(
        probabilities, np.array([starts, starts + margins]), np.array([stops, stops - margins])
    )
    for (onset, offset, _, detected_index), confidences, class_probabilities, truncated in zip(
        rows.tolist(),
        full_means.tolist(),
        interior_means.tolist(),
        is_truncated(rows, frame_count).tolist(),
        strict=True,
    ):
        log_probabilities: dict[Event | None, float] = {}
        for class_index, probability in enumerate(class_probabilities):
            if probability >= MIN_CLASS_PROBABILITY or class_index == detected_index:
                event = create_event(onset, offset, class_index, confidences[class_index])
                log_probabilities[event] = math.log(max(probability, MIN_BACKGROUND_PROBABILITY))
        if (background_probability := 1 - sum(class_probabilities)) >= MIN_BACKGROUND_PROBABILITY:
            log_probabilities[None] = math.log(background_probability * threshold / (1 - threshold))
        yield CandidateSegment(log_probabilities, truncated)
