"""The frequency range in which a sound's mean spectrum exceeds its background."""

from typing import NamedTuple

import numpy as np

from sedlm_keras.audio.mel import centres_to_edges
from sedlm_keras.features.empty_bands import count_band_bins
from sedlm_keras.features.extractors import FeatureExtractor

# A score is the log ratio of a band's power to its background, in standard deviations of that ratio for noise.
MIN_SEED_SCORE = 3
MIN_SCORE = 1
SEED_SCORE_FRACTION = 0.6  # of the highest score
MIN_DENSITY_RATIO = 0.005  # to the highest excess power per Hz: 23 dB
POWER_FLOOR = 1e-6  # of the highest band power, for a background of digital silence
MEDIAN_EFFICIENCY = 0.6  # the variance of a mean over that of a median
FILTER_SPREAD = 1.2  # in bands: how far the overlap of the filters moves the crossing of a steep edge outward


class SoundSpectra(NamedTuple):
    """The band powers of one sound, each (band_count,), with the number of frames that each summarizes."""

    mean: np.ndarray
    frame_count: int
    isolated_mean: np.ndarray  # of the frames that the fewest other sounds overlap
    isolated_frame_count: int
    background_median: np.ndarray
    background_frame_count: int


class BandEdgeFinder:
    """Thresholds with hysteresis: the range spans the sound's strongest bands, and the weaker ones next to them."""

    def __init__(self, extractor: FeatureExtractor) -> None:
        spec = extractor.spec
        self._centres_hz = extractor.band_centres_hz
        self._edges_hz = centres_to_edges(self._centres_hz)
        self._widths_hz = (self._edges_hz[2:] - self._edges_hz[:-2]) / 2
        self._bin_counts = count_band_bins(self._centres_hz, spec.window_seconds)
        self._independent_fraction = min(1, 2 * spec.hop_samples / spec.window_samples)  # of overlapping frames

    def find_ranges(self, sounds: list[SoundSpectra], expected_ranges_hz: np.ndarray) -> np.ndarray:
        """Returns (low_hz, high_hz) for each of `sounds`.

        `expected_ranges_hz` has the same shape. Bands within it are preferred, and it is the result for a sound that
        does not exceed its background.
        """
        mean, count, isolated_mean, isolated_count, median, background_count = map(np.array, zip(*sounds, strict=True))
        floor = POWER_FLOOR * mean.max(1, keepdims=True).astype(float) + 1e-30
        background = median / (1 - 1 / (9 * self._bin_counts)) ** 3 + floor  # the mean of a gamma distribution
        scores = self._compute_scores((mean + floor) / background, count, background_count)
        isolated_scores = self._compute_scores((isolated_mean + floor) / background, isolated_count, background_count)
        seed_scores = np.minimum(scores, isolated_scores)
        is_seed = seed_scores > MIN_SEED_SCORE
        is_expected = (self._centres_hz >= expected_ranges_hz[:, :1]) & (self._centres_hz <= expected_ranges_hz[:, 1:])
        is_seed &= is_expected | ~(is_seed & is_expected).any(1, keepdims=True)
        is_seed &= seed_scores >= SEED_SCORE_FRACTION * (seed_scores * is_seed).max(1, keepdims=True)

        densities = (mean + floor - background) * (scores > MIN_SCORE) / self._widths_hz
        levels = densities / (MIN_DENSITY_RATIO * (densities * is_seed).max(1, keepdims=True) + 1e-40)
        is_seed &= levels > 1
        band_count = len(self._centres_hz)
        low_positions = _find_lower_edges(levels, is_seed)
        high_positions = band_count - 1 - _find_lower_edges(levels[:, ::-1], is_seed[:, ::-1])
        middles = (low_positions + high_positions) / 2
        half_widths = np.maximum(high_positions - middles, 0.5)
        positions = np.c_[middles - half_widths, middles + half_widths]
        ranges_hz = np.interp(positions, np.arange(-1, band_count + 1), self._edges_hz)
        return np.where(is_seed.any(1, keepdims=True), ranges_hz, expected_ranges_hz)

    def _compute_scores(self, ratios: np.ndarray, counts: np.ndarray, background_counts: np.ndarray) -> np.ndarray:
        variances = (1 / counts + 1 / (MEDIAN_EFFICIENCY * background_counts)) / self._independent_fraction
        return np.log(ratios) * np.sqrt(self._bin_counts / variances[:, None])


def _find_lower_edges(levels: np.ndarray, is_seed: np.ndarray) -> np.ndarray:
    """The fractional band index at which each row of `levels` falls to 1, going down from its first seed."""
    levels = np.pad(levels, ((0, 0), (1, 1)))
    indices = np.arange(levels.shape[1])
    outer_indices = (indices * ((levels <= 1) & (indices <= is_seed.argmax(1)[:, None]))).max(1)
    outer, inner, next_inner = np.take_along_axis(levels, outer_indices[:, None] + [0, 1, 2], 1).T
    crossings = outer_indices - 1 + (1 - outer) / np.maximum(inner - outer, 1 - outer + 1e-9)
    steepness = np.sqrt(np.clip(np.maximum(inner, next_inner) * MIN_DENSITY_RATIO, 0, 1))
    return crossings + steepness * FILTER_SPREAD
