"""The interface of a post-processor, which converts model output to events, offline or block by block."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from sedlm_keras.errors import SedlmError
from sedlm_keras.events import Event, sort_events
from sedlm_keras.postprocessing.stored_model import StoredModel
from sedlm_keras.settings.schema import Positive

SENSITIVITY_EPSILON = 1e-4


class PostProcessor(StoredModel):
    labels: list[str]
    hop_seconds: Positive

    @property
    def columns(self) -> list[str]:
        """The name of each column of the model output."""
        return self.labels

    def with_sensitivity(self, sensitivity: float) -> Self:
        """Returns a copy for `sensitivity` from 0 to 1. Values above 0.5 raise recall and lower precision."""
        if not 0 <= sensitivity <= 1:
            raise SedlmError(f"the sensitivity must be from 0 to 1; received {sensitivity}")
        if sensitivity == 0.5:
            return self
        probability = min(max(sensitivity, SENSITIVITY_EPSILON), 1 - SENSITIVITY_EPSILON)
        return self.shift_thresholds(math.log(probability / (1 - probability)))

    @abstractmethod
    def shift_thresholds(self, event_log_odds: float) -> Self:
        """Returns a copy that behaves as if `event_log_odds` were added to the logit of every event."""

    @abstractmethod
    def stream(self, blocks: Iterable[np.ndarray]) -> Iterator[Event]:
        """Yields the events of consecutive probability `blocks`, each as soon as no later block can change it."""

    def decode(self, probabilities: np.ndarray, seconds: float = np.inf) -> list[Event]:
        """Returns the sorted events of `probabilities` (frame_count, column_count), clipped to `seconds`."""
        return sort_events(clip_events(self.stream([probabilities]), seconds))

    def iterate_class_scores(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Yields blocks of class activity scores from 0 to 1, of shape (frame_count, class_count)."""
        return iter(blocks)

    def count_output_errors(self, reference: Sequence[Event], probabilities: np.ndarray) -> dict[str, tuple[int, int]]:
        """Returns the error count and the reference count of each metric that is specific to this output type."""
        return {}

    def _create_event(
        self, onset_frame: float, offset_frame: float, class_index: float, confidence: float, first_frame: int = 0
    ) -> Event:
        """`onset_frame` and `offset_frame` are relative to `first_frame`."""
        onset = round((first_frame + onset_frame) * self.hop_seconds, 6)
        offset = round((first_frame + offset_frame) * self.hop_seconds, 6)
        return Event(onset, offset, self.labels[int(class_index)], round(confidence, 4))


def clip_events(events: Iterable[Event], seconds: float) -> Iterator[Event]:
    """Clips `events` to an audio duration of `seconds`, which the last frame may exceed."""
    max_offset = seconds * 1e6 // 1 / 1e6 if math.isfinite(seconds) else seconds
    for event in events:
        if event.onset < max_offset:
            yield replace(event, offset=max_offset) if event.offset > max_offset else event
