"""NMF (Schuman and He): a fixed dictionary of each class's spectra, whose activations indicate the active classes."""

import warnings
from collections.abc import Iterator, Mapping

import numpy as np
from scipy.ndimage import binary_erosion
from sklearn.decomposition import non_negative_factorization
from sklearn.exceptions import ConvergenceWarning

from sedlm_keras.audio.chunks import iterate_chunks
from sedlm_keras.audio.mel import compute_band_edges_hz, compute_mel_filterbank
from sedlm_keras.audio.stft import Blocks
from sedlm_keras.features.extractors import StftExtractor
from sedlm_keras.settings.resolved import FeatureSpec
from sedlm_keras.settings.schema import NmfSettings

WINDOW_FRAMES = 1024
BACKGROUND_PERCENTILE = 20
BACKGROUND_CLASS = -1


class NMFModel:
    """`dictionary` has one component per row, and `component_classes` each row's class index or `BACKGROUND_CLASS`."""

    def __init__(self, features: FeatureSpec, spec: NmfSettings, class_count: int, seed: int) -> None:
        self.features = features
        self.spec = spec
        self.class_count = class_count
        self.seed = seed
        bins_hz = StftExtractor(features).band_centres_hz
        filters = compute_mel_filterbank(
            bins_hz, compute_band_edges_hz(features.min_hz, features.max_hz, features.bands)
        )
        self.mel_filters = filters[:, filters.any(0)]
        self.band_count = self.mel_filters.shape[1] if spec.mel else len(bins_hz)
        self.dictionary = np.zeros((0, 0), "float32")
        self.component_classes = np.zeros(0, int)

    def stack_context(self, magnitudes: Blocks) -> Iterator[np.ndarray]:
        """Yields the rows that are factorized: each frame concatenated with `spec.context_frames` on each side."""
        margin = WINDOW_FRAMES // 4
        shifts = range(-self.spec.context_frames, self.spec.context_frames + 1)
        bands = (block @ self.mel_filters for block in magnitudes) if self.spec.mel else magnitudes
        for window, frame_count in iterate_chunks(bands, (2 * margin,), (margin, margin)):
            if self.features.level != "absolute" and window.any():
                window = self._divide_by_background(window)
            yield np.hstack([window[margin + shift : margin + shift + frame_count] for shift in shifts])

    def _divide_by_background(self, window: np.ndarray) -> np.ndarray:
        """Makes every stationary background flat."""
        is_valid = window.any(1)
        background = np.percentile(window[is_valid], BACKGROUND_PERCENTILE, 0).astype("float32")
        # Padding counts as background, and so do the adjacent frames, in which its edge is a click.
        is_valid = binary_erosion(is_valid, iterations=self.features.window_samples // self.features.hop_samples)
        return np.where(is_valid[:, None], window / (background + 1e-3 * background.mean() + 1e-30), 1)

    def factorize(self, spectra: np.ndarray, iteration_count: int, **options: object) -> tuple[np.ndarray, np.ndarray]:
        """Returns activations and components. A fixed `iteration_count` keeps the frames' results independent."""
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            activations, components, _ = non_negative_factorization(
                spectra + np.float32(1e-6),
                solver="mu",
                beta_loss=self.spec.divergence,
                max_iter=iteration_count,
                tol=0,
                random_state=self.seed,
                **options,
            )
        return activations, components

    def compute_activations(self, magnitudes: Blocks) -> Iterator[np.ndarray]:
        """Yields (frame_count, component_count) blocks."""
        fixed_dictionary = {"H": self.dictionary, "n_components": len(self.dictionary), "update_H": False}
        for spectra in self.stack_context(magnitudes):
            activations, _ = self.factorize(spectra, self.spec.iterations, **fixed_dictionary)
            yield activations * spectra.any(1, keepdims=True)

    def get_arrays(self) -> dict[str, np.ndarray]:
        return {"dictionary": self.dictionary, "owners": self.component_classes}

    def set_arrays(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Raises KeyError or ValueError if `arrays` do not match the settings."""
        self.dictionary = arrays["dictionary"].astype("float32")
        self.component_classes = arrays["owners"]
        expected_shape = (len(self.component_classes), self.band_count * (2 * self.spec.context_frames + 1))
        if self.dictionary.shape != expected_shape:
            raise ValueError(f"the dictionary's shape must be {expected_shape}; received {self.dictionary.shape}")
