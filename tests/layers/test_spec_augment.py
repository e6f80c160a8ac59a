import keras
import numpy as np
import pytest
from keras import ops

from sedlm_keras.layers import SpecAugment
from tests.layers.support import assert_close, generate_normal

pytestmark = pytest.mark.every_backend


def test_inference_returns_the_input():
    levels = generate_normal(2, 100, 60)
    assert_close(SpecAugment(bands=6, frames=10, contrast=0.3)(levels), levels, 0)


def test_training_masks_whole_frames_and_bands_and_scales_the_rest():
    keras.utils.set_random_seed(0)
    layer = SpecAugment(bands=6, frames=10, contrast=0.3)
    output = ops.convert_to_numpy(layer(np.ones((400, 100, 60), "float32"), training=True))
    gains = output.max((1, 2))
    frame_mask = output.any(2)
    band_mask = output.any(1)
    assert_close(output, gains[:, None, None] * frame_mask[:, :, None] * band_mask[:, None], 0)
    assert (np.log(gains).min(), np.log(gains).max()) == pytest.approx((-0.3, 0.3), abs=0.02)
    for mask, max_width in ((frame_mask, 10), (band_mask, 6)):
        masked_counts = (~mask).sum(1)  # of two masks, whose mean width is half of `max_width`
        assert masked_counts.max() <= 2 * max_width
        assert masked_counts.mean() == pytest.approx(max_width, rel=0.15)
