"""Cutting a stream of blocks into chunks of fixed shapes, independently of the block boundaries."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import numpy as np


class RowQueue:
    """A first-in, first-out queue of rows, which are added and removed in blocks of any sizes."""

    def __init__(self) -> None:
        self._blocks: deque[np.ndarray] = deque()

    def append_block(self, block: np.ndarray) -> None:
        self._blocks.append(block)

    def pop_rows(self, row_count: int) -> np.ndarray:
        """Removes and returns the first `row_count` rows. The queue must hold that many, and at least one."""
        pieces = []
        while row_count > len(self._blocks[0]):
            pieces.append(self._blocks.popleft())
            row_count -= len(pieces[-1])
        pieces.append(self._blocks[0][:row_count])
        self._blocks[0] = self._blocks[0][row_count:]
        return join_blocks(pieces)


def join_blocks(blocks: Sequence[np.ndarray]) -> np.ndarray:
    """As `np.concatenate`, but a single block is not copied."""
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)


def coalesce_blocks(blocks: Iterable[np.ndarray], min_row_count: int) -> Iterator[np.ndarray]:
    """Joins consecutive `blocks`, so that each but the last has at least `min_row_count` rows."""
    pending: list[np.ndarray] = []
    row_count = 0
    for block in blocks:
        pending.append(block)
        row_count += len(block)
        if row_count >= min_row_count:
            yield join_blocks(pending)
            pending = []
            row_count = 0
    if pending:
        yield join_blocks(pending)


def iterate_chunks(
    blocks: Iterable[np.ndarray], sizes: Sequence[int], margins: tuple[int, int], unit: int = 1
) -> Iterator[tuple[np.ndarray, int]]:
    """Yields chunks of `size * unit` rows plus `margins` (left, right) of context rows, with their valid unit counts.

    The stream is zero-padded at both ends. A chunk is yielded as soon as one of `sizes` (descending) can be filled,
    so that a compiled function receives only those shapes.
    """
    left_margin, right_margin = margins
    buffer = None
    for block in blocks:
        if buffer is None:
            buffer = np.zeros((left_margin, *block.shape[1:]), block.dtype)
        buffer = np.concatenate([buffer, block])
        for size in sizes:
            chunk_length = left_margin + size * unit + right_margin
            while len(buffer) >= chunk_length:
                yield buffer[:chunk_length], size
                buffer = buffer[size * unit :]
    size = sizes[-1]
    chunk_length = left_margin + size * unit + right_margin
    while buffer is not None and (remaining_count := math.ceil((len(buffer) - left_margin) / unit)) > 0:
        yield pad_rows(buffer[:chunk_length], chunk_length), min(remaining_count, size)
        buffer = buffer[size * unit :]


def pad_rows(rows: np.ndarray, length: int) -> np.ndarray:
    """Appends zeros to `rows` along axis 0, up to `length`."""
    return np.concatenate([rows, np.zeros((length - len(rows), *rows.shape[1:]), rows.dtype)])


def slice_blocks(blocks: Iterable[np.ndarray], start: int, end: int) -> Iterator[np.ndarray]:
    """The rows of the concatenated `blocks` from index `start` up to `end`, in non-empty blocks."""
    offset = 0
    for block in blocks:
        if len(rows := block[max(0, start - offset) : max(0, end - offset)]):
            yield rows
        offset += len(block)
        if offset >= end:
            return
