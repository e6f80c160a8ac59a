"""SpecAugment (Park et al., 2019)."""

from typing import Any

import keras
from keras import ops

from sedlm_keras.layers.base import Layer, Tensor, register_layer

MASKS_PER_AXIS = 2


@register_layer("SpectrumMasks")
class SpecAugment(Layer):
    """Applies two time masks, two frequency masks and a random contrast to each sequence in training.

    Masked values become 0, which is the mean of normalized features. The layer always computes in float32.

    Args:
        bands: Maximum width of a frequency mask, in bands.
        frames: Maximum width of a time mask, in frames.
        contrast: Each sequence is multiplied by exp(u), with u uniform in [-contrast, contrast].

    Call arguments:
        levels: Normalized log levels, (batch, frames, bands).

    Returns:
        A tensor of the same shape. Outside training it is `levels`.

    Example:
        >>> augmented = SpecAugment(bands=8, frames=8, contrast=0.3)(levels, training=True)
    """

    def __init__(self, *, bands: float, frames: float, contrast: float, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        self.bands = bands
        self.frames = frames
        self.contrast = contrast
        self.seed_generator = keras.random.SeedGenerator()

    def call(self, levels: Tensor, training: bool = False) -> Tensor:
        if not training:
            return levels
        batch_size, frame_count, band_count = ops.shape(levels)
        # Axis 0 is (contrast, time masks, frequency masks). One draw for all three is cheaper than three draws.
        uniform = keras.random.uniform((3, 2, MASKS_PER_AXIS, batch_size, 1), seed=self.seed_generator)
        gain = ops.exp(self.contrast * (2 * uniform[0, 0, 0] - 1))
        frame_factors = gain * _build_mask(uniform[1], frame_count, self.frames)
        band_factors = _build_mask(uniform[2], band_count, self.bands)
        return levels * frame_factors[:, :, None] * band_factors[:, None]


def _build_mask(uniform: Tensor, axis_size: int, max_width: float) -> Tensor:
    """Returns (batch, axis_size): 0 inside a mask, and 1 elsewhere.

    `uniform` (2, masks, batch, 1) holds each mask's center and width, as fractions of `axis_size` and `max_width`.
    """
    distance = ops.abs(ops.arange(axis_size, dtype="float32") - axis_size * uniform[0])
    return ops.min(ops.cast(distance >= uniform[1] * max_width / 2, "float32"), 0)
