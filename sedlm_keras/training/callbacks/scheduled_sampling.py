"""Scheduled sampling: annealing the probability with which the SEDLM cell reads the targets."""

import math
from collections.abc import Callable
from typing import Any

import keras

from sedlm_keras.layers import TeacherForcing

ANNEALING_END = 4.0  # the value of gamma times epochs at which every decaying curve is at most 0.05
CURVES: dict[str, Callable[[float], float]] = {
    "published": lambda x: 1 - math.tanh(x / 2),  # equals the paper's 1 - (2 / (1 + exp(-x)) - 1)
    "linear": lambda x: 1 - x / ANNEALING_END,
    "inverse_sigmoid": lambda x: (1 - math.tanh(x - ANNEALING_END / 2)) / 2,
    "constant": lambda x: 1.0,
}


def find_teacher_forcing_layers(model: keras.Model) -> list[TeacherForcing]:
    return [layer for layer in model._flatten_layers() if isinstance(layer, TeacherForcing)]


class ScheduledSampling(keras.callbacks.Callback):
    """Anneals the ratio of the model's `TeacherForcing` layers before each batch, and logs it as `teacher_ratio`.

    Args:
        kind: The curve: "published" (the default), "linear", "inverse_sigmoid" or "constant".
        gamma: The annealing speed per epoch. The curves reach 0.05 by 4 / `gamma` epochs. Default: 10 / 120.
        min_ratio: The lower bound of the ratio, from 0 to 1. Default: 0.05.
        max_ratio: The upper bound of the ratio, from `min_ratio` to 1. Default: 0.9.
        epochs_done: A function that returns the fractional epoch. Default: it is counted from the batches of `fit`.

    >>> model.fit([features, targets], targets, epochs=50, callbacks=[ScheduledSampling("linear", gamma=0.2)])
    """

    def __init__(
        self,
        kind: str = "published",
        *,
        gamma: float = 10 / 120,
        min_ratio: float = 0.05,
        max_ratio: float = 0.9,
        epochs_done: Callable[[], float] | None = None,
    ) -> None:
        if kind not in CURVES:
            raise ValueError(f"`kind` must be one of {list(CURVES)}. Received: {kind!r}")
        if not 0 <= min_ratio <= max_ratio <= 1:
            raise ValueError(f"Ratios must be 0 <= min_ratio <= max_ratio <= 1. Received: {min_ratio}, {max_ratio}")
        super().__init__()
        self.kind = kind
        self.gamma = gamma
        self.min_ratio = min_ratio
        self.max_ratio = max_ratio
        self.epochs_done = epochs_done
        self.ratio = math.nan  # of the current batch

    def compute_ratio(self, epoch: float) -> float:
        """Returns the teacher ratio at a fractional `epoch`."""
        return min(self.max_ratio, max(self.min_ratio, CURVES[self.kind](self.gamma * epoch)))

    def on_train_begin(self, logs: Any = None) -> None:
        if not find_teacher_forcing_layers(self.model):
            raise ValueError("ScheduledSampling needs a model with a TeacherForcing layer.")
        self._steps_per_epoch = self.params.get("steps") or math.inf
        self.ratio = math.nan

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._epoch = epoch

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        epoch = self.epochs_done() if self.epochs_done else self._epoch + batch / self._steps_per_epoch
        ratio = self.compute_ratio(epoch)
        if ratio != self.ratio:
            # On JAX, only an access through `self.model` synchronizes the weights with the compiled step.
            for layer in find_teacher_forcing_layers(self.model):
                layer.ratio.assign(ratio)
        self.ratio = ratio
        self._batch = batch

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if self._steps_per_epoch == math.inf:  # a generator's length is known only after the first epoch
            self._steps_per_epoch = self._batch + 1
        if logs is not None:
            logs["teacher_ratio"] = self.ratio
