"""The learning rate schedule."""

import math
from typing import Any

import keras

from sedlm_keras.settings.resolved import TrainingSpec
from sedlm_keras.training.progress import TrainingProgress

WARM_UP_START = 0.1  # of the learning rate


def compute_learning_rate(spec: TrainingSpec, fraction: float) -> float:
    """Returns the learning rate at `fraction` of the schedule: a linear warm-up, times an optional cosine decay."""
    learning_rate = spec.learning_rate
    if fraction < spec.warm_up:
        learning_rate *= WARM_UP_START + (1 - WARM_UP_START) * fraction / spec.warm_up
    if spec.decay == "cosine":
        learning_rate *= (1 + math.cos(math.pi * fraction)) / 2
    return learning_rate


class LearningRateScheduler(keras.callbacks.Callback):
    def __init__(self, spec: TrainingSpec, progress: TrainingProgress) -> None:
        super().__init__()
        self.spec = spec
        self.progress = progress
        self.learning_rate = math.nan

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        learning_rate = compute_learning_rate(self.spec, self.progress.fraction)
        if learning_rate != self.learning_rate:  # an assignment synchronizes the backend
            self.model.optimizer.learning_rate = self.learning_rate = learning_rate

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        logs["learning_rate"] = self.learning_rate
