"""One annotated recording, or a segment of one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from sedlm_keras.audio.reading import array_to_blocks, read_blocks
from sedlm_keras.audio.resampling import resample_blocks
from sedlm_keras.events import Event, Span


@dataclass(frozen=True, eq=False)
class Recording:
    """The times of `events` and `unannotated_spans` are relative to `start`, the offset in seconds within the audio.

    `unannotated_spans` are excluded from losses and scores. The signal is the audio file at `path`,
    or `samples` at `sample_rate` Hz, or precomputed `features` of shape (frames, bands); scoring needs none of them.
    If `has_timestamps` is false, only the order of `events` is known, and their times are evenly spaced.
    """

    name: str
    events: list[Event]
    seconds: float
    unannotated_spans: list[Span] = field(default_factory=list)
    path: Path | None = None
    sample_rate: int = 0
    start: float = 0
    samples: np.ndarray | None = None
    features: np.ndarray | None = None
    has_timestamps: bool = True

    def read_blocks(self, sample_rate: int) -> Iterator[np.ndarray]:
        """The audio as mono float32 blocks at `sample_rate` Hz."""
        if self.samples is None:
            return read_blocks(self.path or Path(), sample_rate, start=self.start, seconds=self.seconds)
        start_index = round(self.start * self.sample_rate)
        samples = self.samples[start_index : start_index + round(self.seconds * self.sample_rate)]
        return resample_blocks(array_to_blocks(samples), self.sample_rate, sample_rate)

    def read_excerpt(self, start: float, end: float, sample_rate: int) -> np.ndarray:
        """The mono samples from `start` to `end` seconds, at `sample_rate` Hz."""
        segment = replace(self, start=self.start + start, seconds=end - start)
        return np.concatenate(list(segment.read_blocks(sample_rate)))

    def slice_segment(self, start: float, end: float) -> "Recording":
        """The segment from `start` to `end` seconds, with its annotations clipped to it."""

        def clip_span(onset: float, offset: float) -> Span:
            return max(onset, start) - start, min(offset, end) - start

        def clip_event(event: Event) -> Event:
            onset, offset = clip_span(*event.span)
            return replace(event, onset=onset, offset=offset)

        def overlaps_segment(onset: float, offset: float) -> bool:
            return onset < end and (offset > start or onset == start)

        features = self.features
        if features is not None:
            frame_rate = len(features) / self.seconds
            features = features[round(start * frame_rate) : round(end * frame_rate)]
        return replace(
            self,
            events=[clip_event(event) for event in self.events if overlaps_segment(*event.span)],
            unannotated_spans=[clip_span(*span) for span in self.unannotated_spans if overlaps_segment(*span)],
            start=self.start + start,
            seconds=end - start,
            features=features,
        )


def collect_labels(recordings: Iterable[Recording]) -> list[str]:
    """The distinct event labels of `recordings`, sorted."""
    return sorted({event.label for recording in recordings for event in recording.events})
