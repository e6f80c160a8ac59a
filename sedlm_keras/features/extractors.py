"""Feature extractors: streams of mono samples to streams of (frame_count, band_count) blocks."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from sedlm_keras.audio.mel import compute_band_edges_hz, compute_mel_filterbank
from sedlm_keras.audio.stft import Blocks, compute_fft_length, compute_stft
from sedlm_keras.settings import ResolvedSettings
from sedlm_keras.settings.resolved import FeatureSpec

BANDS_PER_GROUP = 16  # of one matrix product


class FeatureExtractor(ABC):
    """Frame t is centred on the samples from t to t + 1 hops. Block boundaries never change a result."""

    band_centres_hz: np.ndarray

    def __init__(self, spec: FeatureSpec) -> None:
        self.spec = spec

    @abstractmethod
    def extract(self, samples: Blocks, *, live: bool = False) -> Iterator[np.ndarray]:
        """`samples` are at `spec.sample_rate`. With `live`, each frame is yielded as early as possible."""

    def features_to_power(self, features: np.ndarray) -> np.ndarray:
        return features


class MelExtractor(FeatureExtractor):
    """Linear power in mel bands."""

    def __init__(self, spec: FeatureSpec) -> None:
        super().__init__(spec)
        edges_hz = compute_band_edges_hz(spec.min_hz, spec.max_hz, spec.bands)
        self.band_centres_hz = edges_hz[1:-1]
        self.fft_length = compute_fft_length(spec.window_samples, spec.sample_rate, edges_hz)
        self.filters = compute_mel_filterbank(np.fft.rfftfreq(self.fft_length, 1 / spec.sample_rate), edges_hz)
        self._filter_groups = [self._crop_filters(start) for start in range(0, spec.bands, BANDS_PER_GROUP)]
        self._bin_count = self._filter_groups[-1][1].stop

    def extract(self, samples: Blocks, *, live: bool = False) -> Iterator[np.ndarray]:
        spectra = compute_stft(samples, self.spec.window_samples, self.spec.hop_samples, self.fft_length, live=live)
        return map(self._spectrum_to_bands, spectra)

    def _crop_filters(self, first_band: int) -> tuple[slice, slice, np.ndarray]:
        """Returns a group's bands, the bins that they cover, and those weights. All its other weights are zero."""
        bands = slice(first_band, first_band + BANDS_PER_GROUP)
        bin_indices = np.flatnonzero(self.filters[:, bands].any(1))
        bins = slice(bin_indices[0], bin_indices[-1] + 1) if len(bin_indices) else slice(0, len(self.filters))
        return bands, bins, np.ascontiguousarray(self.filters[bins, bands])

    def _spectrum_to_bands(self, spectrum: np.ndarray) -> np.ndarray:
        squares = np.square(spectrum.view("float32"), out=spectrum.view("float32"))
        power = squares[:, : 2 * self._bin_count : 2] + squares[:, 1 : 2 * self._bin_count : 2]
        band_power = np.empty((len(power), self.spec.bands), "float32")
        for bands, bins, weights in self._filter_groups:
            np.matmul(power[:, bins], weights, out=band_power[:, bands])
        return band_power


class StftExtractor(FeatureExtractor):
    """Magnitudes of the FFT bins from `spec.min_hz` to `spec.max_hz`."""

    def __init__(self, spec: FeatureSpec) -> None:
        super().__init__(spec)
        bins_hz = np.fft.rfftfreq(spec.window_samples, 1 / spec.sample_rate)
        self.is_in_band = (bins_hz >= spec.min_hz) & (bins_hz <= spec.max_hz)
        self.band_centres_hz = bins_hz[self.is_in_band]

    def extract(self, samples: Blocks, *, live: bool = False) -> Iterator[np.ndarray]:
        window_samples = self.spec.window_samples
        spectra = compute_stft(samples, window_samples, self.spec.hop_samples, window_samples, live=live)
        return (np.abs(spectrum[:, self.is_in_band]) for spectrum in spectra)

    def features_to_power(self, features: np.ndarray) -> np.ndarray:
        return np.square(features)


EXTRACTORS = {"mel": MelExtractor, "stft": StftExtractor}


def create_extractor(settings: ResolvedSettings) -> FeatureExtractor:
    return EXTRACTORS[settings.method_spec.extractor](settings.features)
