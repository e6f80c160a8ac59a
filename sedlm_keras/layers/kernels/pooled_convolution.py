"""Three equivalent implementations of a convolution followed by max pooling over frequency.

Each takes `x` (batch, frames, bands, inputs), `kernel` (size, size, inputs, channels), `pool_size`, and a
(batch, frames) `mask` of the valid frames. It returns the pooled output, which is undefined at masked frames, and the
per-channel mean and variance before pooling. With `mask=None`, as in inference, no moments are computed.
"""

from collections.abc import Callable, Sequence
from functools import reduce

from keras import ops

from sedlm_keras.backend import uses_xla
from sedlm_keras.layers.base import Tensor
from sedlm_keras.layers.kernels import toom_cook

Moments = tuple[Tensor, Tensor]  # mean and variance
PooledOutput = tuple[Tensor, Moments | None]
Implementation = Callable[[Tensor, Tensor, int, Tensor], PooledOutput]

MAX_CONCATENATED_COLUMN_COUNT = 256


def _compute_maximum(candidates: Sequence[Tensor], training: bool) -> Tensor:
    """The element-wise maximum. Selection by argmax has a much cheaper gradient than the pooling op or `maximum`."""
    if not training or len(candidates) == 1:
        return reduce(ops.maximum, candidates)
    if not uses_xla():  # without op fusion, the expression with the fewest memory passes is fastest
        return reduce(lambda maximum, candidate: maximum + ops.relu(candidate - maximum), candidates)
    maximum = ops.stop_gradient(candidates[0])
    argmax = 0
    for index, candidate in enumerate(map(ops.stop_gradient, candidates[1:]), 1):
        previous_maximum = maximum
        maximum = ops.maximum(previous_maximum, candidate)
        argmax = ops.where(candidate > previous_maximum, index, argmax)
    selected = reduce(ops.add, (ops.where(argmax == index, candidate, 0) for index, candidate in enumerate(candidates)))
    # The divisor is always 1. XLA materializes the result of a division, instead of recomputing it in each consumer.
    return selected / ops.cast(argmax < len(candidates), selected.dtype)


def _compute_moments(x: Tensor, weights: Tensor) -> Moments:
    """The weighted mean and variance per channel of `x` (m, bands, n, channels), with `weights` (m, 1, n, 1)."""
    x = ops.cast(x, "float32")
    weights = ops.cast(weights, "float32")
    value_count = ops.maximum(ops.sum(weights), 1) * x.shape[1]
    mean = ops.sum(x * weights, (0, 1, 2)) / value_count
    return mean, ops.relu(ops.sum(x * x * weights, (0, 1, 2)) / value_count - mean * mean)


def convolve_direct(x: Tensor, kernel: Tensor, pool_size: int, mask: Tensor) -> PooledOutput:
    """Uses the backend's convolution."""
    if kernel.shape[0] == 1:
        convolved = ops.matmul(x, kernel[0, 0])
    else:
        convolved = ops.conv(x, kernel, padding="same", data_format="channels_last")
    # Uses the shape of `x`: for `convolved`, tf2onnx would read the shape of the flattened matrix product.
    batch_size, frame_count, band_count, _ = ops.shape(x)
    channel_count = kernel.shape[-1]
    grouped = ops.reshape(convolved, (batch_size, frame_count, band_count // pool_size, pool_size, channel_count))
    pooled = _compute_maximum(ops.unstack(grouped, axis=3), training=mask is not None)
    if mask is None:
        return pooled, None
    frames = ops.reshape(convolved, (-1, band_count, 1, channel_count))
    return pooled, _compute_moments(frames, ops.reshape(mask, (-1, 1, 1, 1)))


def convolve_toom_cook(x: Tensor, kernel: Tensor, pool_size: int, mask: Tensor) -> PooledOutput:
    """Uses fewer multiplications. It suits many input channels, where the convolution is compute-bound."""
    convolved = toom_cook.convolve_tiles(x, kernel)
    tile_size, band_count, _, channel_count = convolved.shape
    grouped = ops.reshape(convolved, (tile_size, band_count // pool_size, pool_size, -1, channel_count))
    pooled = _compute_maximum(ops.unstack(grouped, axis=2), training=mask is not None)
    pooled = toom_cook.tiles_to_frames(pooled, x.shape[1])
    if mask is None:
        return pooled, None
    tiled_mask = toom_cook.frames_to_tiles(mask[..., None, None], tile_size)
    return pooled, _compute_moments(convolved, ops.reshape(tiled_mask, (tile_size, 1, -1, 1)))


def convolve_im2col(x: Tensor, kernel: Tensor, pool_size: int, mask: Tensor) -> PooledOutput:
    """Multiplies a matrix of input patches. It suits few input channels, where the convolution is memory-bound.

    The output's moments are derived from the moments of the patches, which are smaller than the output.
    """
    kernel_size, _, _, channel_count = kernel.shape
    frame_count = x.shape[1]
    group_count = x.shape[2] // pool_size
    patches = _extract_patches(x, kernel_size, pool_size)
    # Masked frames become zeros, which add nothing to the moments.
    patches = ops.reshape(patches if mask is None else patches * mask[..., None, None], (-1, patches.shape[-1]))
    shifted_kernels = [
        ops.reshape(ops.pad(kernel, ((0, 0), (offset, pool_size - 1 - offset), (0, 0), (0, 0))), (-1, channel_count))
        for offset in range(pool_size)
    ]
    # Kernels with few columns fill the SIMD registers only when concatenated. Others use less memory separately.
    if pool_size * channel_count <= MAX_CONCATENATED_COLUMN_COUNT:
        outputs = ops.split(patches @ ops.concatenate(shifted_kernels, -1), pool_size, -1)
    else:
        outputs = [patches @ shifted_kernel for shifted_kernel in shifted_kernels]
    pooled = _compute_maximum(outputs, training=mask is not None)
    pooled = ops.reshape(pooled, (-1, frame_count, group_count, channel_count))
    if mask is None:
        return pooled, None
    patch_count = ops.maximum(ops.sum(mask), 1) * group_count
    kernels = ops.stack(shifted_kernels)
    mean = ops.matmul(ops.sum(patches, 0, keepdims=True) / patch_count, ops.mean(kernels, 0))[0]
    patch_second_moments = ops.transpose(patches) @ patches / patch_count
    mean_square = ops.sum(kernels * ops.matmul(patch_second_moments, kernels), (0, 1)) / pool_size
    return pooled, (mean, ops.relu(mean_square - mean * mean))


def _extract_patches(x: Tensor, kernel_size: int, pool_size: int) -> Tensor:
    """Returns (batch, frames, pooling groups, patch values): the receptive field of each pooled output, flattened."""
    _, frame_count, band_count, input_count = x.shape
    group_count = band_count // pool_size
    patch_band_count = pool_size + kernel_size - 1
    groups_per_patch = -(-patch_band_count // pool_size)
    radius = kernel_size // 2
    padded = ops.pad(x, ((0, 0), (radius, radius), (radius, radius + -(kernel_size - 1) % pool_size), (0, 0)))
    grouped_shape = (-1, frame_count + kernel_size - 1, padded.shape[2] // pool_size, pool_size * input_count)
    grouped = ops.reshape(padded, grouped_shape)
    rows = ops.concatenate([grouped[:, :, start : start + group_count] for start in range(groups_per_patch)], -1)
    row_size = patch_band_count * input_count
    return ops.concatenate([rows[:, start : start + frame_count, :, :row_size] for start in range(kernel_size)], -1)
