"""Dropout that needs few random numbers."""

from typing import Any

import keras
from keras import ops

from sedlm_keras.layers.base import Layer, Tensor, materialize_tensor, register_layer

FRAME_KEY_COUNT = 4096


@register_layer()
class FrameDropout(Layer):
    """Element-wise dropout that draws one random number per frame and two per channel, instead of one per element.

    XLA's random number generator takes a tenth of a training step on a CPU. Here each channel hashes the frame's
    random key with a random slope and offset, so channels are independent, and frames are pairwise independent.

    Args:
        rate: Fraction of the elements to drop, in [0, 1). The others are scaled by 1 / (1 - rate).

    Call arguments:
        x: (..., channels).

    Returns:
        A tensor of the same shape. Outside training it is `x`.

    Example:
        >>> y = FrameDropout(0.25)(features, training=True)
    """

    def __init__(self, rate: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rate = rate
        self.seed_generator = keras.random.SeedGenerator()

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        if not (training and self.rate):
            return x
        frame_keys = keras.random.uniform((*ops.shape(x)[:-1], 1), 0, FRAME_KEY_COUNT, seed=self.seed_generator)
        frame_keys = materialize_tensor(ops.floor(frame_keys))
        coefficients = materialize_tensor(keras.random.uniform((2, x.shape[-1]), seed=self.seed_generator))
        slope, offset = ops.unstack(coefficients)
        hashed = frame_keys * slope + offset
        return x * (ops.cast(hashed - ops.floor(hashed) >= self.rate, x.dtype) / (1 - self.rate))
