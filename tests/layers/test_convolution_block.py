import keras
import numpy as np
import pytest

from sedlm_keras.layers import ConvolutionBlock, convolution_block
from sedlm_keras.layers.kernels.pooled_convolution import convolve_direct, convolve_im2col, convolve_toom_cook
from tests.layers.support import assert_close, generate_normal, randomize_weights, run_training_step

pytestmark = pytest.mark.every_backend


@pytest.mark.parametrize(
    ("shape", "kernel_size", "pool_size", "implementation"),
    [
        ((2, 13, 40, 1), 5, 5, convolve_im2col),
        ((3, 8, 8, 2), 5, 1, convolve_im2col),
        ((2, 13, 8, 40), 5, 4, convolve_toom_cook),
        ((3, 6, 2, 32), 5, 2, convolve_toom_cook),
        ((2, 7, 6, 32), 3, 3, convolve_toom_cook),
        ((2, 17, 5, 32), 5, 5, convolve_toom_cook),
    ],
)
def test_fast_convolution_matches_direct_on_padded_batch(monkeypatch, shape, kernel_size, pool_size, implementation):
    monkeypatch.setattr(convolution_block, "is_on_cpu", lambda: True)
    x = generate_normal(*shape) + 0.5
    mask = np.ones(shape[:2], "float32")
    mask[0, -3:] = 0
    block = ConvolutionBlock(12, kernel_size=kernel_size, pool=pool_size)
    reference = ConvolutionBlock(12, kernel_size=kernel_size, pool=pool_size, plain=True)
    assert block.select_implementation(shape) is implementation
    assert reference.select_implementation(shape) is convolve_direct
    assert_close(run_training_step(block, x, mask), run_training_step(reference, x, mask))


@pytest.mark.parametrize("training", [False, True])
def test_padded_input_matches_keras_layers_on_unpadded_input(training):
    x = generate_normal(2, 9, 8, 3)
    block = ConvolutionBlock(6, kernel_size=5, pool=4)
    reference = keras.Sequential(
        [
            keras.layers.Conv2D(6, 5, padding="same", use_bias=False),
            keras.layers.BatchNormalization(momentum=0.9, epsilon=1e-5),
            keras.layers.ReLU(),
            keras.layers.MaxPool2D((1, 4)),
        ]
    )
    block.build(x.shape)
    reference.build(x.shape)
    randomize_weights(block)
    block.moving_mean.assign(generate_normal(6))
    reference.set_weights(block.get_weights())
    padded = np.pad(x, ((0, 0), (0, 4), (0, 0), (0, 0)))
    mask = np.pad(np.ones((2, 9), "float32"), ((0, 0), (0, 4)))
    assert_close(block(padded, mask, training=training)[:, :9], reference(x, training=training))
    assert_close(block.get_weights(), reference.get_weights())


def test_band_count_must_be_a_multiple_of_pool():
    with pytest.raises(ValueError, match=r"multiple of pool=4\. Received shape: \(2, 9, 6, 1\)"):
        ConvolutionBlock(6, kernel_size=3, pool=4).build((2, 9, 6, 1))
