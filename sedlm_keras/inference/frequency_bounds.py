"""Measures the frequency bounds of detections while a recording passes through a detector."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from sedlm_keras.audio.chunks import RowQueue
from sedlm_keras.audio.stft import Blocks
from sedlm_keras.events import Event
from sedlm_keras.features.band_edges import BandEdgeFinder, SoundSpectra
from sedlm_keras.features.class_ranges import ClassRanges
from sedlm_keras.features.extractors import FeatureExtractor
from sedlm_keras.features.frame_history import FrameHistory
from sedlm_keras.features.sources import AudioSource

ACTIVITY_THRESHOLD = 0.25
CONTEXT_FRAMES = 512  # on each side of an event, in which its background is measured
MAX_BACKGROUND_FRAMES = 32
MIN_BACKGROUND_FRAMES = 8
EVENTS_PER_BATCH = 256


class FrequencyBoundsEstimator:
    """Serves one recording, whose features pass through `record_features` and its output through `record_activity`.

    With `causal`, only the frames up to an event's offset are used, so that no event is delayed.
    """

    def __init__(
        self,
        extractor: FeatureExtractor,
        labels: Sequence[str],
        class_ranges: ClassRanges,
        source: AudioSource,
        *,
        causal: bool,
    ) -> None:
        self._extractor = extractor
        self._source = source
        self._class_indices = {label: index for index, label in enumerate(labels)}
        self._class_ranges = class_ranges
        self._lookahead_frames = 0 if causal else CONTEXT_FRAMES
        self._features = RowQueue()
        self._history = FrameHistory(len(extractor.band_centres_hz), len(labels))

    def record_features(self, features: Blocks) -> Iterator[np.ndarray]:
        for block in features:
            self._features.append_block(block)
            yield block

    def record_activity(self, probabilities: Blocks) -> Iterator[np.ndarray]:
        """Yields the same frames, each once the history holds the context after it."""
        history = self._history
        delayed_blocks: deque[tuple[int, np.ndarray]] = deque()
        for block in probabilities:
            for start in range(0, len(block), history.max_block_frames):
                piece = block[start : start + history.max_block_frames]
                power = self._extractor.features_to_power(self._features.pop_rows(len(piece)))
                history.append_block(power, self._find_activity(piece))
                delayed_blocks.append((history.frame_count + self._lookahead_frames, piece))
                while delayed_blocks and delayed_blocks[0][0] <= history.frame_count:
                    yield delayed_blocks.popleft()[1]
        yield from (piece for _, piece in delayed_blocks)

    def add_bounds(self, events: Iterable[Event], *, live: bool = False) -> Iterator[Event]:
        """Yields `events` with their bounds and the source's channel. With `live`, each is yielded at once."""
        spec = self._extractor.spec
        edge_finder = BandEdgeFinder(self._extractor)
        measurements = ((event, self._measure_spectra(event)) for event in events)
        while batch := list(islice(measurements, 1 if live else EVENTS_PER_BATCH)):
            expected_hz = [self._class_ranges.get(event.label, (spec.min_hz, spec.max_hz)) for event, _ in batch]
            ranges_hz = edge_finder.find_ranges([spectra for _, spectra in batch], np.array(expected_hz, float))
            ranges_hz = np.minimum(ranges_hz.round(), self._source.nyquist_hz).tolist()
            for (event, _), (low_hz, high_hz) in zip(batch, ranges_hz, strict=True):
                yield Event(*event.span, event.label, event.confidence, low_hz, high_hz, self._source.channel)

    def _find_activity(self, probabilities: np.ndarray) -> np.ndarray:
        if probabilities.shape[1] == len(self._class_indices):
            return probabilities > ACTIVITY_THRESHOLD
        return np.zeros((len(probabilities), len(self._class_indices)), bool)  # CTC's tokens mark only boundaries

    def _measure_spectra(self, event: Event) -> SoundSpectra:
        history = self._history
        hop_seconds = self._extractor.spec.hop_seconds
        onset_frame = min(int(event.onset / hop_seconds + 0.5), history.frame_count - 1)
        offset_frame = max(int(event.offset / hop_seconds + 0.5), onset_frame + 1)
        first, start, stop, last = history.find_rows(
            onset_frame - CONTEXT_FRAMES, onset_frame, offset_frame, offset_frame + self._lookahead_frames
        )
        if start == stop:  # a long passage without a pause has displaced the event's frames
            silence = np.zeros(history.power.shape[1], "float32")
            return SoundSpectra(silence, 1, silence, 1, silence, 1)
        class_index = self._class_indices[event.label]
        power = history.power[start:stop]
        mean = np.add.reduce(power) / len(power)
        isolated_mean = mean
        isolated_count = len(power)
        candidate_masks = [history.active_counts[first:last] == 0]
        other_counts = history.active_counts[start:stop] - history.activity[start:stop, class_index]
        if np.count_nonzero(other_counts):
            isolated_rows = np.flatnonzero(other_counts == other_counts.min())
            isolated_count = len(isolated_rows)
            isolated_mean = np.add.reduce(power[isolated_rows]) / isolated_count
            # The classes that overlap even those frames are part of the background.
            other_classes = history.activity[start + isolated_rows[isolated_count // 2]].copy()
            other_classes[class_index] = False
            if other_classes.any():
                activity = history.activity[first:last]
                candidate_masks.insert(0, activity[:, other_classes].all(1) & ~activity[:, class_index])
        rows = _select_background_rows(candidate_masks, start - first, stop - first)
        background = history.power[first:last].take(rows, 0)
        background.sort(0)
        return SoundSpectra(mean, len(power), isolated_mean, isolated_count, background[len(rows) // 2], len(rows))


def _select_background_rows(candidate_masks: list[np.ndarray], start: int, stop: int) -> np.ndarray:
    """The rows next to `start:stop` in the first mask that has enough outside that range, or else a sample of all."""
    for mask in candidate_masks:
        mask[start:stop] = False
        rows = mask.nonzero()[0]
        if len(rows) >= MIN_BACKGROUND_FRAMES:
            # Every other row, since adjacent frames overlap.
            end = max(int(rows.searchsorted(start)) + MAX_BACKGROUND_FRAMES, 2 * MAX_BACKGROUND_FRAMES)
            return rows[:end][-2 * MAX_BACKGROUND_FRAMES :: 2]
    return np.arange(0, len(mask), 1 + len(mask) // MAX_BACKGROUND_FRAMES)
