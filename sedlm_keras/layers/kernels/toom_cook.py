"""A convolution with "same" padding in few multiplications: for 5x5 over 8 bands, 21 per frame instead of 200.

It uses Toom-Cook (Winograd) tiles along time, and a Fourier transform, which loses no precision, along frequency.
Outputs are in the *tiled layout*: (frames per tile, bands, batch * tiles, channels).
"""

from typing import NamedTuple

import numpy as np
from keras import ops

from sedlm_keras.layers.base import Tensor

FRAMES_PER_TILE = 8  # larger tiles lose float32 precision
SUPPORTED_KERNEL_SIZES = (3, 5)  # and so do larger kernels


class Transforms(NamedTuple):
    """Matrices such that correlate(x, weights) == output @ ((kernel @ weights) * (data @ x))."""

    output: np.ndarray
    kernel: np.ndarray
    data: np.ndarray


def _compute_time_transforms(tap_count: int) -> Transforms:
    """The Toom-Cook matrices for one tile of `FRAMES_PER_TILE` outputs."""
    point_count = FRAMES_PER_TILE + tap_count - 1
    # The interpolation points are the tangents of these angles.
    angles = np.pi * (np.arange(point_count)[:, None] + 0.5) / point_count

    def build_vandermonde(column_count: int) -> np.ndarray:
        return np.sin(angles) ** np.arange(column_count) * np.cos(angles) ** np.arange(column_count)[::-1]

    return Transforms(
        output=build_vandermonde(FRAMES_PER_TILE).T,
        kernel=build_vandermonde(tap_count),
        data=np.linalg.inv(build_vandermonde(point_count)).T,
    )


def _compute_band_transforms(band_count: int, tap_count: int) -> Transforms:
    """The matrices for all `band_count` bands at once, including their zero padding."""
    if band_count == 2:  # only the three central taps overlap the data, so Karatsuba's three products suffice
        return Transforms(
            output=np.array([[1, 1, 0], [1, 0, 1]]),
            kernel=np.array([[0, 1, 0], [0, -1, 1], [1, -1, 0]]) @ np.eye(3, tap_count, tap_count // 2 - 1),
            data=np.array([[1, 1], [0, 1], [1, 0]]),
        )
    period = band_count + tap_count // 2  # so that the circular convolution wraps around only into the padding
    # A complex product takes three real products, at phases 60 degrees apart. The DC and Nyquist bins take one.
    components = [
        (harmonic, phase_index)
        for harmonic in range(period // 2 + 1)
        for phase_index in range(3 if 2 * harmonic % period else 1)
    ]
    harmonics, phase_indices = np.array(components).T[..., None]
    angular_frequencies = 2 * np.pi * harmonics / period
    phases = np.pi * phase_indices / 3
    gains = np.where(2 * harmonics % period, 8 / 3, 1)
    return Transforms(
        output=(np.cos(angular_frequencies * np.arange(band_count) - 2 * phases) * gains / period).T,
        kernel=np.cos(phases + angular_frequencies * (np.arange(tap_count) - tap_count // 2)),
        data=np.cos(phases - angular_frequencies * np.arange(band_count)),
    )


def _apply_transform(x: Tensor, matrix: np.ndarray, group_count: int = 1) -> Tensor:
    """Multiplies `matrix` into axis 1 of `x` reshaped to (group_count, matrix columns, -1), which copies no data."""
    # With one matrix broadcast over the groups, XLA would transpose `x`.
    matrices = np.tile(matrix.astype("float32"), (group_count, 1, 1))
    return ops.matmul(matrices, ops.reshape(x, (group_count, matrix.shape[1], -1)))


def frames_to_tiles(x: Tensor, tile_size: int, start_padding: int = 0, end_padding: int = 0) -> Tensor:
    """(batch, frames, bands, channels) to (tile_size, bands, batch, tiles, channels), zero-padded to whole tiles."""
    _, frame_count, band_count, channel_count = x.shape
    tile_count = -(-(start_padding + frame_count + end_padding) // tile_size)
    time_padding = (start_padding, tile_size * tile_count - start_padding - frame_count)
    padded = ops.pad(x, ((0, 0), time_padding, (0, 0), (0, 0)))
    return ops.transpose(ops.reshape(padded, (-1, tile_count, tile_size, band_count, channel_count)), (2, 3, 0, 1, 4))


def tiles_to_frames(x: Tensor, frame_count: int) -> Tensor:
    """The tiled layout to (batch, frame_count, bands, channels)."""
    tile_size, band_count, _, channel_count = x.shape
    padded_frame_count = frame_count + -frame_count % tile_size
    padded = ops.reshape(ops.transpose(x, (2, 0, 1, 3)), (-1, padded_frame_count, band_count, channel_count))
    return padded[:, :frame_count]


def convolve_tiles(x: Tensor, kernel: Tensor) -> Tensor:
    """Convolves (batch, frames, bands, inputs) with a (size, size, inputs, outputs) kernel, into the tiled layout.

    The frame count must be static.
    """
    band_count = x.shape[2]
    tap_count, _, input_count, output_count = kernel.shape
    time_transforms = _compute_time_transforms(tap_count)
    band_transforms = _compute_band_transforms(band_count, tap_count)
    point_count = len(time_transforms.data)

    tiles = frames_to_tiles(x, FRAMES_PER_TILE, tap_count // 2, FRAMES_PER_TILE - tap_count // 2)
    overlapping_tiles = ops.concatenate([tiles[:, :, :, :-1], tiles[: tap_count - 1, :, :, 1:]])
    data = _apply_transform(overlapping_tiles, time_transforms.data)
    data = _apply_transform(data, band_transforms.data, point_count)
    weights = _apply_transform(kernel, np.kron(time_transforms.kernel, band_transforms.kernel))
    weights = ops.reshape(weights, (-1, input_count, output_count))
    products = ops.matmul(ops.reshape(data, (weights.shape[0], -1, input_count)), weights)
    outputs = _apply_transform(products, band_transforms.output, point_count)
    outputs = _apply_transform(outputs, time_transforms.output)
    return ops.reshape(outputs, (FRAMES_PER_TILE, band_count, -1, output_count))
