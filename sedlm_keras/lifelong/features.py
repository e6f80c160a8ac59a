"""Converts a clip of any duration to a spectrogram of fixed size, (frames, bands)."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
import scipy.fft
from pydantic import Field

from sedlm_keras.audio.reading import find_common_sample_rate
from sedlm_keras.audio.stft import compute_stft
from sedlm_keras.datasets.clips import trim_silence
from sedlm_keras.errors import SedlmError
from sedlm_keras.features.extractors import MelExtractor
from sedlm_keras.features.sources import Audio, open_audio
from sedlm_keras.settings.resolved import FeatureSpec
from sedlm_keras.settings.schema import Section

FeatureName = Literal["logmel", "stft28"]
MEL_FRAME_COUNT = 16
MEL_BAND_COUNT = 32
MEL_DYNAMIC_RANGE_DB = 50
STFT_SIZE = 28
STFT_DYNAMIC_RANGE_DB = 80
DCT_TIME_COEFFICIENT_COUNT = 8
DCT_FREQUENCY_COEFFICIENT_COUNT = 12
HOPS_PER_CLIP = 40
MIN_HOP_SAMPLES = 48
MIN_FRAME_RATE_HZ = 40
MAX_INSPECTED_CLIP_COUNT = 100


def resize_rows(matrix: np.ndarray, row_count: int) -> np.ndarray:
    """Resamples to `row_count` rows with a triangular filter: linear interpolation with anti-aliasing."""
    scale = len(matrix) / row_count
    distances = (np.arange(row_count)[:, None] + 0.5) * scale - (np.arange(len(matrix)) + 0.5)
    weights = np.maximum(0, 1 - np.abs(distances) / max(scale, 1))
    return weights @ matrix / weights.sum(1, keepdims=True)


def compute_dct_features(spectrograms: np.ndarray) -> np.ndarray:
    """Returns the low-order 2D DCT coefficients, (clips, 96), which transfer across speakers better than raw bins."""
    coefficients = scipy.fft.dctn(spectrograms, axes=(1, 2), norm="ortho")
    low_order = coefficients[:, :DCT_TIME_COEFFICIENT_COUNT, :DCT_FREQUENCY_COEFFICIENT_COUNT]
    return low_order.reshape(len(spectrograms), -1)


def _power_to_levels(power: np.ndarray, dynamic_range_db: float) -> np.ndarray:
    """Returns gain-invariant log levels: 0 at the peak, and a floor of -1 at `dynamic_range_db` below it."""
    return 10 * np.log10(power / (power.max() + 1e-30) + 10 ** (-dynamic_range_db / 10)) / dynamic_range_db


def _read_samples(clip: Audio, array_sample_rate: int | None, target_sample_rate: int) -> np.ndarray:
    return np.concatenate(list(open_audio(clip, array_sample_rate, target_sample_rate).blocks))


class ClipFeatureExtractor(Section):
    """The feature settings of a learner, as stored in `learner.json`. `sample_rate` is in Hz, and `hop` in samples."""

    name: FeatureName
    sample_rate: Annotated[int, Field(ge=100, le=1_000_000)]
    hop: Annotated[int, Field(ge=2, le=100_000)]

    @classmethod
    def from_clips(cls, name: FeatureName, clips: Sequence[Audio], array_sample_rate: int | None = None) -> Self:
        """Selects the most common sample rate of `clips`, and a hop that is proportional to their median duration."""
        inspected_clips = list(clips[:: -(-len(clips) // MAX_INSPECTED_CLIP_COUNT)])
        paths = [Path(clip) for clip in inspected_clips if isinstance(clip, str | Path)]
        sample_rate = find_common_sample_rate(paths) if paths else array_sample_rate
        if not sample_rate:
            raise SedlmError("`sample_rate` is required for clips that are arrays")
        waveforms = (_read_samples(clip, array_sample_rate, sample_rate) for clip in inspected_clips)
        median_sample_count = np.median([len(trim_silence(waveform, sample_rate)) for waveform in waveforms])
        max_hop_samples = max(MIN_HOP_SAMPLES, sample_rate / MIN_FRAME_RATE_HZ)
        hop_samples = int(np.clip(median_sample_count / HOPS_PER_CLIP, MIN_HOP_SAMPLES, max_hop_samples))
        return cls(name=name, sample_rate=sample_rate, hop=hop_samples)

    @cached_property
    def _mel_extractor(self) -> MelExtractor:
        hop_seconds = self.hop / self.sample_rate
        spec = FeatureSpec(
            sample_rate=self.sample_rate,
            min_hz=0,
            max_hz=self.sample_rate / 2,
            bands=MEL_BAND_COUNT,
            hop_seconds=hop_seconds,
            window_seconds=3 * hop_seconds,
        )
        return MelExtractor(spec)

    def extract_spectrogram(self, clip: Audio, array_sample_rate: int | None = None) -> np.ndarray:
        """Returns float32 log levels: (16, 32) for "logmel", and (28, 28) for "stft28"."""
        samples = _read_samples(clip, array_sample_rate, self.sample_rate)
        if self.name == "stft28":
            power = np.abs(np.concatenate(list(compute_stft([samples], 128, 32, 128)))) ** 2
            levels = _power_to_levels(power, STFT_DYNAMIC_RANGE_DB)
            return resize_rows(resize_rows(levels, STFT_SIZE).T, STFT_SIZE).T.astype("float32")
        trimmed_samples = trim_silence(samples, self.sample_rate)
        power = np.concatenate(
            list(self._mel_extractor.extract([trimmed_samples if len(trimmed_samples) else samples]))
        )
        return resize_rows(_power_to_levels(power, MEL_DYNAMIC_RANGE_DB), MEL_FRAME_COUNT).astype("float32")
