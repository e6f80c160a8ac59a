import numpy as np

from sedlm_keras.features.frame_history import NEIGHBOR_FRAMES, FrameHistory


def test_active_frames_outlast_a_pause_longer_than_the_capacity():
    history = FrameHistory(band_count=1, class_count=1)
    frame_indices = np.arange(4 * history.capacity)[:, None]
    for block in np.split(frame_indices, 64):
        history.append_block(block, (block >= 1000) & (block < 1010))
    start, stop = history.find_rows(0, 2000)
    np.testing.assert_array_equal(history.power[start:stop, 0], range(1000 - NEIGHBOR_FRAMES, 1010 + NEIGHBOR_FRAMES))
    recent_rows = slice(history.row_count - history.capacity // 2, history.row_count)
    np.testing.assert_array_equal(history.power[recent_rows], frame_indices[-history.capacity // 2 :])
