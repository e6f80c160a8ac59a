import numpy as np
import pytest
from keras import ops

from sedlm_keras.layers import LogMelNormalization
from tests.layers.support import assert_close, generate_normal

pytestmark = pytest.mark.every_backend


def test_relative_levels_are_invariant_to_gain_and_padding():
    power = np.exp(generate_normal(2, 30, 8))
    layer = LogMelNormalization(relative=True)
    levels, mask = layer(np.pad(100 * power, ((0, 0), (0, 5), (0, 0))))
    assert_close(levels[:, :30], layer(power)[0])
    assert ops.convert_to_numpy(mask)[0].tolist() == [1] * 30 + [0] * 5
