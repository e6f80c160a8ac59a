"""Suppresses detections in digital silence, where a network has no input and its output is arbitrary."""

from collections.abc import Callable, Iterable, Iterator
from itertools import tee

import numpy as np

from sedlm_keras.events import find_active_segments

MIN_SILENCE_SECONDS = 0.5  # a shorter silence may be a gap inside an event


def predict_outside_silence(
    predict: Callable[[Iterable[np.ndarray]], Iterable[np.ndarray]],
    features: Iterable[np.ndarray],
    hop_seconds: float,
    *,
    causal: bool = False,
) -> Iterator[np.ndarray]:
    """`predict(features)`, which is blocks of (frames, classes), with zeros in each long run of all-zero frames.

    A run at the start is long at any length. With `causal` no frame is delayed, and any other run is suppressed only
    after MIN_SILENCE_SECONDS.
    """
    model_features, mask_features = tee(features)
    masks = _find_silent_frames(mask_features, max(1, round(MIN_SILENCE_SECONDS / hop_seconds)), causal)
    is_silent = np.zeros(0, bool)
    for probabilities in predict(model_features):
        frame_count = len(probabilities)
        while len(is_silent) < frame_count:
            is_silent = np.concatenate([is_silent, next(masks)])
        yield probabilities * ~is_silent[:frame_count, None] if is_silent[:frame_count].any() else probabilities
        is_silent = is_silent[frame_count:]


def _find_silent_frames(features: Iterable[np.ndarray], min_frame_count: int, causal: bool) -> Iterator[np.ndarray]:
    """Boolean blocks, one value per frame. Without `causal`, a run is delayed until it ends or becomes long."""
    run_length = min_frame_count  # of the run that ends the previous block
    for block in features:
        if not run_length and block[:, 0].all():
            yield np.zeros(len(block), bool)
            continue
        is_zero = np.concatenate([np.ones(run_length, bool), ~block.any(1)])
        is_silent = np.zeros(len(is_zero), bool)
        for start, stop in find_active_segments(is_zero):
            if stop - start >= min_frame_count:
                is_silent[start + causal * (min_frame_count - 1) : stop] = True
        first_index = run_length if causal or run_length == min_frame_count else 0
        run_length = min(int(np.argmin(np.append(is_zero[::-1], False))), min_frame_count)
        delayed_count = 0 if causal or run_length == min_frame_count else run_length
        yield is_silent[first_index : len(is_silent) - delayed_count]
    if not causal and run_length < min_frame_count:
        yield np.zeros(run_length, bool)
