"""Fits the parameters of CTC post-processing."""

from collections.abc import Sequence

import numpy as np

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.events import group_by_label
from sedlm_keras.postprocessing.token_postprocessor import TokenPostProcessor

BLANK_PENALTIES = (0, 0.5, -0.5, 1, -1, 1.5, 2, 3)
MAX_DURATION_MARGIN_FRAMES = 8


def fit_token_durations(train: Sequence[Recording], labels: list[str], hop_seconds: float) -> TokenPostProcessor:
    """Returns a post-processor with each class's default and maximum duration taken from `train`."""
    events_by_label = group_by_label(event for recording in train for event in recording.events)
    frame_counts_by_class = [
        np.array([event.seconds for event in events_by_label.get(label, [])] or [0]) / hop_seconds + 1
        for label in labels
    ]
    tolerance_factor = 2 if train[0].has_timestamps else 8  # without event times, the durations are only estimates
    return TokenPostProcessor(
        labels=labels,
        hop_seconds=hop_seconds,
        default_frame_counts=[int(np.median(frame_counts)) for frame_counts in frame_counts_by_class],
        max_frame_counts=[
            int(tolerance_factor * frame_counts.max()) + MAX_DURATION_MARGIN_FRAMES
            for frame_counts in frame_counts_by_class
        ],
    )


def fit_blank_penalty(
    postprocessor: TokenPostProcessor, validation: Sequence[Recording], probabilities: Sequence[np.ndarray]
) -> TokenPostProcessor:
    """Returns `postprocessor` with the blank penalty that minimizes the token error count on `validation`."""

    def count_errors(candidate: TokenPostProcessor) -> int:
        return sum(
            candidate.count_output_errors(recording.events, token_probabilities)["token_error_rate"][0]
            for recording, token_probabilities in zip(validation, probabilities, strict=True)
        )

    return min(map(postprocessor.shift_thresholds, BLANK_PENALTIES), key=count_errors)
