import keras
import numpy as np
import pytest
from keras import ops

from sedlm_keras.layers import FrameDropout

pytestmark = pytest.mark.every_backend


def test_mask_is_unbiased_and_uncorrelated_along_every_axis():
    keras.utils.set_random_seed(0)
    mask = ops.convert_to_numpy(FrameDropout(0.25)(np.ones((8, 500, 64), "float32"), training=True))
    assert np.unique(mask) == pytest.approx([0, 4 / 3])
    assert mask.mean() == pytest.approx(1, abs=0.01)
    for axis in range(mask.ndim):
        slices = np.moveaxis(mask, axis, 0)
        assert abs(np.corrcoef(slices[1:].ravel(), slices[:-1].ravel())[0, 1]) < 0.02
