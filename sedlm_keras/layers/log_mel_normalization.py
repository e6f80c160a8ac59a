"""Log compression and normalization of mel spectrograms."""

from typing import Any

import numpy as np
from keras import ops

from sedlm_keras.layers.base import Layer, Shape, Tensor, register_layer

RELATIVE_FLOOR = 1e-8  # of the mean power


@register_layer("LogScale")
class LogMelNormalization(Layer):
    """Converts band powers to normalized log levels, and derives a frame mask.

    `adapt` sets the weights: `mean` per band, `spread` (one standard deviation for all bands), and `floor`, a power
    that is added before the logarithm. The layer always computes in float32.

    Args:
        relative: Whether to subtract each sequence's background level, which makes the output invariant to the
            recording gain. Defaults to False.
        logarithm: Whether to take the natural logarithm. Pass False for features that are already compressed.
            Defaults to True.

    Call arguments:
        power: Linear power, (batch, frames, bands). An all-zero frame is padding or digital silence.

    Returns:
        The normalized levels, (batch, frames, bands), and a mask, (batch, frames). Both are 0 at all-zero frames.

    Example:
        >>> levels, mask = LogMelNormalization(relative=True)(power)
    """

    def __init__(self, *, relative: bool = False, logarithm: bool = True, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})  # powers overflow float16
        self.relative = relative
        self.logarithm = logarithm

    def build(self, input_shape: Shape) -> None:
        self.mean = self.add_weight(input_shape[-1:], "zeros", trainable=False, name="mean")
        self.spread = self.add_weight((), "ones", trainable=False, name="spread")
        self.floor = self.add_weight((), "zeros", trainable=False, name="floor")

    def adapt(self, sample: np.ndarray) -> None:
        """Sets the statistics of a built layer from `sample`, training data of shape (sequences, frames, bands)."""
        is_nonzero = sample.any(-1)
        if not is_nonzero.any():
            return
        # 40 dB below the 5th percentile, so that it stays below the quiet bands of a recording with much less gain.
        self.floor.assign(max(1e-4 * np.percentile(sample[is_nonzero], 5), 1e-10 * sample.mean()))
        levels, _ = self._compute_levels(ops.convert_to_tensor(sample))
        levels = ops.convert_to_numpy(levels)[is_nonzero]
        self.mean.assign(levels.mean(0))
        self.spread.assign(max((levels - levels.mean(0)).std(), 1e-3))

    def _compute_levels(self, power: Tensor) -> tuple[Tensor, Tensor]:
        mask = _compute_mask(power)
        levels = power
        if self.logarithm:
            floor = RELATIVE_FLOOR * ops.mean(power, (1, 2), keepdims=True) if self.relative else self.floor
            levels = ops.log(power + floor + 1e-30)
        if self.relative:
            levels = levels - _estimate_background_level(ops.mean(levels, -1), mask[..., 0])[:, None, None]
        return levels, mask

    def _standardize(self, levels: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        return (levels - self.mean) * (mask / self.spread), mask[..., 0]

    def call(self, power: Tensor) -> tuple[Tensor, Tensor]:
        return self._standardize(*self._compute_levels(power))

    def normalize_sliding(self, power: Tensor, window_frames: int, stride: int) -> tuple[Tensor, Tensor]:
        """As calling a `relative` layer, for sequences of any length, whose background level may vary.

        Args:
            power: Linear power, (batch, frames, bands).
            window_frames: The length in frames of the centered windows in which the background level is estimated.
            stride: The number of frames between two estimates, which are interpolated linearly. At most half of
                `window_frames`.
        """
        frame_count = ops.shape(power)[1]
        indices = stride * ops.arange(frame_count // stride + 2)[:, None] + ops.arange(window_frames)
        fractions = np.arange(stride, dtype="float32") / stride

        def extract_windows(values: Tensor) -> Tensor:
            return ops.take(ops.pad(values, ((0, 0), (window_frames // 2, window_frames + stride))), indices, axis=1)

        def interpolate(estimates: Tensor) -> Tensor:
            values = estimates[:, :-1, None] * (1 - fractions) + estimates[:, 1:, None] * fractions
            return ops.reshape(values, (ops.shape(power)[0], -1, 1))[:, :frame_count]

        mask = _compute_mask(power)
        levels = power
        if self.logarithm:
            floor = RELATIVE_FLOOR * interpolate(ops.mean(extract_windows(ops.mean(power, -1)), -1))
            levels = ops.log(power + (floor + 1e-30))
        background = _estimate_background_level(extract_windows(ops.mean(levels, -1)), extract_windows(mask[..., 0]))
        return self._standardize(levels - interpolate(background), mask)


def _compute_mask(power: Tensor) -> Tensor:
    return ops.cast(ops.max(ops.abs(power), -1, keepdims=True) > 0, "float32")


def _estimate_background_level(frame_levels: Tensor, mask: Tensor) -> Tensor:
    """Reduces the last axis to the mean level of its quieter frames, which varies little with the events."""

    def average_levels(weights: Tensor) -> Tensor:
        return ops.sum(frame_levels * weights, -1) / ops.maximum(ops.sum(weights, -1), 1e-6)

    background_level = average_levels(mask)
    for _ in range(2):
        background_level = average_levels(mask * ops.sigmoid(10 * (background_level[..., None] - frame_levels)))
    return background_level
