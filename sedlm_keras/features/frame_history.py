"""The recent frames of a recording, in bounded memory."""

import numpy as np

MIN_FRAME_COUNT = 1 << 12
MAX_FRAME_COUNT = 1 << 16
MAX_VALUE_COUNT = 1 << 23
NEIGHBOR_FRAMES = 32  # that are kept on each side of an old active frame


class FrameHistory:
    """Rows of band `power`, class `activity` and `active_counts`. Row i is frame `frame_indices[i]`.

    When it is full, it keeps the newer half and the newest active frames of the older half, because a post-processor
    can delay an event for the whole pause that follows it.
    """

    def __init__(self, band_count: int, class_count: int) -> None:
        self.capacity = min(MAX_FRAME_COUNT, max(MIN_FRAME_COUNT, MAX_VALUE_COUNT // band_count))
        self.max_block_frames = self.capacity // 8
        self.power = np.empty((self.capacity, band_count), "float32")
        self.activity = np.empty((self.capacity, class_count), bool)
        self.active_counts = np.empty(self.capacity, "uint8")
        self.frame_indices = np.empty(self.capacity, int)
        self.row_count = 0
        self.frame_count = 0

    def append_block(self, power: np.ndarray, activity: np.ndarray) -> None:
        """Both arrays have the same number of rows, which is at most `max_block_frames`."""
        if self.row_count + len(power) > self.capacity:
            self._drop_old_rows()
        rows = slice(self.row_count, self.row_count + len(power))
        self.power[rows] = power
        self.activity[rows] = activity
        self.active_counts[rows] = np.einsum("fc->f", activity.view("uint8"))
        self.frame_indices[rows] = np.arange(self.frame_count, self.frame_count + len(power))
        self.row_count += len(power)
        self.frame_count += len(power)

    def find_rows(self, *frame_indices: int) -> list[int]:
        """Returns the index of the first row at or after each of `frame_indices`."""
        return self.frame_indices[: self.row_count].searchsorted(frame_indices).tolist()

    def _drop_old_rows(self) -> None:
        old_count = self.row_count - self.capacity // 2
        is_active = self.active_counts[:old_count] > 0
        cumulative_counts = np.pad(is_active, (NEIGHBOR_FRAMES + 1, NEIGHBOR_FRAMES)).cumsum()
        is_near_activity = cumulative_counts[-old_count:] > cumulative_counts[:old_count]
        old_rows = np.flatnonzero(is_near_activity)[-self.capacity // 16 :]
        kept_count = len(old_rows) + self.row_count - old_count
        for array in (self.power, self.activity, self.active_counts, self.frame_indices):
            array[: len(old_rows)] = array[old_rows]
            array[len(old_rows) : kept_count] = array[old_count : self.row_count]
        self.row_count = kept_count
