"""Each class's frequency range, and what a recording's bandwidth leaves of the classes."""

import logging
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from sedlm_keras.audio.mel import centres_to_edges
from sedlm_keras.errors import SedlmError, format_list

log = logging.getLogger(__name__)
ClassRanges = Mapping[str, Sequence[float]]  # label -> [low_hz, high_hz]
MAX_FRAMES = 2048  # per class and recording
MIN_BACKGROUND_FRAMES = 8
MIN_EXCESS_DB = 3
PEAK_FRACTION = 0.5  # of the class's largest excess in dB
MIN_BAND_FRACTION = 0.1


def measure_class_ranges(
    recordings: Iterable[tuple[np.ndarray, np.ndarray]], labels: Sequence[str], centres_hz: np.ndarray
) -> dict[str, list[float]]:
    """`{label: [low_hz, high_hz]}`: where each class exceeds the background of its recordings.

    Each of `recordings` is linear power (frames, bands) and boolean activity (frames, labels). A class that is never
    active, or never exceeds the background, gets the range of all bands.
    """
    excess_sums = np.zeros((len(labels), len(centres_hz)))
    recording_counts = np.zeros(len(labels))
    for power, activity in recordings:
        activity = np.asarray(activity, bool)
        active_counts = activity.sum(1)
        background = _sample_frames(power, active_counts == 0)
        for index in np.flatnonzero(activity.any(0)):
            is_alone = activity[:, index] & (active_counts == 1)
            event_power = _sample_frames(power, is_alone if is_alone.any() else activity[:, index])
            if len(background) >= MIN_BACKGROUND_FRAMES and event_power.any():
                excess_sums[index] += _compute_excess_db(event_power, background)
                recording_counts[index] += 1
    edges_hz = centres_to_edges(centres_hz)
    ranges = {}
    for label, excess_db in zip(labels, excess_sums / np.maximum(recording_counts, 1)[:, None], strict=True):
        threshold_db = PEAK_FRACTION * excess_db.max() if excess_db.max() >= MIN_EXCESS_DB else -np.inf
        indices = np.flatnonzero(excess_db >= threshold_db)
        ranges[label] = [round(float(edges_hz[indices[0]]), 1), round(float(edges_hz[indices[-1] + 2]), 1)]
    return ranges


def _sample_frames(power: np.ndarray, is_selected: np.ndarray) -> np.ndarray:
    indices = np.flatnonzero(is_selected)
    return np.asarray(power[indices[:: 1 + len(indices) // MAX_FRAMES]], "float64")


def _compute_excess_db(event_power: np.ndarray, background: np.ndarray) -> np.ndarray:
    """(bands,). The floor, 40 dB under the event's peak, hides its leakage over a silent background."""
    event_mean = event_power.mean(0)
    floor = 1e-4 * event_mean.max()
    return 10 * np.log10((event_mean + floor) / (np.median(background, 0) + floor))


class BandwidthChecker:
    """Reports what recordings lack of a model's classes, or of its bands if `class_ranges` is empty."""

    def __init__(self, centres_hz: np.ndarray, class_ranges: ClassRanges | None = None) -> None:
        self._centres_hz = centres_hz
        self._class_ranges = class_ranges or {}
        self._reported: set[tuple[float, float]] = set()

    def require_any_class(self, source: object, low_hz: float, high_hz: float) -> None:
        """Raises SedlmError if no class can lie in `source`, whose bandwidth is from `low_hz` to `high_hz`."""
        if self._class_ranges:
            lows_hz, highs_hz = np.array(list(self._class_ranges.values())).T
            is_usable = ((lows_hz < high_hz) & (highs_hz > low_hz)).any()
            expected = f"the classes lie from {lows_hz.min():.0f} to {highs_hz.max():.0f} Hz"
        else:
            is_usable = self._get_band_fraction(low_hz, high_hz) >= MIN_BAND_FRACTION
            expected = f"the run's bands lie from {self._centres_hz[0]:.0f} to {self._centres_hz[-1]:.0f} Hz"
        if not is_usable:
            raise SedlmError(
                f"{source}: its bandwidth is {low_hz:.0f} to {high_hz:.0f} Hz, but {expected}, so no class can be "
                "detected; if the audio is time-expanded, restore its original sample rate"
            )

    def warn_of_missing_bands(self, source: object, low_hz: float, high_hz: float) -> None:
        """Logs one warning for each distinct bandwidth that lacks a band."""
        missing_fraction = 1 - self._get_band_fraction(low_hz, high_hz)
        if not missing_fraction or (low_hz, high_hz) in self._reported:
            return
        self._reported.add((low_hz, high_hz))
        ranges = self._class_ranges.items()
        above = [label for label, (low, _) in ranges if low >= high_hz]
        below = [label for label, (_, high) in ranges if high <= low_hz]
        cut = [label for label, (low, high) in ranges if low < high_hz < high or low < low_hz < high]
        groups = (
            ("Classes that lie above this file's bandwidth and cannot be detected", above),
            ("Classes that lie below this file's bandwidth and cannot be detected", below),
            ("Classes that lie partly outside it", cut),
        )
        log.warning(
            "%s: its bandwidth is %.0f to %.0f Hz, which lacks %.0f%% of the run's bands.%s "
            "Other files with this bandwidth are not reported.",
            source,
            low_hz,
            high_hz,
            np.ceil(100 * missing_fraction),
            "".join(f" {title}: {format_list(labels, 20)}." for title, labels in groups if labels),
        )

    def _get_band_fraction(self, low_hz: float, high_hz: float) -> float:
        return float(np.mean((self._centres_hz >= low_hz) & (self._centres_hz <= high_hz)))
