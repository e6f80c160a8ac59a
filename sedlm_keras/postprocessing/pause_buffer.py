"""Buffers a stream of probability blocks, and cuts it in pauses that are too long for any rule to span."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sedlm_keras.events import find_active_segments

THRESHOLD_TOLERANCE = 1e-6  # a buffer compares in the precision of the probabilities


class Chunk(NamedTuple):
    """Frames that can be post-processed independently of the rest of the recording."""

    class_group: slice
    probabilities: np.ndarray  # (frame_count, classes in the group)
    first_frame: int


class PauseDefinition(NamedTuple):
    """A pause is `frame_count` frames in which the summed probability of `class_group` is at most `threshold`."""

    class_group: slice
    threshold: float
    frame_count: int


def cut_at_pauses(blocks: Iterable[np.ndarray], pauses: Sequence[PauseDefinition]) -> Iterator[list[Chunk]]:
    """Yields the chunks that each block completes, and finally the remaining ones.

    `pauses` are those of each column, or of one group of all columns. Only a group that is active has a buffer.
    """
    thresholds = np.array([pause.threshold for pause in pauses]) - THRESHOLD_TOLERANCE
    max_pause_frame_count = max(pause.frame_count for pause in pauses)
    buffers: dict[int, PauseBuffer] = {}
    recent_frames = np.zeros((0, pauses[-1].class_group.stop), "float32")
    frame_count = 0
    for block in filter(len, blocks):
        active_indices = (block.max(0) > thresholds).nonzero()[0].tolist() if len(pauses) > 1 else [0]
        for index in set(active_indices) - buffers.keys():
            buffers[index] = PauseBuffer(pauses[index], recent_frames, frame_count)
        yield [chunk for buffer in buffers.values() if (chunk := buffer.push_block(block))]
        buffers = {index: buffer for index, buffer in buffers.items() if not buffer.is_in_pause}
        recent_frames = np.concatenate([recent_frames, block[-max_pause_frame_count:]])[-max_pause_frame_count:]
        frame_count += len(block)
    yield [buffer.flush_blocks() for buffer in buffers.values()]


class PauseBuffer:
    """Holds the frames of a class group since its last pause. It starts after the `inactive_frames` before `start`."""

    def __init__(self, pause: PauseDefinition, inactive_frames: np.ndarray, start: int) -> None:
        self.class_group = pause.class_group
        self.threshold = pause.threshold
        self.context_frame_count = pause.frame_count
        self.blocks = [inactive_frames[-pause.frame_count :, pause.class_group]]
        self.first_frame = start - len(self.blocks[0])
        self.received_frame_count = start
        self.trailing_pause_frame_count = len(self.blocks[0])

    @property
    def is_in_pause(self) -> bool:
        return self.trailing_pause_frame_count >= self.context_frame_count

    def push_block(self, block: np.ndarray) -> Chunk | None:
        """Adds `block` (frame_count, class_count), and returns the frames up to its last long pause, if any."""
        probabilities = block[:, self.class_group]
        block_start = self.received_frame_count
        self.blocks.append(probabilities)
        self.received_frame_count += len(block)
        pauses = find_active_segments(probabilities.sum(1) <= self.threshold)
        if len(pauses) and pauses[0, 0] == 0:
            pauses[0, 0] = -self.trailing_pause_frame_count
        ends_in_pause = len(pauses) and pauses[-1, 1] == len(block)
        self.trailing_pause_frame_count = len(block) - pauses[-1, 0] if ends_in_pause else 0
        pause_ends = pauses[pauses[:, 1] - pauses[:, 0] >= self.context_frame_count, 1]
        return self._cut_chunk(block_start + int(pause_ends[-1]) - self.first_frame) if len(pause_ends) else None

    def flush_blocks(self) -> Chunk:
        """Returns the remaining frames at the end of the stream."""
        return Chunk(self.class_group, np.concatenate(self.blocks), self.first_frame)

    def _cut_chunk(self, frame_count: int) -> Chunk:
        """Both sides of the cut keep the pause, so that smoothing gives the same result as offline."""
        probabilities = np.concatenate(self.blocks)
        chunk = Chunk(self.class_group, probabilities[:frame_count], self.first_frame)
        dropped_frame_count = frame_count - self.context_frame_count
        self.blocks = [probabilities[dropped_frame_count:].copy()]
        self.first_frame += dropped_frame_count
        return chunk
