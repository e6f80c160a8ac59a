from functools import partial

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sedlm_keras.inference.windowing import Stages, predict_in_segments, predict_segment
from sedlm_keras.models.window_layout import WindowLayout


def add_neighbors(x, distance):
    padded = np.pad(x, ((0, 0), (distance, distance), (0, 0)))
    return padded[:, : x.shape[1]] + 2 * x + 3 * padded[:, 2 * distance :]


@given(
    frame_count=st.integers(1, 900),
    step_frames=st.integers(1, 300),
    margin_frames=st.integers(0, 9),
    window_count=st.integers(4, 9),
    block_count=st.integers(1, 7),
    fixed_shapes=st.booleans(),
)
def test_sliding_segments_equal_the_stages_on_the_whole_recording(
    frame_count, step_frames, margin_frames, window_count, block_count, fixed_shapes
):
    layout = WindowLayout(step_frames, margin_frames, convolution_frames=2, level_frames=8)
    stages = Stages(*(partial(add_neighbors, distance=distance) for distance in (10, 2, margin_frames)))
    features = np.random.default_rng(0).normal(size=(frame_count, 2))
    blocks = predict_in_segments(
        partial(predict_segment, stages, layout),
        layout,
        np.array_split(features, block_count),
        window_count=window_count,
        thread_count=2,
        fixed_shapes=fixed_shapes,
    )
    expected = stages.recur(stages.convolve(stages.normalize(np.pad(features, ((30, 30), (0, 0)))[None])))
    np.testing.assert_allclose(np.concatenate(list(blocks)), expected[0, 30:-30], atol=1e-9)
