"""The progress bar and TensorBoard's logs."""

import logging
import math
import time
from typing import Any

import keras
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from sedlm_keras.console import stderr_console
from sedlm_keras.events import frames_to_events
from sedlm_keras.plotting import figure_to_bytes, plot_timeline
from sedlm_keras.settings.resolved import FeatureSpec
from sedlm_keras.training.callbacks.scheduled_sampling import ScheduledSampling
from sedlm_keras.training.event_file import EventFileWriter
from sedlm_keras.training.progress import TrainingProgress
from sedlm_keras.training.validation import FrameValidator

logger = logging.getLogger(__name__)

IMAGE_INTERVAL_SECONDS = 60
TEACHER_RATIO_INTERVAL = 0.1
SCORE_TITLES = {
    "loss": "loss",
    "val_f1": "validation F1",
    "val_error_rate": "error rate",
    "val_token_error_rate": "token error rate",
    "teacher_ratio": "teacher ratio",
}


def _format_duration(seconds: float) -> str:
    return f"{int(seconds // 60)}:{int(seconds % 60):02}" if math.isfinite(seconds) else "?"


class ProgressBar(keras.callbacks.Callback):
    """Shows a bar on a terminal, and logs one line per epoch elsewhere. Enter `bar` while training runs."""

    def __init__(self, progress: TrainingProgress) -> None:
        super().__init__()
        self.progress = progress
        self.summary = "first epoch"
        self.is_visible = stderr_console.is_terminal and logger.isEnabledFor(logging.INFO)
        columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}")
        self.bar = Progress(*columns, console=stderr_console, refresh_per_second=2, disable=not self.is_visible)
        self.task = self.bar.add_task("compiling", total=1)

    def _format_status(self) -> str:
        return f"{self.summary}, at most {_format_duration(self.progress.estimate_remaining_seconds())} left"

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.bar.update(self.task, completed=self.progress.fraction, description=self._format_status())

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        scores = ", ".join(f"{title} {logs[name]:.3f}" for name, title in SCORE_TITLES.items() if name in logs)
        self.summary = f"epoch {epoch + 1}: {scores}"
        self.bar.update(self.task, description=self._format_status())
        if not self.is_visible:
            logger.info("%3.0f%% %s", 100 * self.progress.fraction, self._format_status())


class TensorBoardLogger(keras.callbacks.Callback):
    """Writes each epoch's logs by training step, and periodically an image of the validator's example."""

    def __init__(
        self, writer: EventFileWriter, progress: TrainingProgress, validator: FrameValidator, features: FeatureSpec
    ) -> None:
        super().__init__()
        self.writer = writer
        self.progress = progress
        self.validator = validator
        self.features = features
        self.last_image_time = -math.inf

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.writer.write_scalars(logs, self.progress.step)
        example = self.validator.example
        if example and (self.model.stop_training or time.monotonic() > self.last_image_time + IMAGE_INTERVAL_SECONDS):
            hop_seconds = self.features.hop_seconds
            figure = plot_timeline(
                example.features,
                len(example.features) * hop_seconds,
                frames_to_events(example.targets, self.validator.labels, hop_seconds),
                frames_to_events(example.probabilities, self.validator.labels, hop_seconds),
                use_decibels=not self.features.ready_made,
            )
            self.writer.write_image("validation", figure_to_bytes(figure, "png"), self.progress.step)
            self.last_image_time = time.monotonic()


class TeacherRatioLogger(keras.callbacks.Callback):
    """Logs the teacher ratio whenever it has changed by `TEACHER_RATIO_INTERVAL`: it can anneal within one epoch."""

    def __init__(self, writer: EventFileWriter, progress: TrainingProgress, sampling: ScheduledSampling) -> None:
        super().__init__()
        self.writer = writer
        self.progress = progress
        self.sampling = sampling
        self.logged_ratio = math.inf

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        ratio = self.sampling.ratio
        if abs(ratio - self.logged_ratio) >= TEACHER_RATIO_INTERVAL:
            self.logged_ratio = ratio
            self.writer.write_scalars({"teacher_ratio_by_step": ratio}, self.progress.step)
            if not stderr_console.is_terminal:
                logger.info(
                    "%3.0f%% step %d: teacher ratio %.2f", 100 * self.progress.fraction, self.progress.step, ratio
                )
