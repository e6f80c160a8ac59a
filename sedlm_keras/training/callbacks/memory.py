"""Returning freed memory to the operating system during training."""

from typing import Any

import keras

from sedlm_keras import allocator


class MallocTrimCallback(keras.callbacks.Callback):
    """Trims the heap after the large allocations: the first step, which compiles, and each epoch's validation."""

    step_count = 0

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        if batch == 0 or self.step_count == 1:
            allocator.trim_heap()
        self.step_count += 1

    def on_train_end(self, logs: Any = None) -> None:
        allocator.trim_heap()
