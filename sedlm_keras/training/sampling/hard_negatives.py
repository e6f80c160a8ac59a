"""Hard negatives: sounds of no class. They cause the false positives, and are too rare for uniform crops to cover."""

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from sedlm_keras.augmentation.background import GUARD_FRAMES
from sedlm_keras.augmentation.foreground import MIN_BACKGROUND_FRAMES, split_into_segments
from sedlm_keras.features.store import FeatureStore

SEGMENT_FRAMES = 8192
SMOOTHING_FRAMES = 15
MIN_EXCESS_DB = 2
MAX_OVERSAMPLING = 30  # an isolated sound can be an event that lacks its label
EPSILON = 1e-20


class HardNegativeSampler:
    """Finds the background frames that are louder than the rest of their segment's background."""

    def __init__(self, store: FeatureStore, is_background: np.ndarray, probability: float) -> None:
        self.is_in_gap = np.zeros(len(is_background), bool)
        frames = [np.zeros(0, int)]
        weights = [np.zeros(0)]
        for segment in split_into_segments(store.bounds, SEGMENT_FRAMES):
            gap_frames = segment.start + np.flatnonzero(minimum_filter1d(is_background[segment], 2 * GUARD_FRAMES + 1))
            if len(gap_frames) >= MIN_BACKGROUND_FRAMES:
                self.is_in_gap[gap_frames] = True
                excess_db = _compute_relative_level_db(store.features[gap_frames]) - MIN_EXCESS_DB
                frames.append(gap_frames[excess_db > 0])
                weights.append(excess_db[excess_db > 0])
        self.frames = np.concatenate(frames)
        self.cumulative_weights = np.cumsum(np.concatenate(weights))
        self.probability = min(probability, MAX_OVERSAMPLING * len(self.frames) / max(self.is_in_gap.sum(), 1))

    def resample_anchors(self, rng: np.random.Generator, anchors: np.ndarray) -> np.ndarray:
        """Moves each anchor frame in a gap, with `probability`, to a hard negative that is drawn by its level."""
        if not self.probability:
            return anchors
        is_moved = self.is_in_gap[anchors] & (rng.random(anchors.shape) < self.probability)
        indices = np.searchsorted(self.cumulative_weights, rng.random(anchors.shape) * self.cumulative_weights[-1])
        return np.where(is_moved, self.frames[indices], anchors)


def _compute_relative_level_db(power: np.ndarray) -> np.ndarray:
    """Each band is divided by its median, so that a faint call stands out from loud low-frequency noise."""
    power = power.astype(float) + EPSILON
    level_db = 10 * np.log10((power / np.median(power[::4], 0)).mean(1))
    return np.asarray(uniform_filter1d(level_db, SMOOTHING_FRAMES) - np.median(level_db))
