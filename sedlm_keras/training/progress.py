"""The position in the training schedule, by steps or by time, so that schedules end when the budget does."""

import math
import time
from dataclasses import dataclass, field
from typing import NamedTuple

from sedlm_keras.runs.run import History


class _Origin(NamedTuple):
    """The point from which progress is interpolated."""

    step: int
    time: float
    fraction: float


@dataclass
class TrainingProgress:
    """`fraction` rises from 0 to 1, which it reaches at `last_step` or at `deadline`, whichever comes first.

    During training only `ProgressCallback` changes it. The other callbacks read it.
    """

    step: int = 0
    fraction: float = 0
    last_step: float = math.inf
    deadline: float = math.inf  # in `time.monotonic()`
    early_stop_step: int | None = None  # replaces `last_step` once validation has stopped improving
    history: History = field(default_factory=list)
    _origin: _Origin | None = field(default=None, repr=False)

    def advance_step(self) -> None:
        """The time is measured from the end of the first step, which includes compilation."""
        self.step += 1
        now = time.monotonic()
        origin = self._origin = self._origin or _Origin(self.step - 1, now, self.fraction)
        step_fraction = (self.step - origin.step) / max((self.early_stop_step or self.last_step) - origin.step, 1)
        time_fraction = (now - origin.time) / (self.deadline - origin.time) if self.deadline > now else 1
        elapsed = max(step_fraction, time_fraction)
        self.fraction = 1 if elapsed >= 1 else max(self.fraction, origin.fraction + (1 - origin.fraction) * elapsed)

    def finish_within(self, step_count: int) -> None:
        """Compresses the rest of the schedule into at most `step_count` steps."""
        self.early_stop_step = int(min(self.last_step, self.step + step_count))
        self._origin = _Origin(self.step, time.monotonic(), self.fraction)

    def has_reached(self, fraction: float) -> bool:
        return self.fraction >= fraction - 1e-9

    def estimate_remaining_seconds(self) -> float:
        if not self._origin or self.fraction <= self._origin.fraction:
            return math.inf
        return (time.monotonic() - self._origin.time) * (1 - self.fraction) / (self.fraction - self._origin.fraction)
