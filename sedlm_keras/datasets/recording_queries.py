"""Queries on the metadata of recordings."""

from collections.abc import Sequence

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.events import Span, invert_spans


def sort_recordings(recordings: Sequence[Recording]) -> list[Recording]:
    """Returns `recordings` in an order that does not depend on the row order of an annotation table."""
    return sorted(recordings, key=lambda recording: (recording.name, str(recording.path), recording.start))


def find_pauses(recording: Recording) -> list[Span]:
    """Returns the annotated spans of `recording` that contain no event."""
    event_spans = [(event.onset, event.offset) for event in recording.events]
    return invert_spans([*event_spans, *recording.unannotated_spans], recording.seconds)
