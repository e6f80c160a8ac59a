"""Probabilities are zero in long digital silence, and unchanged elsewhere."""

from itertools import groupby

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sedlm_keras.features.silent_frames import MIN_SILENCE_SECONDS, predict_outside_silence

MIN_FRAME_COUNT = 3


def predict_ones(features):
    return (np.ones((len(block), 2), "float32") for block in features)


def compute_expected(is_sounding, causal):
    expected = []
    for sounding, run in groupby(is_sounding):
        length = len(list(run))
        if sounding or (expected and length < MIN_FRAME_COUNT):
            expected += [1] * length
        else:
            kept_count = MIN_FRAME_COUNT - 1 if causal and expected else 0
            expected += [1] * kept_count + [0] * (length - kept_count)
    return expected


@given(st.lists(st.booleans(), min_size=12, max_size=40), st.lists(st.integers(0, 40), max_size=20), st.booleans())
def test_long_silences_are_suppressed_wherever_blocks_end(is_sounding, boundaries, causal):
    blocks = np.split(np.outer(is_sounding, np.ones(4)), sorted(boundaries))
    outputs = predict_outside_silence(predict_ones, blocks, MIN_SILENCE_SECONDS / MIN_FRAME_COUNT, causal=causal)
    assert np.concatenate(list(outputs))[:, 0].tolist() == compute_expected(is_sounding, causal)


def test_causal_suppression_delays_no_frame():
    frames = iter(np.array([1.0, 0, 0, 1]).reshape(4, 1, 1))
    outputs = predict_outside_silence(predict_ones, frames, 0.1, causal=True)
    next(outputs)
    next(outputs)
    assert len(list(frames)) == 2
