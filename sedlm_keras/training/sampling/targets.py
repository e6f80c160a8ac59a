"""The frame targets of a feature store."""

import tempfile
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sedlm_keras.events import events_to_frames
from sedlm_keras.features.store import FeatureStore
from sedlm_keras.metrics.unannotated import compute_scored_frame_mask
from sedlm_keras.training.sampling.adjacent_events import separate_adjacent_events

FRAMES_PER_BLOCK = 1 << 16
FULL_ACTIVITY = 255


@dataclass(frozen=True)
class FrameTargets:
    activity: np.ndarray  # (frame_count, class_count) uint8: the covered fraction of a frame, times FULL_ACTIVITY
    is_annotated: np.ndarray  # (frame_count,)

    @cached_property
    def is_background(self) -> np.ndarray:
        """(frame_count,): the annotated frames without an event."""
        return np.asarray(self.is_annotated & ~self.activity.any(1))

    def get_activity(self, frames: np.ndarray | slice) -> np.ndarray:
        """Returns the targets of `frames` as float32 from 0 to 1."""
        return self.activity[frames] / np.float32(FULL_ACTIVITY)


def build_frame_targets(store: FeatureStore, labels: list[str]) -> FrameTargets:
    """The activity is memory-mapped, since it can be larger than the features."""
    hop_seconds = store.hop_seconds
    with tempfile.TemporaryFile() as file:
        activity = np.asarray(np.memmap(file, "uint8", "w+", shape=(len(store.features), len(labels))))
    is_annotated = np.zeros(len(store.features), bool)
    for index, recording in enumerate(store.recordings):
        frames = store.get_frames(index)
        events = separate_adjacent_events(recording.events, hop_seconds)
        spans = np.array([(event.onset, event.offset) for event in events]).reshape(-1, 2) / hop_seconds
        for start in range(0, frames.stop - frames.start, FRAMES_PER_BLOCK):
            block = activity[frames][start : start + FRAMES_PER_BLOCK]
            indices = np.flatnonzero((spans[:, 0] <= start + len(block)) & (spans[:, 1] >= start))
            coverage = events_to_frames(
                [events[i] for i in indices], labels, hop_seconds, len(block), first_frame=start
            )
            block[:] = np.round(FULL_ACTIVITY * coverage)
        is_annotated[frames] = compute_scored_frame_mask(
            recording.unannotated_spans, frames.stop - frames.start, hop_seconds
        )
    return FrameTargets(activity, is_annotated)
