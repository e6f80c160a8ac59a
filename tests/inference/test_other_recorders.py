"""A detector finds the same events in audio from a recorder with another bandwidth or with dither."""

import numpy as np
import pytest
import soundfile
import soxr

from sedlm_keras.errors import SedlmError
from tests.fakes import create_fake_detector
from tests.support import generate_tone

SAMPLE_RATE = 16_000
LOW_SAMPLE_RATE = 11_025


@pytest.fixture
def samples(scenes):
    return soundfile.read(min((scenes / "test").iterdir()), dtype="float32")[0]


def compute_mean_error(probabilities, expected):
    frame_count = min(len(probabilities), len(expected))
    return np.abs(probabilities[:frame_count] - expected[:frame_count]).mean()


@pytest.mark.parametrize("is_upsampled", [False, True])
def test_lower_bandwidth_keeps_the_probabilities(detector, is_upsampled):
    time = np.arange(4 * SAMPLE_RATE) / SAMPLE_RATE
    bell = generate_tone(1200, 4, SAMPLE_RATE, 0.05) + generate_tone(2900, 4, SAMPLE_RATE, 0.03)
    original = 0.01 * np.random.default_rng(0).standard_normal(len(time)) + bell * (time % 2 > 1.4)
    resampled = soxr.resample(original, SAMPLE_RATE, LOW_SAMPLE_RATE)
    if is_upsampled:
        probabilities = detector.probabilities(soxr.resample(resampled, LOW_SAMPLE_RATE, SAMPLE_RATE), SAMPLE_RATE)
    else:
        probabilities = detector.probabilities(resampled, LOW_SAMPLE_RATE)
    expected = detector.probabilities(original, SAMPLE_RATE)
    assert expected.max() > 0.5
    assert compute_mean_error(probabilities, expected) < 0.015


def test_dither_counts_as_digital_silence(detector, samples, tmp_path):
    dither = np.random.default_rng(0).integers(-1, 2, 3 * SAMPLE_RATE) / 32768
    soundfile.write(tmp_path / "dither.wav", np.concatenate([dither, samples]), SAMPLE_RATE)
    soundfile.write(tmp_path / "zeros.wav", np.concatenate([0 * dither, samples]), SAMPLE_RATE)
    expected = detector.probabilities(tmp_path / "zeros.wav")
    np.testing.assert_array_equal(detector.probabilities(tmp_path / "dither.wav"), expected)
    assert not expected[: int(2.9 / detector.hop_seconds)].any()


def test_file_without_the_bands_of_the_run_is_an_error(tmp_path):
    soundfile.write(tmp_path / "slow.wav", generate_tone(50, 10, 200), 200)
    with pytest.raises(SedlmError, match=r"slow\.wav: its bandwidth is 0 to 100 Hz"):
        create_fake_detector(tmp_path).detect(tmp_path / "slow.wav")
