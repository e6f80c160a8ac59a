"""The budget and the hooks of one training call."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True, kw_only=True)
class TrainingContext:
    """What a caller decides about training, apart from its data and settings.

    Attributes:
        max_minutes: The time budget of the whole schedule. A resumed or paused run gets its fraction of it.
        start_time: The `time.monotonic()` from which the budget counts.
        start_fraction: The fraction of the schedule that the given model has already trained.
        stop_fraction: The fraction of the schedule at which training pauses, ready to resume.
        resume_from: A paused run whose checkpoint this one continues.
        cache_directory: A feature cache, unless `data.cache` names one.
        log_directory: For TensorBoard. Default: `logs` in the run.
        computes_psds: Whether the validation scores include PSDS.
        is_intermediate: Whether the run is a fold or a trial, which gets neither `report.html` nor ONNX graphs.
        callbacks: Additional Keras callbacks.
    """

    max_minutes: float | None = None
    start_time: float = field(default_factory=lambda: time.monotonic())
    start_fraction: float = 0
    stop_fraction: float = 1
    resume_from: Path | None = None
    cache_directory: Path | None = None
    log_directory: Path | None = None
    computes_psds: bool = False
    is_intermediate: bool = False
    callbacks: Sequence[Any] = ()
