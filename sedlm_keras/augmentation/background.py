"""Additive noise from each recording's own background."""

import numpy as np

from sedlm_keras.augmentation.transforms import apply_equalizer

NOISE_GAIN_DB = (-3, 8)  # relative to the recording's background
NOISE_EQUALIZER_DB = 6
GUARD_FRAMES = 8  # next to an event, which can hold its tail


class BackgroundNoisePool:
    """Draws noise from the gaps between events, so that its level matches each recording's gain.

    `features` is (frame_count, band_count) for all recordings, recording i starts at frame `bounds[i]`, and `gaps` has
    the sorted (start, end) frames of the annotated time without events.
    """

    def __init__(self, features: np.ndarray, bounds: np.ndarray, gaps: np.ndarray) -> None:
        self.features = features
        gaps = gaps + np.array([GUARD_FRAMES, -GUARD_FRAMES])
        self.gap_starts, gap_ends = gaps[gaps[:, 1] > gaps[:, 0]].T
        # Positions in the concatenation of all gaps.
        self.gap_offsets = np.r_[0, np.cumsum(gap_ends - self.gap_starts)]
        self.recording_offsets = self.gap_offsets[np.searchsorted(self.gap_starts, bounds)]

    def sample_noise(self, rng: np.random.Generator, recording_indices: np.ndarray, frame_count: int) -> np.ndarray:
        """Returns each recording's gaps, looped to `frame_count` and equalized. A recording without gaps gets zeros."""
        noise = np.zeros((len(recording_indices), frame_count, self.features.shape[1]), "float32")
        for crop, index in zip(noise, recording_indices, strict=True):
            start, end = self.recording_offsets[index : index + 2]
            if end > start:
                positions = start + (rng.integers(end - start) + np.arange(frame_count)) % (end - start)
                crop[:] = self._get_frames(positions)
        return apply_equalizer(rng, noise, NOISE_GAIN_DB, NOISE_EQUALIZER_DB)

    def sample_backgrounds(self, rng: np.random.Generator, crop_count: int, frame_count: int) -> np.ndarray:
        """Returns crops of the concatenated gaps of all recordings, or zeros if those are shorter than a crop."""
        max_start = self.gap_offsets[-1] - frame_count
        if max_start < 0:
            return np.zeros((crop_count, frame_count, self.features.shape[1]), "float32")
        return self._get_frames(rng.integers(max_start + 1, size=(crop_count, 1)) + np.arange(frame_count))

    def _get_frames(self, positions: np.ndarray) -> np.ndarray:
        gap_indices = np.searchsorted(self.gap_offsets, positions, "right") - 1
        return np.asarray(self.features[self.gap_starts[gap_indices] + positions - self.gap_offsets[gap_indices]])
