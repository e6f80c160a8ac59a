"""Drops isolated low-confidence events, for sounds that occur only in bouts, such as the syllables of a song."""

from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Self

from pydantic import Field

from sedlm_keras.events import Event
from sedlm_keras.postprocessing.segmentation import shift_logit
from sedlm_keras.postprocessing.stored_model import StoredModel
from sedlm_keras.settings.schema import Fraction, NonNegative


class IsolatedEventFilter(StoredModel):
    """An event over `max_gap_seconds` from all others and from both ends of the recording needs `min_confidence`."""

    max_gap_seconds: Annotated[NonNegative, Field(alias="gap")]
    min_confidence: Annotated[Fraction, Field(alias="lone_confidence")]

    def shift_thresholds(self, event_log_odds: float) -> Self:
        return self.model_copy(update={"min_confidence": shift_logit(self.min_confidence, -event_log_odds)})

    def filter_events(self, events: Iterable[Event], get_duration: Callable[[], float]) -> Iterator[Event]:
        """`events` must be sorted and monophonic. `get_duration` returns the recording's seconds once they end."""
        pending_event = None
        previous_offset = 0.0
        for event in events:
            has_neighbor = event.onset - previous_offset <= self.max_gap_seconds
            if pending_event and has_neighbor:
                yield pending_event
            previous_offset = event.offset
            if has_neighbor or (event.confidence or 0) >= self.min_confidence:
                pending_event = None
                yield event
            else:
                pending_event = event
        if pending_event and get_duration() - previous_offset <= self.max_gap_seconds:
            yield pending_event
