"""Empty bands are filled at the level of the profile, and all other audio is unchanged."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.signal
import soxr
from hypothesis import given
from hypothesis import strategies as st

from sedlm_keras.audio.mel import compute_band_edges_hz, compute_mel_filterbank
from sedlm_keras.features.band_filling import BandFiller
from sedlm_keras.features.empty_bands import create_flat_profile, measure_band_profile
from tests.support import generate_tone

SAMPLE_RATE = 32_000
WINDOW_SAMPLES = 512
MAX_LEVEL_ERROR_DB = 4  # a transition band that is attenuated by less does not count as empty
EDGES_HZ = compute_band_edges_hz(60, 14_400, 48)
CENTRES_HZ = EDGES_HZ[1:-1]


def compute_band_power(samples):
    frames = np.lib.stride_tricks.sliding_window_view(samples, WINDOW_SAMPLES)[:: WINDOW_SAMPLES // 2]
    spectra = np.fft.rfft(frames * scipy.signal.get_window("hann", WINDOW_SAMPLES))
    filters = compute_mel_filterbank(np.fft.rfftfreq(WINDOW_SAMPLES, 1 / SAMPLE_RATE), EDGES_HZ)
    return (np.abs(spectra) ** 2 @ filters).astype("float32")


def generate_noise(seed, exponent=0.0, passband_hz=(0, np.inf), seconds=10):
    """Noise whose power density is proportional to frequency ** `exponent`."""
    spectrum = np.fft.rfft(np.random.default_rng(seed).standard_normal(seconds * SAMPLE_RATE))
    hz = np.fft.rfftfreq(seconds * SAMPLE_RATE, 1 / SAMPLE_RATE)
    gains = (np.maximum(hz, 60) / 1000) ** (exponent / 2) * (hz >= passband_hz[0]) * (hz <= passband_hz[1])
    return 0.01 * np.fft.irfft(spectrum * gains)


def create_profile(samples):
    return measure_band_profile(compute_band_power(samples), CENTRES_HZ, WINDOW_SAMPLES / SAMPLE_RATE)


PROFILE = create_profile(generate_noise(0))
FULL_POWER = compute_band_power(generate_noise(1))
LOW_PASSED_POWER = compute_band_power(generate_noise(1, passband_hz=(0, 8000)))


def fill_power(power, profile=PROFILE, nyquist_hz=np.inf, causal=False, boundaries=()):
    blocks = np.split(power, sorted(boundaries))
    return np.concatenate(list(BandFiller(profile, nyquist_hz, causal=causal).fill_blocks(blocks)))


def compute_level_error_db(power, expected_power):
    return np.abs(10 * np.log10(np.median(power, 0) / np.median(expected_power, 0))).max()


@pytest.mark.parametrize("passband_hz", [(0, 13_400), (0, 8000), (0, 3000), (1000, np.inf), (800, 7000)])
@pytest.mark.parametrize("exponent", [0, -1])
def test_filtered_noise_regains_its_levels(passband_hz, exponent):
    filled = fill_power(
        compute_band_power(generate_noise(1, exponent, passband_hz)), create_profile(generate_noise(0, exponent))
    )
    assert compute_level_error_db(filled, compute_band_power(generate_noise(1, exponent))) < MAX_LEVEL_ERROR_DB


def test_filled_bands_fluctuate_like_real_noise():
    deviations = np.log(fill_power(LOW_PASSED_POWER)[:, -6:]).std(0)
    np.testing.assert_allclose(deviations, np.log(FULL_POWER[:, -6:]).std(0), rtol=0.25)


@pytest.mark.parametrize("floor", [None, 1e-7])
@pytest.mark.parametrize("sample_rate", [1000, 8000, 22_050])
def test_causal_filling_of_a_known_sample_rate_starts_at_the_first_frame(sample_rate, floor):
    samples = soxr.resample(soxr.resample(generate_noise(1), SAMPLE_RATE, sample_rate), sample_rate, SAMPLE_RATE)
    filled = fill_power(compute_band_power(samples), replace(PROFILE, floor=floor), sample_rate / 2, causal=True)
    assert compute_level_error_db(filled[:32, -4:], FULL_POWER[:, -4:]) < 3
    assert compute_level_error_db(filled[32:], FULL_POWER) < MAX_LEVEL_ERROR_DB


def test_causal_filling_delays_no_frame():
    frames = iter(LOW_PASSED_POWER[:100, None])
    filled = BandFiller(PROFILE, causal=True).fill_blocks(frames)
    for _ in range(70):
        next(filled)
    assert len(list(frames)) == 30


def test_spectral_holes_are_filled():
    power = LOW_PASSED_POWER.copy()
    power[::5, 33] = 0
    assert compute_level_error_db(fill_power(power)[::5, 33], FULL_POWER[:, 33]) < 1.5


@given(st.lists(st.integers(0, len(FULL_POWER)), max_size=8), st.booleans())
def test_block_boundaries_change_nothing(boundaries, causal):
    power = np.concatenate([LOW_PASSED_POWER[:700], FULL_POWER[700:]])
    expected = fill_power(power, causal=causal)
    np.testing.assert_array_equal(fill_power(power, causal=causal, boundaries=boundaries), expected)


@given(st.integers(-40, 20))
def test_filling_commutes_with_gain(exponent):
    gain = 2.0**exponent
    np.testing.assert_allclose(fill_power(LOW_PASSED_POWER * gain), fill_power(LOW_PASSED_POWER) * gain, rtol=1e-4)


def test_silent_frames_stay_silent():
    filled = fill_power(np.pad(LOW_PASSED_POWER, ((700, 100), (0, 0))), nyquist_hz=8000)
    assert not filled[:700].any()
    assert not filled[-100:].any()


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("exponent", [-2, -1, 0, 1])
def test_coloured_noise_is_unchanged(exponent, causal):
    power = compute_band_power(generate_noise(2, exponent))
    np.testing.assert_array_equal(fill_power(power, causal=causal), power)


@pytest.mark.parametrize("exponent", [-4, -2, 2])
def test_white_noise_is_unchanged_under_a_coloured_profile(exponent):
    np.testing.assert_array_equal(fill_power(FULL_POWER, create_profile(generate_noise(0, exponent))), FULL_POWER)


@pytest.mark.parametrize("noise_gain", [0, 1e-3, 1])
@pytest.mark.parametrize("hz", [200, 1010, 5020, 12_020])
def test_a_steady_tone_is_unchanged(hz, noise_gain):
    power = compute_band_power(generate_tone(hz, 10, SAMPLE_RATE) + noise_gain * generate_noise(2))
    np.testing.assert_array_equal(fill_power(power), power)


def test_bands_that_were_empty_in_training_are_unchanged():
    profile = create_profile(generate_noise(0, passband_hz=(0, 8000)))
    np.testing.assert_array_equal(fill_power(LOW_PASSED_POWER, profile, nyquist_hz=8000), LOW_PASSED_POWER)


def test_bandwidth_is_the_cutoff_frequency():
    filler = BandFiller(PROFILE, SAMPLE_RATE / 2)
    list(filler.fill_blocks([LOW_PASSED_POWER]))
    assert filler.bandwidth_hz == (0, pytest.approx(8000, rel=0.07))


def test_magnitudes_above_the_nyquist_frequency_are_filled():
    bins_hz = np.linspace(100, 8000, 80)
    magnitudes = np.random.default_rng(0).rayleigh(size=(600, 80)).astype("float32")
    filler = BandFiller(create_flat_profile(bins_hz), 4000)
    filled = np.concatenate(list(filler.fill_magnitude_blocks([magnitudes * (bins_hz < 3900)])))
    assert np.median(filled[:, 40:]) == pytest.approx(np.median(magnitudes), rel=0.15)
