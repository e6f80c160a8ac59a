import numpy as np
import pytest
from keras import ops

from sedlm_keras.layers import LogMelNormalization
from tests.layers.support import generate_normal

pytestmark = pytest.mark.every_backend
WINDOW_FRAMES = 16
STRIDE = 4


def normalize_sliding(power):
    layer = LogMelNormalization(relative=True)
    layer.build(power.shape)
    return ops.convert_to_numpy(layer.normalize_sliding(ops.convert_to_tensor(power), WINDOW_FRAMES, STRIDE)[0])


@pytest.fixture
def power():
    return np.exp(generate_normal(2, 101, 6))


def test_frame_at_an_estimate_is_normalized_as_in_a_training_crop_centered_on_it(power):
    expected, _ = LogMelNormalization(relative=True)(power[:, 32:48])
    np.testing.assert_allclose(normalize_sliding(power)[:, 40], ops.convert_to_numpy(expected)[:, 8], atol=1e-4)


@pytest.mark.parametrize("gain", [1e-8, 1e6])
def test_gain_changes_nothing(power, gain):
    np.testing.assert_allclose(normalize_sliding(np.float32(gain) * power), normalize_sliding(power), atol=1e-4)


def test_frames_beyond_the_context_change_nothing(power):
    context_frames = WINDOW_FRAMES + 2 * STRIDE
    changed_power = power.copy()
    changed_power[:, : 50 - context_frames] *= 1e9
    changed_power[:, 51 + context_frames :] *= 1e9
    np.testing.assert_allclose(normalize_sliding(changed_power)[:, 50], normalize_sliding(power)[:, 50], atol=1e-6)


def test_digital_silence_gives_zeros(power):
    power[:, 20:80] = 0
    assert not normalize_sliding(power)[:, 20:80].any()
