import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from sedlm_keras.augmentation import transforms


@given(st.integers(0, 999), st.floats(0.01, 1))
def test_time_warp_is_increasing_with_the_given_speed_deviation(seed, warp):
    positions = transforms.sample_time_warp(np.random.default_rng(seed), 200, 64, stretch=0, warp=warp)
    assert (positions[:, 0] == 0).all()
    assert np.log(np.diff(positions)).std() == pytest.approx(warp, rel=0.1)


def test_frequency_warp_moves_bands_relative_to_each_other():
    ramp = np.broadcast_to(np.arange(64, dtype="float32"), (500, 1, 64))
    rng = np.random.default_rng(0)
    warped = transforms.apply_frequency_augmentation(rng, ramp, shift_bands=0, warp_bands=1, equalizer_db=0)
    assert (warped - ramp)[:, 0, 5:-5].std(1).mean() == pytest.approx(0.9, abs=0.1)


def test_zero_strength_is_the_identity():
    rng = np.random.default_rng(0)
    power = rng.random((3, 8, 16), "float32")
    augmented = transforms.apply_frequency_augmentation(rng, power, shift_bands=0, warp_bands=0, equalizer_db=0)
    np.testing.assert_array_equal(transforms.apply_gain_modulation(rng, augmented, 0), power)
    np.testing.assert_array_equal(transforms.sample_time_warp(rng, 3, 8, stretch=0, warp=0), [range(8)] * 3)


@given(st.integers(0, 999), st.sampled_from([0.001, 0.002, 0.01]))
def test_reverb_tail_is_a_delayed_first_order_filter(seed, hop_seconds):
    power = np.random.default_rng(seed).random((1, 200, 2), "float32")
    power[..., 0] = np.arange(200) == 3
    impulse_response, noise_response = transforms.compute_reverb_tail(np.random.default_rng(seed), power, hop_seconds)[
        0
    ].T
    decay = impulse_response[5] / impulse_response[4]
    gain = impulse_response.sum()
    assert not impulse_response[:4].any()
    assert -25.01 < 10 * np.log10(gain) < -4.99
    assert 0.00099 < -hop_seconds / np.log(decay) < 0.0121
    np.testing.assert_allclose(noise_response, gain * lfilter([0, 1 - decay], [1, -decay], power[0, :, 1]), rtol=1e-3)
