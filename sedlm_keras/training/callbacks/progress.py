"""The callback that advances the schedule, records the history and ends training."""

import logging
import math
import time
from typing import Any

import keras

from sedlm_keras.errors import TrainingError
from sedlm_keras.metrics.names import is_lower_better
from sedlm_keras.settings.resolved import TrainingSpec
from sedlm_keras.training.context import TrainingContext
from sedlm_keras.training.progress import TrainingProgress

logger = logging.getLogger(__name__)

COOL_DOWN_DIVISOR = 5  # after early stopping, a cosine schedule ends within this fraction of the steps so far


class ProgressCallback(keras.callbacks.Callback):
    """The only writer of `progress`. It follows the callbacks that add to the logs, and precedes those that read it."""

    def __init__(self, progress: TrainingProgress, spec: TrainingSpec, context: TrainingContext) -> None:
        super().__init__()
        self.progress = progress
        self.spec = spec
        self.context = context
        self.previous_seconds = progress.history[-1]["seconds"] if progress.history else 0

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self._check_finite(logs["loss"])
        self.progress.advance_step()
        if self.progress.has_reached(self.context.stop_fraction):
            self.model.stop_training = True

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._check_finite(sum(logs.values()))
        sign = -1 if is_lower_better(self.spec.monitor) else 1
        scores = [sign * entry[self.spec.monitor] for entry in [*self.progress.history, logs]]
        # Near the ideal score, the tolerance alone would accept many times the best epoch's error.
        best_error = (1 if sign > 0 else 0) - max(scores)
        tolerance = min(self.spec.tolerance, max(best_error, 0))
        self.progress.history.append(
            {
                "epoch": epoch + 1,
                "step": self.progress.step,
                "seconds": round(self.previous_seconds + time.monotonic() - self.context.start_time, 3),
                # Within the score's noise, later weights are the better trained ones.
                "best": bool(scores[-1] >= max(scores) - tolerance),
                **{name: float(value) for name, value in logs.items() if "/" not in name},
            }
        )
        epochs_since_best = len(scores) - 1 - scores.index(max(scores))
        if epochs_since_best >= self.spec.patience and not self.progress.early_stop_step:
            self._stop_early()

    def _stop_early(self) -> None:
        logger.info("Early stopping: %s has not improved for %d epochs.", self.spec.monitor, self.spec.patience)
        if self.spec.decay == "cosine":  # much of the gain comes while the learning rate decays
            self.progress.finish_within(max(1, self.progress.step // COOL_DOWN_DIVISOR))
        else:
            self.progress.fraction = 1
            self.model.stop_training = True

    def _check_finite(self, value: float) -> None:
        if not math.isfinite(value):
            raise TrainingError(f"training diverged at step {self.progress.step + 1}; lower training.learning_rate")
