"""Selects the hop, the analysis window and the sequence length from the timing and the frequencies of the events."""

from collections.abc import Sequence

import numpy as np

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.errors import SedlmError
from sedlm_keras.events import compute_gaps, group_by_label
from sedlm_keras.settings.schema import Settings

MIN_HOP_SECONDS = 0.0005
MAX_HOP_SECONDS = 0.024
MAX_LONG_EVENT_HOP_SECONDS = 0.05
LONG_EVENT_FRAMES = 40  # events that are longer than this at `MAX_HOP_SECONDS` get a longer hop, and so more context
MAX_HOP_PERIODS = 128  # of the events' frequency; a longer frame only averages the modulation of a high sound away
MIN_WINDOW_PERIODS = 3
MAX_HOPS_PER_WINDOW = 4
MIN_WINDOW_SAMPLES = 128
MIN_GAP_COUNT = 5  # with fewer, the lower quartile is a single gap
MIN_SEQUENCE_FRAMES = 64
MAX_SEQUENCE_FRAMES = 256
BOUNDARY_GAP_FRACTION = 1 / 7  # of the median event duration
MIN_ADJACENT_FRACTION = 0.3  # of the gaps
ADJACENT_EVENT_COUNT = 3  # in a sequence
RHYTHM_INTERVAL_COUNT = 4  # in a sequence
RHYTHM_TOLERANCE = 1.1
MIN_REGULAR_FRACTION = 0.3  # of the intervals; onsets at random times give 0.05
MIN_INTERVAL_COUNT = 30
MAX_UNTIMED_FRAMES = 16_384
FFT_FRIENDLY_SIZES = np.array([factor * 2**exponent for exponent in range(16) for factor in (2, 3)])


def collect_event_durations(recordings: Sequence[Recording]) -> np.ndarray:
    """Returns the non-zero event durations in seconds, or one second if there are none."""
    return np.array([event.seconds for recording in recordings for event in recording.events if event.seconds] or [1.0])


def select_hop_and_window(
    settings: Settings, recordings: Sequence[Recording], sample_rate: int, monophonic: bool, center_hz: float | None
) -> tuple[float, float]:
    """Returns `hop_seconds` and `window_seconds`, each a whole number of samples at `sample_rate`.

    `center_hz` is the median frequency of the low classes, or 0 if it is unknown. With None, only timing counts.
    """
    features = settings.features
    median_duration = float(np.median(collect_event_durations(recordings)))
    max_hop_seconds = MAX_HOP_SECONDS
    if center_hz is not None and not settings.network.causal:  # a stream's latency is a multiple of the hop
        max_hop_seconds = np.clip(median_duration / LONG_EVENT_FRAMES, MAX_HOP_SECONDS, MAX_LONG_EVENT_HOP_SECONDS)
    target_seconds = min(_estimate_hop_seconds(recordings, monophonic), max_hop_seconds)
    resolving_seconds = 0.0
    if center_hz:
        # The window must resolve the low classes, as far as their duration allows.
        resolving_seconds = min(MIN_WINDOW_PERIODS / center_hz, median_duration, 2 * MAX_HOP_SECONDS)
        modulation_seconds = max(MAX_HOP_PERIODS / center_hz, median_duration / 32, MIN_HOP_SECONDS)
        target_seconds = max(min(target_seconds, modulation_seconds), resolving_seconds / MAX_HOPS_PER_WINDOW)

    if features.hop_seconds or features.window_seconds:
        hop_seconds = features.hop_seconds or min(target_seconds, features.window_seconds or np.inf)
        hop_samples = max(2, round(hop_seconds * sample_rate))
    else:
        sizes = FFT_FRIENDLY_SIZES[max(2, max_hop_seconds * sample_rate) >= FFT_FRIENDLY_SIZES]
        hop_samples = int(sizes[np.abs(np.log(sizes / (target_seconds * sample_rate))).argmin()])
    if features.window_seconds:
        window_samples = max(hop_samples, round(features.window_seconds * sample_rate))
    else:
        hop_count = int(np.clip(round(resolving_seconds * sample_rate / hop_samples), 2, MAX_HOPS_PER_WINDOW))
        window_samples = max(hop_count * hop_samples, MIN_WINDOW_SAMPLES)
    return hop_samples / sample_rate, window_samples / sample_rate


def select_context_seconds(recordings: Sequence[Recording], monophonic: bool) -> float:
    """Returns the duration that a sequence needs to show an event's neighbors, or 0 if those say little about it."""
    if select_boundary_gap_seconds(recordings, monophonic):
        return ADJACENT_EVENT_COUNT * float(np.median(collect_event_durations(recordings)))
    # The order and the timing of separate monophonic events are left to the bigram model of post-processing.
    return 0 if monophonic else RHYTHM_INTERVAL_COUNT * _measure_rhythm_seconds(recordings)


def _measure_rhythm_seconds(recordings: Sequence[Recording]) -> float:
    """Returns the median interval between onsets of one class if successive intervals tend to be equal, or else 0."""
    sequences = [events for recording in recordings for events in group_by_label(recording.events).values()]
    intervals = [np.diff(np.unique([event.onset for event in events])) for events in sequences]
    log_ratios = np.concatenate([[], *(np.diff(np.log(sequence)) for sequence in intervals)])
    is_regular = np.abs(log_ratios) < np.log(RHYTHM_TOLERANCE)
    if len(is_regular) < MIN_INTERVAL_COUNT or is_regular.mean() < MIN_REGULAR_FRACTION:
        return 0
    return float(np.median(np.concatenate(intervals)))


def select_boundary_gap_seconds(recordings: Sequence[Recording], monophonic: bool) -> float:
    """Returns the gap to which training targets widen the boundaries of adjacent events, or 0 if those are rare."""
    boundary_gap_seconds = BOUNDARY_GAP_FRACTION * float(np.median(collect_event_durations(recordings)))
    gap_seconds = np.array(_collect_gaps(recordings, monophonic))
    if len(gap_seconds) < MIN_GAP_COUNT or np.mean(gap_seconds < boundary_gap_seconds) < MIN_ADJACENT_FRACTION:
        return 0
    return round(boundary_gap_seconds, 6)


def select_sequence_frames(
    requested_frames: int | None, recordings: Sequence[Recording], hop_seconds: float, context_seconds: float
) -> int:
    """Returns the frame count of a training sequence. A recording without event times must fit in one."""
    if recordings[0].has_timestamps:
        long_event_frames = np.percentile(collect_event_durations(recordings), 75) / hop_seconds
        frame_count = 32 * np.ceil(max(long_event_frames / 20, context_seconds / hop_seconds / 32))
        return requested_frames or int(np.clip(frame_count, MIN_SEQUENCE_FRAMES, MAX_SEQUENCE_FRAMES))
    longest = max(recordings, key=lambda recording: recording.seconds)
    frame_count = int(longest.seconds / hop_seconds) + 2
    max_frame_count = requested_frames or MAX_UNTIMED_FRAMES
    if frame_count > max_frame_count:
        raise SedlmError(
            f"{longest.path}: has {frame_count:,} frames, but without times a sequence holds a whole recording and at "
            f"most {max_frame_count:,}; cut it into shorter ones, or raise features.hop_seconds"
        )
    return requested_frames or max(frame_count, MIN_SEQUENCE_FRAMES)


def _estimate_hop_seconds(recordings: Sequence[Recording], monophonic: bool) -> float:
    """Returns a hop that gives several frames to short events and to short gaps between events."""
    durations = collect_event_durations(recordings)
    median_duration = float(np.median(durations))
    gap_seconds = _collect_gaps(recordings, monophonic)
    short_gap = float(np.quantile(gap_seconds, 0.25, method="lower")) if len(gap_seconds) >= MIN_GAP_COUNT else np.inf
    hop_for_gaps = max(short_gap / 8, median_duration / 32) if monophonic else max(short_gap / 3, median_duration / 16)
    hop_for_events = min(median_duration / 8, np.percentile(durations, 10) / 3)
    return float(max(min(hop_for_events, hop_for_gaps), MIN_HOP_SECONDS))


def _collect_gaps(recordings: Sequence[Recording], monophonic: bool) -> list[float]:
    """Returns the seconds between consecutive events: of any class if `monophonic`, otherwise of the same class."""
    if monophonic:
        return [max(gap, 0) for recording in recordings for gap in compute_gaps(recording.events)]
    sequences = [events for recording in recordings for events in group_by_label(recording.events).values()]
    return [gap for events in sequences for gap in compute_gaps(events) if gap >= 0]
