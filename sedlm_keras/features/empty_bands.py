"""Finds the bands that a lower sample rate, a codec or a filter has emptied."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

DB_PER_LOG_UNIT = 10 / np.log(10)
RELATIVE_FLOOR = 1e-8  # of the mean power: what the network adds to each band under a relative level
RESAMPLER_PASSBAND = 0.95  # of the Nyquist frequency
# The thresholds in dB hold up to this standard deviation of the training levels, and grow in proportion above it.
NOMINAL_DEVIATION_DB = 6
CUTOFF_SLOPE_DB = 4  # per band
CUTOFF_DEPTH_DB = 16
STOPBAND_DEPTH_DB = 28
NYQUIST_DEPTH_DB = 12
TRANSITION_DEPTH_DB = 2
DENSITY_DEPTH_DB = 4
# A spectrum with a higher peak is a tone and its leakage, and has no background to compare a band with.
MAX_PEAK_DB = 50
MIN_PASSBAND_FRACTION = 0.25


@dataclass(frozen=True)
class BandProfile:
    """The levels that a model saw in training.

    `centres_hz` and `mean_levels` are (bands,). Levels are natural logarithms of power, and their common offset is
    irrelevant. `level_deviation` is their standard deviation. `floor` is the power that the model adds to each band,
    or None under a relative level. `bin_counts` is each band's number of independent Fourier bins. Without
    `is_measured`, `mean_levels` is an assumption, and only bands above the Nyquist frequency count as empty.
    """

    centres_hz: np.ndarray
    mean_levels: np.ndarray
    bin_counts: np.ndarray
    level_deviation: float = 1.0
    floor: float | None = None
    is_measured: bool = True


def count_band_bins(centres_hz: np.ndarray, window_seconds: float) -> np.ndarray:
    """(bands,): the shape of the gamma distribution of noise power in triangular bands, under a Hann window."""
    spacing_hz = np.gradient(centres_hz) if len(centres_hz) > 1 else centres_hz
    return np.hypot(1, 0.77 * spacing_hz * window_seconds)


def read_band_profile(
    weights: Mapping[str, np.ndarray], centres_hz: np.ndarray, window_seconds: float, *, relative: bool
) -> BandProfile:
    """The profile in a network's `weights`. An ensemble's members share their first member's."""
    return BandProfile(
        centres_hz=centres_hz,
        mean_levels=np.asarray(weights["scale/mean"]),
        bin_counts=count_band_bins(centres_hz, window_seconds),
        level_deviation=float(weights["scale/spread"]),
        floor=None if relative else float(weights["scale/floor"]),
    )


def measure_band_profile(power: np.ndarray, centres_hz: np.ndarray, window_seconds: float) -> BandProfile:
    """The profile of `power`, (frames, bands): a sample of recordings that have every band, not all of it silent."""
    power = power[power.any(1)]
    levels = np.log(power + RELATIVE_FLOOR * power.mean())
    levels -= np.median(levels, 1, keepdims=True)
    mean_levels = np.median(levels, 0)
    bin_counts = count_band_bins(centres_hz, window_seconds)
    return BandProfile(centres_hz, mean_levels, bin_counts, float((levels - mean_levels).std()))


def create_flat_profile(centres_hz: np.ndarray) -> BandProfile:
    """The profile for single Fourier bins, in a model that divides each by its own background."""
    return BandProfile(centres_hz, np.zeros(len(centres_hz)), np.ones(len(centres_hz)), is_measured=False)


def count_bands_below_nyquist(profile: BandProfile, nyquist_hz: float) -> int:
    """The count is at least 1, so that a level can be measured."""
    if nyquist_hz > profile.centres_hz[-1]:
        return len(profile.centres_hz)
    return max(1, int(np.searchsorted(profile.centres_hz, RESAMPLER_PASSBAND * nyquist_hz)))


def measure_background(power: np.ndarray, profile: BandProfile) -> np.ndarray:
    """(bands,): the median over the frames of `power`, plus the model's floor."""
    floor = RELATIVE_FLOOR * power.mean() if profile.floor is None else profile.floor
    return np.sort(power, 0)[len(power) // 2] + floor + 1e-30


def find_passband(background: np.ndarray, profile: BandProfile, nyquist_hz: float) -> slice:
    """The bands that are not empty, given the result of `measure_background`."""
    scale = max(1, DB_PER_LOG_UNIT * profile.level_deviation / NOMINAL_DEVIATION_DB)
    residuals = DB_PER_LOG_UNIT * (np.log(background) - profile.mean_levels) / scale
    known_stop = count_bands_below_nyquist(profile, nyquist_hz)
    if residuals[-1] > _get_quantile(residuals[:known_stop], 0.5) - NYQUIST_DEPTH_DB:
        known_stop = len(residuals)  # if they are empty, they were in training too
    if not profile.is_measured:
        return slice(0, known_stop)

    stop = _find_cutoff(residuals[:known_stop])
    depths = _get_quantile(residuals[:stop], 0.5) - residuals[:stop]
    if depths.min() < -MAX_PEAK_DB / scale:
        return slice(0, known_stop)
    start = _count_stopband_bands(depths)
    stop -= _count_stopband_bands(depths[::-1])
    if (start, stop) == (0, known_stop):
        return slice(start, stop)
    # Against a coloured profile, white noise seems to lack bands. An empty band also has a low power density.
    densities = DB_PER_LOG_UNIT * np.log(background / np.gradient(profile.centres_hz))
    max_density = _get_quantile(densities[start:stop], 0.5) - DENSITY_DEPTH_DB
    return slice(
        start if start and _get_quantile(densities[:start], 0.5) < max_density else 0,
        stop if densities[-1] < max_density else known_stop,
    )


def _get_quantile(values: np.ndarray, fraction: float) -> float:
    """An order statistic: `np.quantile` takes twenty times as long on so few `values`."""
    return float(np.sort(values)[int(fraction * len(values))])


def _find_cutoff(residuals: np.ndarray) -> int:
    """The index from which the bands fall steeply and stay low, or their count if there is none.

    They must lie under the preceding bands and under most others: the upper edge of a steady sound is no cutoff.
    """
    first_index = max(3, int(MIN_PASSBAND_FRACTION * len(residuals)))
    is_falling = residuals[first_index:] < residuals[first_index - 2 : -2] - CUTOFF_SLOPE_DB
    for index in first_index + np.flatnonzero(is_falling):
        level = min(_get_quantile(residuals[index - 3 : index], 0.5), _get_quantile(residuals[:index], 0.25))
        min_depths = np.minimum(CUTOFF_SLOPE_DB * np.arange(1, len(residuals) - index + 1), CUTOFF_DEPTH_DB)
        if (level - residuals[index:] > min_depths).all():
            return int(index - 1 if level - residuals[index - 1] > TRANSITION_DEPTH_DB else index)
    return len(residuals)


def _count_stopband_bands(depths: np.ndarray) -> int:
    """How many of the first bands belong to a filter's stopband and transition band, whatever its slope."""
    count = int(np.argmax(depths < TRANSITION_DEPTH_DB))
    return count if count and depths[:count].max() > STOPBAND_DEPTH_DB else 0
