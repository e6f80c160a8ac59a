import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from sedlm_keras import SedlmError
from sedlm_keras.audio.reading import array_to_blocks, arrays_to_blocks, read_audio, read_audio_info

SAMPLE_RATE = 8000
NOISE = np.random.default_rng(0).normal(0, 0.1, (120_000, 4)).astype("float32")
# The polarity of the second channel is inverted in the middle third.
PARTLY_INVERTED = NOISE[:, :1] * np.c_[np.ones(120_000), np.repeat([1, -1, 1], 40_000)].astype("float32")


def mix_arrays(*arrays):
    return np.concatenate(list(arrays_to_blocks(arrays)))


@pytest.mark.parametrize(
    "samples",
    [NOISE[:, :2], NOISE, NOISE[:, [0, 0]], NOISE[:, :2] * [1, 0], NOISE[:, :2] / 100 + [0.2, -0.2]],
    ids=["independent", "four_channels", "identical", "silent_channel", "opposite_dc_offsets"],
)
def test_channels_that_do_not_cancel_are_averaged_exactly(samples):
    np.testing.assert_array_equal(mix_arrays(samples), samples.astype("float32").mean(1))


@pytest.mark.parametrize("gains", [[1, -1], [1, -0.7], [1, 1, -1, -1]])
def test_cancelling_channels_give_the_first_channel(gains):
    np.testing.assert_array_equal(mix_arrays(NOISE[:, :1] * gains)[8000:], NOISE[8000:, 0])


def test_inverted_event_in_independent_noise_is_preserved():
    samples = NOISE[:, :2] / 100
    samples[60_000:62_000] += NOISE[:2000, 2:3] * [1, -1]
    np.testing.assert_array_equal(mix_arrays(samples)[60_000:62_000], samples[60_000:62_000, 0])


@given(st.lists(st.integers(0, len(PARTLY_INVERTED)), max_size=12))
def test_mix_does_not_depend_on_block_boundaries(boundaries):
    blocks = np.split(PARTLY_INVERTED, sorted(boundaries))
    np.testing.assert_array_equal(mix_arrays(*blocks), mix_arrays(PARTLY_INVERTED))


@pytest.mark.parametrize("start", [0, 40_001, 69_000, 83_333])
def test_excerpt_is_mixed_as_the_whole_file(tmp_path, start):
    soundfile.write(tmp_path / "a.wav", PARTLY_INVERTED, SAMPLE_RATE, "FLOAT")
    excerpt = read_audio(tmp_path / "a.wav", SAMPLE_RATE, start=start / SAMPLE_RATE, seconds=1)
    np.testing.assert_array_equal(excerpt, mix_arrays(PARTLY_INVERTED)[start : start + SAMPLE_RATE])


def test_channel_selects_one_channel_of_a_file(tmp_path):
    soundfile.write(tmp_path / "a.wav", NOISE, SAMPLE_RATE, "FLOAT")
    assert read_audio_info(tmp_path / "a.wav").channel_count == 4
    np.testing.assert_array_equal(read_audio(tmp_path / "a.wav", SAMPLE_RATE, channel=3), NOISE[:, 2])


def test_channel_selects_one_channel_of_an_array():
    np.testing.assert_array_equal(np.concatenate(list(array_to_blocks(NOISE, channel=4))), NOISE[:, 3])


@pytest.mark.parametrize("channel", [0, 2, "left"])
def test_channel_out_of_range_is_rejected(tmp_path, channel):
    soundfile.write(tmp_path / "a.wav", NOISE[:, 0], SAMPLE_RATE)
    with pytest.raises(SedlmError, match=rf"a\.wav: `channel` must be from 1 .* is 1; received {channel!r}"):
        read_audio(tmp_path / "a.wav", SAMPLE_RATE, channel=channel)
