"""Sample rate conversion of a stream of mono blocks."""

from collections.abc import Iterable, Iterator

import numpy as np
import soxr


def resample_blocks(blocks: Iterable[np.ndarray], sample_rate: int, target_rate: int) -> Iterator[np.ndarray]:
    """Converts float32 `blocks` from `sample_rate` to `target_rate`, both in Hz."""
    if sample_rate == target_rate:
        yield from blocks
        return
    resampler = soxr.ResampleStream(sample_rate, target_rate, 1, dtype="float32")
    yield from map(resampler.resample_chunk, blocks)
    yield resampler.resample_chunk(np.zeros(0, "float32"), last=True)
