"""Synthetic sounds of no class, which teach a detector to ignore unfamiliar audio.

Spectral envelopes are rendered as band power, which is many times faster than synthesizing waveforms. The front end's
own leakage and fine structure are then imposed, because a network would otherwise reject only what no audio can give.
"""

from collections.abc import Callable

import numpy as np

from sedlm_keras.settings.resolved import FeatureSpec
from sedlm_keras.synthesis.random_rows import RandomRows
from sedlm_keras.synthesis.source_parameters import sample_source_parameters
from sedlm_keras.synthesis.spectrograms import (
    NEPERS_PER_DB,
    apply_equalizer,
    apply_propagation,
    render_sources,
    sample_background_envelopes,
)

SNR_DB = (10, 55)
TILT_DB = (-30, 10)  # from the lowest band to the highest; most everyday sounds are strongest in the low bands
MIN_TIME_SCALE = 0.7
# A fine hop makes ordinary sounds last many frames. The scale's upper limit is that of a hop of this duration.
REFERENCE_HOP_SECONDS = 0.025
MAX_TIME_SCALE = (2, 10)
SECOND_SOURCE_PROBABILITY = 0.4
TEXTURE_PROBABILITY = 0.8  # the other sounds keep the smooth envelope of a pure tone
REAL_BACKGROUND_PROBABILITY = 0.5
EQUALIZER_DB = (2, 12)
LOW_PASS_PROBABILITY = 0.2
LOW_PASS_DB_PER_BAND = 15
LOW_PASS_STOP_DB = 50
TEXTURE_COUNT = 8  # of noise, and twice as many of pulse trains
FUNDAMENTAL_FRACTION = (1 / 400, 1 / 12)  # of the highest band's frequency
GLIDE_POINT_COUNT = 32


class NegativeSynthesizer:
    """Synthesizes negatives for one front end.

    Args:
        extract_features: Maps mono samples to (frame_count, band_count) power.
        band_centres_hz: The center frequency of each band.
        spec: The settings of that front end.
        noise_spectrum: The (band_count,) power of a typical background.
    """

    def __init__(
        self,
        extract_features: Callable[[np.ndarray], np.ndarray],
        band_centres_hz: np.ndarray,
        spec: FeatureSpec,
        noise_spectrum: np.ndarray,
    ) -> None:
        self.extract_features = extract_features
        self.band_frequencies = band_centres_hz / spec.sample_rate  # in cycles per sample
        self.hop_samples = spec.hop_samples
        self.max_time_scale = float(np.clip(REFERENCE_HOP_SECONDS / spec.hop_seconds, *MAX_TIME_SCALE))
        self.noise_spectrum = noise_spectrum
        frame_count = 3 + 2 * (spec.window_samples // spec.hop_samples)
        tones = np.cos(2 * np.pi * self.band_frequencies[:, None] * np.arange(frame_count * spec.hop_samples))
        responses = self._extract_rows(tones)[:, frame_count // 2]
        self.leakage = responses / np.maximum(responses.sum(0), 1e-30)  # (source band, band); flat stays flat

    def synthesize_crops(self, rng: np.random.Generator, backgrounds: np.ndarray) -> np.ndarray:
        """Returns band power of the shape of `backgrounds`, (crop_count, frame_count, band_count).

        About half of the crops are sounds over `backgrounds`, so that the background does not identify a negative.
        The others, and those whose background is zeros, have synthetic noise.
        """
        crop_count, frame_count, band_count = backgrounds.shape
        random = RandomRows(rng, crop_count)
        is_real = backgrounds.any((1, 2)) & random.sample_bernoulli(REAL_BACKGROUND_PROBABILITY)[:, 0]
        spectra = self._sample_spectra(random)
        spectra[is_real] = backgrounds[is_real].mean(1, keepdims=True)

        textures = self._create_textures(rng, frame_count)
        noise = (spectra * sample_background_envelopes(random, frame_count, band_count)) @ self.leakage
        noise *= _select_textures(rng, textures[:TEXTURE_COUNT], crop_count)
        noise[is_real] = backgrounds[is_real]
        sounds = (spectra * _render_sounds(random, frame_count, band_count, self.max_time_scale)) @ self.leakage
        has_texture = random.sample_bernoulli(TEXTURE_PROBABILITY, 1, 1)
        return np.asarray(noise + sounds * np.where(has_texture, _select_textures(rng, textures, crop_count), 1))

    def _extract_rows(self, waveforms: np.ndarray) -> np.ndarray:
        features = self.extract_features(waveforms.ravel().astype("float32"))
        return features.reshape(len(waveforms), -1, features.shape[-1])

    def _create_textures(self, rng: np.random.Generator, frame_count: int) -> np.ndarray:
        """Returns the features, with a mean of 1, of white noise and then of pulse trains with a gliding rate."""
        sample_count = frame_count * self.hop_samples
        noise = rng.standard_normal((TEXTURE_COUNT, sample_count), "float32")
        random = RandomRows(rng, 2 * TEXTURE_COUNT)
        glides = random.sample_smooth_curve(6, GLIDE_POINT_COUNT, decay=1) * random.sample_log_uniform(0.01, 0.3)
        fundamentals = self.band_frequencies[-1] * random.sample_log_uniform(*FUNDAMENTAL_FRACTION) * np.exp(glides)
        positions = np.linspace(0, GLIDE_POINT_COUNT - 1, sample_count)
        phases = np.cumsum([np.interp(positions, np.arange(GLIDE_POINT_COUNT), row) for row in fundamentals], 1)
        pulses = np.diff(np.floor(phases), prepend=-1)
        pulses += noise.repeat(2, 0) * pulses.std(1, keepdims=True) * random.sample_log_uniform(0.03, 0.7)
        textures = self._extract_rows(np.concatenate([noise, pulses]))
        textures /= np.maximum(textures[:TEXTURE_COUNT].mean((0, 1)), 1e-30)
        return np.asarray(textures / textures.mean((1, 2), keepdims=True))

    def _sample_spectra(self, random: RandomRows) -> np.ndarray:
        """Returns (rows, 1, bands): from flat to steeper than `noise_spectrum`, equalized, and some low-passed."""
        band_count = len(self.noise_spectrum)
        level = np.exp(np.log(self.noise_spectrum).mean())
        spectra = level * (self.noise_spectrum / level) ** random.sample_uniform(0, 1.3, 1, 1)
        bands_above_cutoff = np.arange(band_count, dtype="float32") - band_count * random.sample_uniform(0.45, 1, 1, 1)
        attenuation_db = np.clip(LOW_PASS_DB_PER_BAND * bands_above_cutoff, 0, LOW_PASS_STOP_DB)
        spectra *= np.exp(-NEPERS_PER_DB * attenuation_db * random.sample_bernoulli(LOW_PASS_PROBABILITY, 1, 1))
        return np.asarray(apply_equalizer(random, spectra, EQUALIZER_DB))


def _render_sounds(random: RandomRows, frame_count: int, band_count: int, max_time_scale: float) -> np.ndarray:
    """Returns the spectral envelopes of one or two new sources per row, relative to a background power of 1."""
    sources = sample_source_parameters(random, band_count)
    time_scale = random.sample_log_uniform(MIN_TIME_SCALE, max_time_scale)
    sources |= {name: sources[name] * time_scale for name in ("note_frames", "gap_frames", "period_frames")}
    power = render_sources(random, sources, frame_count)
    power *= np.exp(
        NEPERS_PER_DB * random.sample_uniform(*TILT_DB, 1, 1) * np.linspace(0, 1, band_count, dtype="float32")
    )
    sounds = apply_propagation(random, power, SNR_DB)
    second_sounds = np.roll(sounds[:, ::-1], 1, 0)
    return np.asarray(sounds + random.sample_bernoulli(SECOND_SOURCE_PROBABILITY, 1, 1) * second_sounds)


def _select_textures(rng: np.random.Generator, textures: np.ndarray, crop_count: int) -> np.ndarray:
    """Returns a random one of `textures` for each crop, rotated in time."""
    texture_count, frame_count, _ = textures.shape
    frames = (rng.integers(frame_count, size=(crop_count, 1)) + np.arange(frame_count)) % frame_count
    return np.asarray(textures[rng.integers(texture_count, size=(crop_count, 1)), frames])
