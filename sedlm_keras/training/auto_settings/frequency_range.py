"""Selects the sample rate, and the count and the edges of the mel bands, so that they contain every class."""

from collections.abc import Sequence
from statistics import multimode

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.settings.schema import BASE_BAND_COUNT, FeatureSettings
from sedlm_keras.training.auto_settings.class_frequencies import EDGE_TOLERANCE, ClassFrequencies
from sedlm_keras.training.auto_settings.recording_probes import estimate_cutoff_hz

PASSBAND_FRACTION = 0.9  # of the Nyquist frequency; resampling changes no feature below it
HEADROOM = EDGE_TOLERANCE**2  # for the events that were not measured
LOW_MARGIN = 2  # `min_hz` is an octave below the lowest class
MIN_FREQUENCY_RATIO = 4  # of `max_hz` to `min_hz`


def select_frequency_range(
    features: FeatureSettings, recordings: Sequence[Recording], frequencies: ClassFrequencies
) -> tuple[int, float]:
    """Returns `sample_rate` and `max_hz`. A value that `features` specifies is kept."""
    if features.max_hz:
        return features.sample_rate or _select_sample_rate(recordings, features.max_hz), features.max_hz
    if features.ready_made:
        sample_rate = features.sample_rate or _select_sample_rate(recordings, 0)
        return sample_rate, sample_rate / 2

    required_hz = frequencies.highest_hz
    sample_rate = features.sample_rate or _select_sample_rate(recordings, required_hz / PASSBAND_FRACTION)
    max_hz = _select_max_hz(recordings, sample_rate, required_hz)
    while not features.sample_rate and sample_rate % 2 == 0 and max_hz <= PASSBAND_FRACTION * sample_rate / 4:
        sample_rate //= 2
    return sample_rate, max_hz


def select_min_hz(max_hz: float, window_seconds: float, frequencies: ClassFrequencies | None) -> float:
    """Returns the lowest frequency that the window resolves, raised if `frequencies` shows no class near it."""
    min_hz = min(1 / window_seconds, max_hz / 8)
    if frequencies:
        min_hz = max(min_hz, min(frequencies.lowest_hz / LOW_MARGIN, max_hz / MIN_FREQUENCY_RATIO))
    return round(min_hz, 1)


def select_band_count(bandwidth_hz: float, window_seconds: float, pooling: int) -> int:
    """Halves the band count, and so the convolutions' cost, if the window resolves fewer frequency bins than bands."""
    half_count = BASE_BAND_COUNT // 2
    is_oversampled = bandwidth_hz * window_seconds < BASE_BAND_COUNT
    return half_count if is_oversampled and half_count % pooling == 0 else BASE_BAND_COUNT


def _select_sample_rate(recordings: Sequence[Recording], min_nyquist_hz: float) -> int:
    """Returns the most common sample rate, or the next higher one among `recordings` that reaches `min_nyquist_hz`."""
    sample_rates = [recording.sample_rate for recording in recordings]
    min_sample_rate = max(*multimode(sample_rates), 2 * min_nyquist_hz)
    sufficient_rates = [sample_rate for sample_rate in sample_rates if sample_rate >= min_sample_rate]
    return min(sufficient_rates, default=max(sample_rates))


def _select_max_hz(recordings: Sequence[Recording], sample_rate: int, required_hz: float) -> float:
    max_hz = PASSBAND_FRACTION * sample_rate / 2
    if required_hz > max_hz:
        is_downsampled = any(recording.sample_rate > sample_rate for recording in recordings)
        return max_hz if is_downsampled else sample_rate / 2
    cutoff_hz = estimate_cutoff_hz(recordings)
    if cutoff_hz >= required_hz:
        return min(max_hz, cutoff_hz)
    # A class lies above the apparent cutoff, so only the octaves that no class uses are dropped.
    while max_hz / 2 >= HEADROOM * required_hz:
        max_hz /= 2
    return max_hz
