"""Additive noise for training scenes with a digitally silent background, where any sound would predict an event."""

from collections.abc import Iterable, Iterator

import numpy as np
import scipy.fft

from sedlm_keras.audio.chunks import iterate_chunks

SEGMENT_SECONDS = 30
NOISE_PROBABILITY = 0.85
NOISE_LEVEL_RANGE_DB = (-25, 5)  # relative to the signal
SILENT_SEGMENT_LEVEL = 0.01


def generate_colored_noise(rng: np.random.Generator, sample_count: int) -> np.ndarray:
    """Noise of unit variance, with a spectral slope from 0 to -6 dB per octave and a smooth random equalization."""
    spectrum = scipy.fft.rfft(rng.standard_normal(sample_count, "float32"))
    octaves = np.log2(np.maximum(np.linspace(0, 1, len(spectrum), dtype="float32"), 2**-8))
    gain_db = rng.uniform(-6, 0) * octaves + np.interp(octaves, np.linspace(-8, 0, 7), rng.normal(0, 2, 7))
    noise = scipy.fft.irfft(spectrum * (10 ** (gain_db / 20)).astype("float32"), sample_count)
    return noise / noise.std()


def add_background_noise(
    blocks: Iterable[np.ndarray], sample_rate: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Adds independent noise to each segment of `SEGMENT_SECONDS`, with `NOISE_PROBABILITY`."""
    for segment, sample_count in iterate_chunks(blocks, (SEGMENT_SECONDS * sample_rate,), (0, 0)):
        signal_level = segment[segment != 0].std() if segment.any() else SILENT_SEGMENT_LEVEL
        noise_level = signal_level * 10 ** (rng.uniform(*NOISE_LEVEL_RANGE_DB) / 20)
        gain = np.float32(noise_level * (rng.random() < NOISE_PROBABILITY))
        yield (segment + gain * generate_colored_noise(rng, len(segment)))[:sample_count]
