"""Transforms of a crop's timing, spectrum and level."""

import numpy as np

REVERB_GAIN_DB = (-25, -5)
REVERB_DECAY_SECONDS = (0.001, 0.012)  # the time in which the tail's power falls to 1/e


def _sample_smooth_curves(rng: np.random.Generator, curve_count: int, length: int, cosine_count: int) -> np.ndarray:
    """Returns (curve_count, length) random sums of `cosine_count` cosines, with unit variance."""
    cosines = np.cos(np.pi * np.arange(1, cosine_count + 1)[:, None] * np.arange(length) / length)
    return rng.normal(0, np.sqrt(2 / cosine_count), (curve_count, cosine_count)) @ cosines


def db_to_power(decibels: np.ndarray) -> np.ndarray:
    return (10 ** (decibels / 10)).astype("float32")


def sample_gains(rng: np.random.Generator, crop_count: int, max_gain_db: float) -> np.ndarray:
    """Returns (crop_count, 1, 1) power ratios, uniform in decibels within ±`max_gain_db`."""
    return db_to_power(rng.uniform(-max_gain_db, max_gain_db, (crop_count, 1, 1)))


def sample_time_warp(
    rng: np.random.Generator, crop_count: int, frame_count: int, *, stretch: float, warp: float
) -> np.ndarray:
    """Returns each output frame's position in the source, in frames from the crop's start: (crop_count, frame_count).

    `stretch` bounds the natural logarithm of a crop's speed, and `warp` is its standard deviation along the crop.
    """
    speeds = np.exp(stretch * rng.uniform(-1, 1, (crop_count, 1)))
    if not warp:
        return speeds * np.arange(frame_count)
    speeds = speeds * np.exp(warp * _sample_smooth_curves(rng, crop_count, frame_count, 8))
    return np.cumsum(speeds, 1) - speeds


def apply_frequency_augmentation(
    rng: np.random.Generator, power: np.ndarray, *, shift_bands: float, warp_bands: float, equalizer_db: float
) -> np.ndarray:
    """Shifts each crop by up to `shift_bands`, warps its frequency axis, and applies a smooth random equalizer."""
    if not (shift_bands or warp_bands or equalizer_db):
        return power
    crop_count, _, band_count = power.shape
    bands = np.arange(band_count)
    source_bands = bands + shift_bands * rng.uniform(-1, 1, (crop_count, 1))
    if warp_bands:
        source_bands += warp_bands * _sample_smooth_curves(rng, crop_count, band_count, 4)
    interpolation = np.maximum(0, 1 - np.abs(bands[:, None] - np.clip(source_bands, 0, band_count - 1)[:, None]))
    equalizer = db_to_power(equalizer_db * _sample_smooth_curves(rng, crop_count, band_count, 4) / np.sqrt(2))
    return power @ (interpolation * equalizer[:, None]).astype("float32")


def apply_gain_modulation(rng: np.random.Generator, power: np.ndarray, std_db: float) -> np.ndarray:
    """Applies a constant gain, one that varies with time and one that varies with frequency, each with `std_db`."""
    crop_count, frame_count, band_count = power.shape
    constant = rng.normal(size=(crop_count, 1))
    frame_gains = db_to_power(std_db * (constant + _sample_smooth_curves(rng, crop_count, frame_count, 16)))
    band_gains = db_to_power(std_db * _sample_smooth_curves(rng, crop_count, band_count, 4))
    return power * frame_gains[:, :, None] * band_gains[:, None]


def apply_equalizer(
    rng: np.random.Generator, power: np.ndarray, gain_range_db: tuple[float, float], std_db: float
) -> np.ndarray:
    """Applies a gain from `gain_range_db`, and a smooth frequency response with a standard deviation of `std_db`."""
    crop_count, _, band_count = power.shape
    gains_db = rng.uniform(*gain_range_db, (crop_count, 1))
    return power * db_to_power(gains_db + std_db * _sample_smooth_curves(rng, crop_count, band_count, 4))[:, None]


def compute_reverb_tail(rng: np.random.Generator, power: np.ndarray, hop_seconds: float) -> np.ndarray:
    """Returns the reverberation of a small room: each frame's power, decaying exponentially over the later frames."""
    decay = np.exp(-hop_seconds / rng.uniform(*REVERB_DECAY_SECONDS, (len(power), 1))).astype("float32")
    tail = np.zeros_like(power)
    for frame in range(power.shape[1] - 1):  # importing scipy.signal for `lfilter` takes a second
        tail[:, frame + 1] = decay * tail[:, frame] + (1 - decay) * power[:, frame]
    return tail * db_to_power(rng.uniform(*REVERB_GAIN_DB, (len(power), 1, 1)))
