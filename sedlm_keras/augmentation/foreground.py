"""Separation of the foreground from the stationary noise, so that the two can be augmented independently."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.ndimage import uniform_filter

SEGMENT_FRAMES = 1024
MIN_BACKGROUND_FRAMES = 16
# Multiples of its median that noise seldom exceeds: in the mean of 3 x 3 time-frequency bins, and in one bin.
PATCH_NOISE_FACTOR = 1.5
BIN_NOISE_FACTOR = 2.8


def split_into_segments(bounds: np.ndarray, max_frame_count: int) -> Iterator[slice]:
    """Yields consecutive slices that each lie within one recording. Recording i starts at frame `bounds[i]`."""
    for recording_start, recording_end in pairwise(bounds):
        for start in range(recording_start, recording_end, max_frame_count):
            yield slice(start, min(start + max_frame_count, recording_end))


class ForegroundExtractor:
    """Estimates each segment's noise floor as the median power of its background frames, or as 0 without any.

    `features` is (frame_count, band_count) for all recordings, and `is_background` marks the annotated frames that
    have no event.
    """

    def __init__(self, features: np.ndarray, bounds: np.ndarray, is_background: np.ndarray) -> None:
        segments = list(split_into_segments(bounds, SEGMENT_FRAMES))
        self.segment_starts = np.array([segment.start for segment in segments])
        self.noise_floors = np.zeros((len(segments), features.shape[1]), "float32")
        for noise_floor, segment in zip(self.noise_floors, segments, strict=True):
            if is_background[segment].sum() >= MIN_BACKGROUND_FRAMES:
                noise_floor[:] = np.median(features[segment][is_background[segment]], 0)

    def extract(self, power: np.ndarray, anchors: np.ndarray) -> np.ndarray:
        """Returns the part of `power` above the noise floor. `anchors`, (crop_count, 1), is a frame of each crop."""
        noise_floors = self.noise_floors[np.searchsorted(self.segment_starts, anchors, "right") - 1]
        patch_power = uniform_filter(power, (1, 3, 3), mode="nearest")
        level = np.maximum(patch_power / PATCH_NOISE_FACTOR, power / BIN_NOISE_FACTOR)
        return power * (np.maximum(level - noise_floors, 0) / np.maximum(level, np.finfo("float32").tiny))
