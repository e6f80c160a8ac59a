"""Applying a network's stages to a stream of frames of any length. The predictors and the exports all use this."""

from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from sedlm_keras.audio.chunks import iterate_chunks
from sedlm_keras.audio.stft import LIVE_FRAME_COUNTS, Blocks
from sedlm_keras.models.window_layout import WindowLayout
from sedlm_keras.prefetch import map_in_threads

Array = Any  # a NumPy array or a Keras tensor
CAUSAL_CHUNK_FRAMES = 256
CONVOLUTION_CHUNK_FRAMES = 512  # whose activations fit in the CPU's cache


class Stages(NamedTuple):
    """The functions of the same names in `models.network.Network`."""

    normalize: Callable[[Array], Array]
    convolve: Callable[[Array], Array]
    recur: Callable[[Array], Array]


def predict_segment(stages: Stages, layout: WindowLayout, features: Array, ops: ModuleType = np) -> Array:
    """Maps (batch, frames + 2 * `layout.context_frames`, bands) to (batch, frames, outputs).

    The frames are a whole number of steps. `ops` is `numpy` or `keras.ops`, to match `features` and `stages`.
    """
    batch_size, input_frames, _ = ops.shape(features)
    frame_count = input_frames - 2 * layout.context_frames
    margin = layout.margin_frames

    def extract_windows(x: Array, count: Any, step: Any, overlap: int) -> Array:
        indices = step * ops.arange(count)[:, None] + ops.arange(step + overlap)
        windows = ops.take(x, ops.minimum(indices, ops.shape(x)[1] - 1), axis=1)
        return ops.reshape(windows, (-1, step + overlap, x.shape[-1]))

    def join_windows(windows: Array, start: int, step: Any) -> Array:
        return ops.reshape(windows[:, start : start + step], (batch_size, -1, windows.shape[-1]))

    def convolve_once(levels: Array) -> Array:
        overlap = 2 * layout.convolution_frames
        output_frames = frame_count + 2 * margin
        # An export's frame count is symbolic.
        chunk_count = -(-output_frames // CONVOLUTION_CHUNK_FRAMES) if isinstance(output_frames, int) else 1
        chunk_frames = (output_frames + chunk_count - 1) // chunk_count
        start = layout.context_frames - margin - layout.convolution_frames
        chunks = extract_windows(levels[:, start:], chunk_count, chunk_frames, overlap)
        return join_windows(stages.convolve(chunks), layout.convolution_frames, chunk_frames)

    window_shape = (frame_count // layout.step_frames, layout.step_frames, 2 * margin)
    if layout.is_sliding:
        embeddings = extract_windows(convolve_once(stages.normalize(features)), *window_shape)
    else:
        embeddings = stages.convolve(stages.normalize(extract_windows(features, *window_shape)))
    return join_windows(stages.recur(embeddings), margin, layout.step_frames)


def predict_in_segments(
    predict: Callable[[np.ndarray], np.ndarray],
    layout: WindowLayout,
    features: Blocks,
    *,
    window_count: int,
    thread_count: int,
    fixed_shapes: bool = False,
) -> Iterator[np.ndarray]:
    """Runs `predict`, a `predict_segment`, on consecutive segments of `window_count` windows.

    The last segment is as short as possible. With `fixed_shapes`, `predict` compiles at most twice: for a whole
    segment, and for a quarter of one, which only a short recording uses.
    """

    def predict_frames(item: tuple[int, tuple[np.ndarray, int]]) -> np.ndarray:
        index, (segment, frame_count) = item
        count = -(-frame_count // layout.step_frames)
        if fixed_shapes:
            count = window_count // 4 if index == 0 and count <= window_count // 4 else window_count
        return predict(segment[None, : count * layout.step_frames + 2 * layout.context_frames])[0, :frame_count]

    margins = (layout.context_frames, layout.context_frames)
    segments = enumerate(iterate_chunks(features, (window_count * layout.step_frames,), margins))
    return map_in_threads(predict_frames, segments, thread_count) if thread_count > 1 else map(predict_frames, segments)


def predict_with_state(
    predict_step: Callable[[np.ndarray, Any], tuple[np.ndarray, Any]],
    states: Sequence[Array],
    layout: WindowLayout,
    features: Blocks,
    *,
    live: bool,
) -> Iterator[np.ndarray]:
    """Runs a causal network on consecutive chunks, each with the convolutions' context, and carries its state."""
    sizes = LIVE_FRAME_COUNTS if live else (CAUSAL_CHUNK_FRAMES,)
    for chunk, frame_count in iterate_chunks(features, sizes, (layout.convolution_frames, layout.convolution_frames)):
        outputs, states = predict_step(chunk[None], states)
        yield outputs[0, :frame_count]
