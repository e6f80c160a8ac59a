"""Adapting a recording's features to the bandwidth that a model was trained on."""

from collections.abc import Iterator, Mapping

import numpy as np

from sedlm_keras.audio.stft import Blocks
from sedlm_keras.features.band_filling import BandFiller
from sedlm_keras.features.class_ranges import BandwidthChecker, ClassRanges
from sedlm_keras.features.empty_bands import create_flat_profile, read_band_profile
from sedlm_keras.features.extractors import FeatureExtractor


class BandwidthAdapter:
    """Fills empty bands, and reports the classes that lie outside a recording's bandwidth."""

    def __init__(
        self, extractor: FeatureExtractor, weights: Mapping[str, np.ndarray], class_ranges: ClassRanges, *, causal: bool
    ) -> None:
        centres_hz = extractor.band_centres_hz
        self.profile = create_flat_profile(centres_hz)
        if "scale/mean" in weights:
            is_relative = extractor.spec.level != "absolute"
            self.profile = read_band_profile(weights, centres_hz, extractor.spec.window_seconds, relative=is_relative)
        self.checker = BandwidthChecker(centres_hz, class_ranges)
        self.causal = causal

    def adapt(self, features: Blocks, name: str, nyquist_hz: float, *, requires_class: bool) -> Iterator[np.ndarray]:
        """With `requires_class`, raises a `SedlmError` if no class can lie in the bandwidth of the recording `name`."""
        filler = BandFiller(self.profile, nyquist_hz, causal=self.causal)
        yield from (filler.fill_blocks if self.profile.is_measured else filler.fill_magnitude_blocks)(features)
        if requires_class:
            self.checker.require_any_class(name, *filler.bandwidth_hz)
        self.checker.warn_of_missing_bands(name, *filler.bandwidth_hz)
