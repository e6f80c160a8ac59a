"""A moving average of the weights, and validation with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import keras
import numpy as np

from sedlm_keras.training.progress import TrainingProgress
from sedlm_keras.training.validation import FrameValidator

UPDATE_INTERVAL_STEPS = 8
# Over more steps the weights drift so far that the averaged batch statistics no longer fit the averaged kernels.
MAX_WINDOW_STEPS = 400


class WeightAveraging(keras.callbacks.Callback):
    """Averages over about the last `fraction` of the steps. Unlike the optimizer's EMA, it covers batch statistics."""

    def __init__(self, fraction: float, progress: TrainingProgress) -> None:
        super().__init__()
        self.fraction = fraction
        self.progress = progress
        self.weights: list[np.ndarray] = []

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if self.fraction and self.progress.step % UPDATE_INTERVAL_STEPS == 0:
            window_steps = min(self.fraction * self.progress.step, MAX_WINDOW_STEPS)
            update_rate = min(1, UPDATE_INTERVAL_STEPS / window_steps)
            current_weights = self.model.get_weights()
            pairs = zip(self.weights or current_weights, current_weights, strict=True)
            self.weights = [average + update_rate * (current - average) for average, current in pairs]

    @contextmanager
    def swap_in(self) -> Iterator[None]:
        """Gives the model the averaged weights inside the context."""
        current_weights = self.model.get_weights()
        self.model.set_weights(self.weights or current_weights)
        yield
        self.model.set_weights(current_weights)


class ValidationCallback(keras.callbacks.Callback):
    """Adds the validation scores of the averaged weights to each epoch's logs."""

    def __init__(self, validator: FrameValidator, averaging: WeightAveraging) -> None:
        super().__init__()
        self.validator = validator
        self.averaging = averaging

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        with self.averaging.swap_in():
            logs.update(self.validator.validate())
