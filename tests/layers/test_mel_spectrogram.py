import numpy as np
import pytest

from sedlm_keras.backend import compile_function
from sedlm_keras.layers import MelSpectrogram
from tests.layers.support import assert_close, generate_normal

pytestmark = pytest.mark.every_backend


@pytest.mark.parametrize(("window", "hop", "by_product"), [(512, 256, False), (400, 160, False), (128, 64, True)])
def test_power_matches_librosa(window, hop, by_product):
    import librosa

    layer = MelSpectrogram(
        sample_rate=16000, window=window, hop=hop, bands=40, min_hz=50, max_hz=7000, by_product=by_product
    )
    waveform = generate_normal(1, 4001)
    fft_length = layer.fft_length
    padded = np.pad(waveform[0], (fft_length - window) // 2)  # librosa centers a short window within the FFT frame
    stft = librosa.stft(padded, n_fft=fft_length, hop_length=hop, win_length=window, center=False)
    filterbank = librosa.filters.mel(sr=16000, n_fft=fft_length, n_mels=40, fmin=50, fmax=7000, htk=True, norm=None)
    assert filterbank.any(1).all()
    assert_close(compile_function(layer.call, layer)(waveform)[0], (filterbank @ np.abs(stft) ** 2).T, 1e-5)
