"""Conversion of multichannel samples to mono."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from numbers import Integral

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sedlm_keras.errors import SedlmError

MAX_CHANNEL_COUNT = 64
# Cancellation is tested once per step, over the window that ends with that step. A step is also the maximum latency.
STEP_SAMPLES = 512
WINDOW_STEP_COUNT = 64
WINDOW_SAMPLES = WINDOW_STEP_COUNT * STEP_SAMPLES
# Channels cancel if the variance of their mean is below this fraction of its value for independent channels.
CANCELLATION_RATIO = 0.25


def check_channel(channel: int | None, channel_count: int, source: object) -> None:
    if channel is not None and not (isinstance(channel, Integral) and 1 <= channel <= channel_count):
        raise SedlmError(
            f"{source}: `channel` must be from 1 to the channel count, which is {channel_count}; received {channel!r}"
        )


def blocks_to_mono(blocks: Iterable[np.ndarray], source: object, *, channel: int | None = None) -> Iterator[np.ndarray]:
    """Float32 (samples,) blocks from consecutive (samples,) or (samples, channels) `blocks`, wherever those end.

    Integers are scaled as PCM. `channel` is counted from 1, and None mixes all channels. `source` names the audio in
    error messages.
    """
    float_blocks = (_convert_to_float(block, source) for block in blocks)
    for channel_count, group in groupby(float_blocks, lambda block: block.shape[1]):
        check_channel(channel, channel_count, source)
        if channel is None and channel_count > 1:
            yield from _mix_channels(_align_to_steps(group), channel_count)
        else:
            yield from (np.ascontiguousarray(block[:, 0 if channel is None else channel - 1]) for block in group)


def _convert_to_float(samples: np.ndarray, source: object) -> np.ndarray:
    """Finite float32 of shape (samples, channels)."""
    if samples.ndim not in (1, 2) or (samples.ndim == 2 and samples.shape[1] > max(MAX_CHANNEL_COUNT, len(samples))):
        raise SedlmError(f"{source}: audio must be (samples,) or (samples, channels); received {samples.shape}")
    if samples.dtype.kind in "iu":
        half_range = 2.0 ** (8 * samples.itemsize - 1)
        samples = samples / half_range - (samples.dtype.kind == "u")
    samples = samples.astype("float32", copy=False)
    if not np.isfinite(samples).all():
        raise SedlmError(f"{source}: the audio holds NaN or infinite samples")
    return samples[:, None] if samples.ndim == 1 else samples


def _align_to_steps(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """The same samples in arrays of shape (steps, step samples, channels). Only the last step can be short."""
    remainder = np.zeros(0)
    for block in blocks:
        samples = np.concatenate([remainder, block]) if len(remainder) else block
        aligned_count = len(samples) - len(samples) % STEP_SAMPLES
        if aligned_count:
            yield samples[:aligned_count].reshape(-1, STEP_SAMPLES, samples.shape[1])
        remainder = samples[aligned_count:].copy()  # a live source may reuse its buffer
    if len(remainder):
        yield remainder[None]


def _mix_channels(step_blocks: Iterable[np.ndarray], channel_count: int) -> Iterator[np.ndarray]:
    """The mean of the channels. In each step where they cancel, one channel replaces the mean."""
    history = np.zeros((channel_count + 2, WINDOW_STEP_COUNT - 1))
    for steps in step_blocks:
        # Reductions along the short channel axis are many times slower than on contiguous channels.
        channels = np.ascontiguousarray(steps.transpose(2, 0, 1))
        mono = channels.sum(0)
        mono *= np.float32(1 / channel_count)
        statistics = np.vstack([np.ones(len(steps)), _compute_energy(mono), _compute_energy(channels)])
        history = np.hstack([history[:, 1 - WINDOW_STEP_COUNT :], statistics])
        sums = sliding_window_view(history, WINDOW_STEP_COUNT, 1).sum(2)
        step_counts, mono_energy, channel_energy = sums[0], sums[1], sums[2:]
        # A partial window at the start gives a noisier estimate, so it needs a lower ratio.
        max_ratio = CANCELLATION_RATIO / channel_count * np.sqrt(step_counts / WINDOW_STEP_COUNT)
        cancelled = np.flatnonzero(mono_energy < max_ratio * channel_energy.mean(0))
        # The first strong channel, because the strongest of two opposite channels would alternate between steps.
        replacements = np.argmax(channel_energy >= channel_energy.max(0) / 2, 0)
        mono[cancelled] = channels[replacements[cancelled], cancelled]
        yield mono.ravel()


def _compute_energy(samples: np.ndarray) -> np.ndarray:
    """The sum of squares along the last axis, without the DC offset."""
    energy = np.einsum("...s,...s->...", samples, samples)
    ac_energy = energy - np.einsum("...s->...", samples) ** 2 / samples.shape[-1]
    return np.maximum(ac_energy, 1e-5 * energy)  # the floor is the rounding error of the difference
