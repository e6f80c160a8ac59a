"""Dither and one-bit ticks become digital silence, and all other samples are unchanged."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedlm_keras.features.silence import mute_quantization_noise
from tests.support import generate_tone

SAMPLE_RATE = 8000
LSB = 2.0**-15
SOUND = generate_tone(440, 0.5) + 0.4


def generate_dither(sample_count, seed=0):
    """Triangular dither, in LSB."""
    return np.round(np.random.default_rng(seed).triangular(-1, 0, 1, sample_count))


def mute_samples(samples, boundaries=()):
    blocks = np.split(samples.astype("float32"), sorted(boundaries))
    return np.concatenate(list(mute_quantization_noise(blocks, SAMPLE_RATE)))


@pytest.mark.parametrize("step", [2.0**-7, LSB, 1 / 32767, 2.0**-23])
def test_dither_is_muted_up_to_the_exact_edges_of_a_sound(step):
    samples = np.concatenate([step * generate_dither(5003), SOUND, step * generate_dither(2777)])
    np.testing.assert_array_equal(mute_samples(samples), np.pad(SOUND, (5003, 2777)).astype("float32"))


def test_downmixed_stereo_dither_is_muted():
    assert not mute_samples(LSB * (generate_dither(9000) + generate_dither(9000, seed=1)) / 2).any()


def test_sparse_ticks_are_muted():
    samples = np.zeros(20_000)
    samples[[0, 3000, 3001, 11_111, 19_999]] = LSB
    assert not mute_samples(samples).any()


@given(st.floats(-12, 0))
def test_float_noise_is_unchanged_at_any_gain(exponent):
    samples = (10**exponent * np.random.default_rng(0).standard_normal(9000)).astype("float32")
    np.testing.assert_array_equal(mute_samples(samples), samples)


@pytest.mark.parametrize(
    "samples",
    [
        LSB * np.round(0.6 * np.random.default_rng(0).standard_normal(20_000)),
        LSB * np.round(generate_tone(2000, 2, amplitude=1)),
        LSB * np.round(generate_tone(313, 2, amplitude=0.8)),
        np.concatenate([SOUND, LSB * generate_dither(1999), SOUND]),
        0.5 * generate_dither(9000),
    ],
    ids=["quiet noise", "tone at a quarter of the sample rate", "low tone", "short pause", "loud ternary signal"],
)
def test_signals_are_unchanged(samples):
    np.testing.assert_array_equal(mute_samples(samples), samples.astype("float32"))


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(1, 4500)), min_size=1, max_size=6),
    st.lists(st.integers(0, 15_000), max_size=12),
)
def test_block_boundaries_change_nothing(parts, boundaries):
    signals = [np.zeros(4500), LSB * generate_dither(4500), SOUND, LSB * np.round(generate_tone(313, 1, amplitude=1))]
    samples = np.concatenate([signals[index][:length] for index, length in parts])
    muted = mute_samples(samples, boundaries)
    assert len(muted) == len(samples)
    np.testing.assert_array_equal(muted, mute_samples(samples))


def test_sound_and_digital_silence_are_not_delayed():
    blocks = [SOUND[:100].astype("float32"), np.zeros(50, "float32"), np.zeros(70, "float32")]
    assert [len(block) for block in mute_quantization_noise(blocks, SAMPLE_RATE)] == [100, 50, 70]
