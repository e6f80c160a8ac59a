import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedlm_keras.features.extractors import create_extractor
from sedlm_keras.synthesis.negatives import NegativeSynthesizer
from tests.fakes import create_settings


def create_synthesizer(overrides, level=1):
    extractor = create_extractor(create_settings(overrides))
    return NegativeSynthesizer(
        lambda samples: np.concatenate(list(extractor.extract([samples]))),
        extractor.band_centres_hz,
        extractor.spec,
        np.full(extractor.spec.bands, level, "float32"),
    )


@given(
    crop_count=st.integers(1, 4),
    frame_count=st.integers(8, 100),
    band_count=st.integers(1, 80),
    window_seconds=st.sampled_from([0.016, 0.032, 0.1]),
    level=st.sampled_from([0, 1e-12, 1, 1e8]),
)
def test_negatives_are_finite_powers_for_any_shape_and_level(
    crop_count, frame_count, band_count, window_seconds, level
):
    overrides = {"features.bands": band_count, "features.window_seconds": window_seconds, "network.pools": [1, 1, 1]}
    backgrounds = np.full((crop_count, frame_count, band_count), level, "float32")
    negatives = create_synthesizer(overrides, level or 1).synthesize_crops(np.random.default_rng(0), backgrounds)
    assert negatives.shape == backgrounds.shape
    assert negatives.dtype == "float32"
    assert np.isfinite(negatives).all()
    assert negatives.min() > 0


def test_short_window_leaks_into_more_bands():
    def get_retained_power(window_seconds):
        overrides = {"features.hop_seconds": 0.002, "features.window_seconds": window_seconds}
        return np.diag(create_synthesizer(overrides).leakage).mean()

    assert get_retained_power(0.004) < 0.3 < 0.6 < get_retained_power(0.128)


def test_half_of_the_crops_keep_the_real_background():
    backgrounds = np.full((200, 32, 64), 1e6, "float32")
    negatives = create_synthesizer({}, level=1e-6).synthesize_crops(np.random.default_rng(0), backgrounds)
    assert np.mean((negatives >= backgrounds).all((1, 2))) == pytest.approx(0.5, abs=0.1)
