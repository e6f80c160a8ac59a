"""Per-class power spectra of annotated events, each paired with the background of the same recording."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.datasets.recording_queries import find_pauses, sort_recordings
from sedlm_keras.events import Event, sort_events

Item = TypeVar("Item")

# Semitones from 16 Hz to 524 kHz: one grid for all sample rates.
BAND_EDGES_HZ = 16 * 2 ** (np.arange(15 * 12 + 1) / 12)
TOTAL_EVENT_COUNT = 160  # shared equally among the classes
MIN_EVENTS_PER_CLASS = 3
MIN_EXCERPT_SECONDS = 0.01
MAX_EXCERPT_SECONDS = 3.0
MAX_BACKGROUND_SECONDS = 0.25
MAX_WINDOW_SECONDS = 0.032
MIN_WINDOW_SAMPLES = 8
KAISER_BETA = 12
SIDE_LOBE_DB = -90  # of that window
MIN_EXCESS_DB = 6
DYNAMIC_RANGE_DB = 60


@dataclass(frozen=True)
class ClassSpectra:
    """Power spectral densities of one class, of shape (event_count, band_count), on `BAND_EDGES_HZ`.

    Both are 0 above a recording's Nyquist frequency. `background_power` is also 0 for a recording without a pause.
    """

    event_power: np.ndarray
    background_power: np.ndarray

    def compute_excess_power(self) -> np.ndarray:
        """Returns each event's power above its background, and 0 in bands where that is insignificant."""
        excess_power = self.event_power - self.background_power
        power_floor = np.maximum(
            excess_power.max(axis=1, keepdims=True) * 10 ** (-DYNAMIC_RANGE_DB / 10),
            self.event_power.max(axis=1, keepdims=True) * 10 ** (SIDE_LOBE_DB / 10),
        )
        exceeds_background = self.event_power > self.background_power * 10 ** (MIN_EXCESS_DB / 10)
        return np.where(exceeds_background & (excess_power > power_floor), excess_power, 0)


def select_evenly(items: Sequence[Item], max_count: int) -> list[Item]:
    """Returns at most `max_count` of `items`, at evenly spaced indices."""
    count = min(len(items), max_count)
    return [items[(2 * index + 1) * len(items) // (2 * count)] for index in range(count)]


def measure_class_spectra(recordings: Sequence[Recording]) -> dict[str, ClassSpectra]:
    """Measures a sample of each label's events. Rare labels get as large a sample as frequent ones."""
    events_by_label: dict[str, list[tuple[Recording, Event]]] = defaultdict(list)
    for recording in sort_recordings(recordings):
        for event in sort_events(recording.events):
            events_by_label[event.label].append((recording, event))
    spectra = {}
    for label, events in events_by_label.items():
        sample = select_evenly(events, max(TOTAL_EVENT_COUNT // len(events_by_label), MIN_EVENTS_PER_CLASS))
        event_power, background_power = zip(*(_measure_event(*pair) for pair in sample), strict=True)
        spectra[label] = ClassSpectra(np.array(event_power), np.array(background_power))
    return spectra


def _measure_event(recording: Recording, event: Event) -> tuple[np.ndarray, np.ndarray]:
    """Returns the band power of `event`, and that of the nearest of the recording's longest pauses."""
    event_seconds = min(max(event.seconds, MIN_EXCERPT_SECONDS), MAX_EXCERPT_SECONDS, recording.seconds)
    center = (event.onset + event.offset) / 2
    window_seconds = min(MAX_WINDOW_SECONDS, event_seconds / 2)
    event_power = _measure_excerpt(recording, center, event_seconds, window_seconds)

    # The outer quarters of a pause contain reverberation and annotation error.
    usable_pauses = [
        ((start + end) / 2, min((end - start) / 2, MAX_BACKGROUND_SECONDS))
        for start, end in find_pauses(recording)
        if end - start >= 2 * window_seconds
    ]
    if not (usable_pauses and recording.has_timestamps):
        return event_power, np.zeros_like(event_power)
    pause_center, pause_seconds = min(usable_pauses, key=lambda pause: (-pause[1], abs(pause[0] - center)))
    return event_power, _measure_excerpt(recording, pause_center, pause_seconds, window_seconds)


def _measure_excerpt(recording: Recording, center: float, seconds: float, window_seconds: float) -> np.ndarray:
    start = max(min(center - seconds / 2, recording.seconds - seconds), 0)
    samples = recording.read_excerpt(start, start + seconds, recording.sample_rate)
    window_samples = max(round(window_seconds * recording.sample_rate), MIN_WINDOW_SAMPLES)
    return compute_band_power(samples, recording.sample_rate, window_samples)


def compute_band_power(samples: np.ndarray, sample_rate: int, window_samples: int) -> np.ndarray:
    """Returns Welch's power spectral density of `samples`, averaged over each band of `BAND_EDGES_HZ`."""
    window = np.kaiser(min(window_samples, len(samples)), KAISER_BETA)
    frames = sliding_window_view(samples - samples.mean(), len(window))[:: max(len(window) // 3, 1)]
    fft_size = 2 ** len(window).bit_length()
    bin_power = (np.abs(np.fft.rfft(frames * window, fft_size)) ** 2).mean(axis=0) * 2 / (fft_size * window @ window)
    bin_edges_hz = np.minimum((np.arange(len(bin_power) + 1) - 0.5) * sample_rate / fft_size, sample_rate / 2)
    cumulative_power = np.interp(BAND_EDGES_HZ, bin_edges_hz, np.r_[0, bin_power.cumsum()])
    return np.diff(cumulative_power) / np.diff(BAND_EDGES_HZ)
