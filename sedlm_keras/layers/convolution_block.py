"""The convolutional block of a CRNN."""

from typing import Any

import keras
from keras import ops

from sedlm_keras.backend import is_on_cpu
from sedlm_keras.layers.base import Layer, Shape, Tensor, get_static_size, materialize_tensor, register_layer
from sedlm_keras.layers.kernels import pooled_convolution, toom_cook

BATCH_NORM_MOMENTUM = 0.9
BATCH_NORM_EPSILON = 1e-5
MAX_IM2COL_INPUT_CHANNELS = 2
MIN_TOOM_COOK_INPUT_CHANNELS = 32
MAX_TOOM_COOK_BANDS = 16


@register_layer()
class ConvolutionBlock(Layer):
    """A 2D convolution with "same" padding, batch normalization, ReLU, max pooling over frequency and spatial dropout.

    The weights are those of `Conv2D(use_bias=False)` followed by `BatchNormalization`. The convolution algorithm is
    selected by input shape and device.

    Args:
        channels: Number of output channels.
        kernel_size: Size of the square kernel, in frames and bands.
        pool: Pooling size along frequency. It must divide the number of bands.
        dropout: Fraction of the channels that training drops in each sequence. Defaults to 0.
        plain: Whether to always use the backend's convolution. Defaults to False.

    Call arguments:
        x: (batch, frames, bands, input_channels).
        valid: (batch, frames), 1 for a valid frame and 0 for padding. Padded frames are excluded from the batch
            statistics, and their outputs are 0. Defaults to all ones.

    Returns:
        (batch, frames, bands / pool, channels).

    Example:
        >>> y = ConvolutionBlock(256, kernel_size=5, pool=4, dropout=0.25)(x, valid, training=True)
    """

    def __init__(
        self, channels: int, *, kernel_size: int, pool: int, dropout: float = 0, plain: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.channels = channels
        self.kernel_size = kernel_size
        self.pool = pool
        self.dropout = dropout
        self.plain = plain
        self.seed_generator = keras.random.SeedGenerator()

    def build(self, x_shape: Shape) -> None:
        band_count = x_shape[2]
        if band_count is not None and band_count % self.pool:
            raise ValueError(f"The number of bands must be a multiple of pool={self.pool}. Received shape: {x_shape}")
        self.kernel = self.add_weight((self.kernel_size, self.kernel_size, x_shape[3], self.channels), name="kernel")
        self.gamma = self._add_channel_weight("gamma", "ones", trainable=True)
        self.beta = self._add_channel_weight("beta", "zeros", trainable=True)
        self.moving_mean = self._add_channel_weight("moving_mean", "zeros", trainable=False)
        self.moving_variance = self._add_channel_weight("moving_variance", "ones", trainable=False)

    def _add_channel_weight(self, name: str, initializer: str, *, trainable: bool) -> keras.Variable:
        return self.add_weight((self.channels,), initializer, trainable=trainable, autocast=False, name=name)

    def select_implementation(self, x_shape: Shape) -> pooled_convolution.Implementation:
        """Returns the fastest convolution for inputs of `x_shape` on the current device."""
        _, frame_count, band_count, input_count = x_shape
        if self.plain or not (frame_count and band_count and input_count):
            return pooled_convolution.convolve_direct
        if self.compute_dtype != "float32" or not is_on_cpu():
            return pooled_convolution.convolve_direct
        if input_count <= MAX_IM2COL_INPUT_CHANNELS:
            return pooled_convolution.convolve_im2col
        is_compute_bound = band_count <= MAX_TOOM_COOK_BANDS and input_count >= MIN_TOOM_COOK_INPUT_CHANNELS
        if is_compute_bound and self.kernel_size in toom_cook.SUPPORTED_KERNEL_SIZES:
            return pooled_convolution.convolve_toom_cook
        return pooled_convolution.convolve_direct

    def call(self, x: Tensor, valid: Tensor = None, training: bool = False) -> Tensor:
        valid = ops.ones_like(x[:, :, 0, 0]) if valid is None else valid
        # With the sign of gamma moved into the kernel, normalization and ReLU are monotonically increasing. They then
        # commute with max pooling, and run on the smaller pooled tensor.
        sign = ops.where(ops.convert_to_tensor(self.gamma) < 0, -1.0, 1.0)
        kernel = self.kernel * ops.cast(sign, x.dtype)
        convolve = self.select_implementation(x.shape)
        pooled, batch_moments = convolve(x, kernel, self.pool, valid if training and self.trainable else None)
        mean, variance = batch_moments or (sign * self.moving_mean, self.moving_variance)
        if batch_moments:
            _update_moving_average(self.moving_mean, sign * mean)
            _update_moving_average(self.moving_variance, variance)
        scale = sign * self.gamma * ops.rsqrt(variance + BATCH_NORM_EPSILON)
        mask = valid[:, :, None, None]
        if training and self.dropout:
            # Without `noise_shape`, Keras would draw from torch's global generator, which checkpoints do not store.
            noise_shape = (ops.shape(x)[0], 1, 1, self.channels)
            ones = ops.ones(noise_shape, x.dtype)
            mask = mask * materialize_tensor(keras.random.dropout(ones, self.dropout, noise_shape, self.seed_generator))
        return ops.relu(pooled * ops.cast(scale, x.dtype) + ops.cast(self.beta - mean * scale, x.dtype)) * mask

    def compute_output_shape(self, x_shape: Shape) -> Shape:
        return *x_shape[:2], get_static_size(x_shape, 2, self) // self.pool, self.channels


def _update_moving_average(average: keras.Variable, value: Tensor) -> None:
    average.assign(BATCH_NORM_MOMENTUM * average + (1 - BATCH_NORM_MOMENTUM) * ops.stop_gradient(value))
