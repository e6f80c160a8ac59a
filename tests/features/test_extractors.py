import numpy as np
import pytest

from sedlm_keras.audio.stft import get_window_margins
from sedlm_keras.features.extractors import create_extractor
from tests.fakes import create_settings


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize(("window_seconds", "band_count"), [(0.032, 64), (0.025, 48), (0.016, 128)])
def test_mel_power_equals_a_dense_float64_computation(window_seconds, band_count, live):
    settings = create_settings({"features.window_seconds": window_seconds, "features.bands": band_count})
    extractor = create_extractor(settings)
    window_samples = settings.features.window_samples
    samples = np.random.default_rng(0).standard_normal(128 * 1100, "float32")
    padded = np.pad(samples.astype(float), get_window_margins(window_samples, 128))
    frames = np.lib.stride_tricks.sliding_window_view(padded, window_samples)[::128]
    spectra = np.fft.rfft(frames * np.hanning(window_samples + 1)[:-1], extractor.fft_length)
    features = np.concatenate(list(extractor.extract(np.split(samples, [1, 70_000]), live=live)))
    np.testing.assert_allclose(features, abs(spectra) ** 2 @ extractor.filters, rtol=1e-4, atol=1e-4)
