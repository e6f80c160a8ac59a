"""Point annotations: events without a duration, such as drum strokes or pulses, which are trained as short events."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.events import Event, group_by_label, sort_events

MIN_POINT_FRACTION = 0.9  # of a label's events
MAX_POINT_SECONDS = 0.05


@dataclass(frozen=True)
class PointLabels:
    """The labels that are annotated as points, and the duration in `seconds` that stands for a point."""

    labels: tuple[str, ...] = ()
    seconds: float = MAX_POINT_SECONDS

    @classmethod
    def from_recordings(cls, recordings: Sequence[Recording]) -> Self:
        """A point lasts half of a short interval between two of its label, so that frames can separate them."""
        events = [event for recording in recordings for event in recording.events]
        event_counts = Counter(event.label for event in events)
        point_counts = Counter(event.label for event in events if not event.seconds)
        labels = [label for label, count in point_counts.items() if count >= MIN_POINT_FRACTION * event_counts[label]]
        intervals = [
            interval
            for recording in recordings
            for label, class_events in group_by_label(recording.events).items()
            if label in labels
            for interval in np.diff([event.onset for event in class_events])
            if interval > 0
        ]
        short_interval = float(np.quantile(intervals, 0.25)) if intervals else np.inf
        return cls(tuple(sorted(labels)), min(short_interval / 2, MAX_POINT_SECONDS))

    def widen_points(self, recordings: Sequence[Recording]) -> list[Recording]:
        """Returns `recordings` with each point replaced by an event that is centered on it."""
        if not self.labels:
            return list(recordings)
        return [replace(recording, events=self._widen_events(recording)) for recording in recordings]

    def _widen_events(self, recording: Recording) -> list[Event]:
        events = []
        for label, class_events in group_by_label(recording.events).items():
            intervals = np.diff([-np.inf, *(event.onset for event in class_events), np.inf])
            half_widths = np.minimum(np.minimum(intervals[:-1], intervals[1:]) / 3, self.seconds / 2)
            for event, half_width in zip(class_events, half_widths.tolist(), strict=True):
                margin = half_width if label in self.labels and not event.seconds else 0
                offset = min(event.offset + margin, recording.seconds) if margin else event.offset
                events.append(replace(event, onset=max(event.onset - margin, 0), offset=offset))
        return sort_events(events)
