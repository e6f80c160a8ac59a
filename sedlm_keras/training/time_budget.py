"""The deadline of the training schedule, within a command's time budget."""

import time
from typing import Any

import keras

from sedlm_keras.errors import TrainingError
from sedlm_keras.training.context import TrainingContext
from sedlm_keras.training.progress import TrainingProgress
from sedlm_keras.training.validation import FrameValidator

MIN_FINISHING_SECONDS = 5  # for calibration, the scores and the report
MIN_RESUMED_MINUTES = 0.5
MIN_STEP_COUNT = 5  # the first steps compile, so fewer than this show that no time was left for training
MIN_USABLE_FRACTION = 0.5  # a resumed run that is this far through its schedule may finish at once


def compute_deadline(
    context: TrainingContext, max_minutes: float, fraction: float, validator: FrameValidator, reserved_seconds: float
) -> float:
    """Returns the `time.monotonic()` at which a schedule that is at `fraction` ends, before the work that follows it.

    For a run that pauses, the deadline is extrapolated so that it reaches `context.stop_fraction` within its budget.
    """
    # The first pass compiles, which measures the machine. The second measures the size of the validation data.
    start_time = time.monotonic()
    validator.validate()
    compiled_time = time.monotonic()
    validator.validate()
    now = time.monotonic()
    finishing_seconds = MIN_FINISHING_SECONDS + 2 * (compiled_time - start_time) + 4 * (now - compiled_time)

    remaining_fraction = max(context.stop_fraction - fraction, 1e-9)
    minutes = max_minutes * remaining_fraction
    if context.stop_fraction == 1:
        minutes = max(minutes, min(max_minutes, MIN_RESUMED_MINUTES))
    remaining_seconds = context.start_time + 60 * minutes - finishing_seconds - reserved_seconds - now
    return now + remaining_seconds * (1 - fraction) / remaining_fraction


class TimeBudgetCheck(keras.callbacks.Callback):
    """Raises if the deadline comes before `MIN_STEP_COUNT` steps. No checkpoint records them, so the run resumes."""

    def __init__(self, progress: TrainingProgress) -> None:
        super().__init__()
        self.progress = progress
        self.required_step = progress.step + (MIN_STEP_COUNT if progress.fraction < MIN_USABLE_FRACTION else 0)

    def on_train_begin(self, logs: Any = None) -> None:
        self._check_deadline()

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self._check_deadline()

    def _check_deadline(self) -> None:
        progress = self.progress
        if progress.step < min(self.required_step, progress.last_step) and time.monotonic() >= progress.deadline:
            raise TrainingError(
                "reading the data and compiling used the whole time budget, so the run is not finished; "
                "repeat the command with a larger `max_minutes` (`trial_minutes` in a search) to resume it"
            )
