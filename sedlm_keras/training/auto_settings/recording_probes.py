"""Properties of the recording equipment, measured on short excerpts: bandwidth and digital silence."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.datasets.recording_queries import find_pauses, sort_recordings
from sedlm_keras.events import sort_events
from sedlm_keras.training.auto_settings.event_spectra import KAISER_BETA

PROBED_RECORDING_COUNT = 40
EXCERPTS_PER_RECORDING = 4
FFT_SIZE = 512
TRANSITION_BIN_COUNT = 8
MIN_STOPBAND_ATTENUATION_DB = 20
MAX_PASSBAND_RIPPLE_DB = 6


def has_silent_background(recordings: Sequence[Recording]) -> bool:
    """Returns whether most recordings contain only zeros in the middle of their longest pause."""
    is_silent = []
    for recording in _select_recordings(recordings):
        start, end = max(find_pauses(recording), key=lambda pause: pause[1] - pause[0], default=(0, 0))
        center = (start + end) / 2
        half_width = min((end - start) / 4, 0.1)
        if half_width * recording.sample_rate >= 16:
            is_silent.append(
                not recording.read_excerpt(center - half_width, center + half_width, recording.sample_rate).any()
            )
    return sum(is_silent) > len(is_silent) / 2


def estimate_cutoff_hz(recordings: Sequence[Recording]) -> float:
    """Returns the bandwidth that 75% of `recordings` reach, as limited by a codec, a resampler or the sample rate."""
    cutoffs_hz = []
    for recording in _select_recordings(recordings):
        events = sort_events(recording.events)[:: max(1, len(recording.events) // EXCERPTS_PER_RECORDING)]
        starts = [max(0, min(event.onset - 0.2, recording.seconds - 1)) for event in events]
        samples = np.concatenate([recording.read_excerpt(start, start + 1, recording.sample_rate) for start in starts])
        cutoffs_hz.append(_estimate_relative_cutoff(samples) * recording.sample_rate / 2)
    return float(np.floor(np.quantile(cutoffs_hz, 0.25, method="higher")))


def _select_recordings(recordings: Sequence[Recording]) -> list[Recording]:
    annotated = [recording for recording in sort_recordings(recordings) if recording.events]
    return annotated[:: max(1, len(annotated) // PROBED_RECORDING_COUNT)]


def _estimate_relative_cutoff(samples: np.ndarray) -> float:
    """Returns the cutoff of both the median and the loud frames, as a fraction of the Nyquist frequency."""
    frames = sliding_window_view(np.pad(samples, (0, FFT_SIZE)), FFT_SIZE)[: len(samples) : FFT_SIZE]
    power = np.abs(np.fft.rfft(frames[frames.any(axis=1)] * np.kaiser(FFT_SIZE, KAISER_BETA))) ** 2
    if not len(power):
        return 1.0
    spectra_db = 10 * np.log10(np.quantile(power, [0.5, 0.95], axis=0) + 1e-20)
    return max(_find_lowpass_edge(spectrum_db) for spectrum_db in spectra_db)


def _find_lowpass_edge(spectrum_db: np.ndarray) -> float:
    """Returns the highest low-pass edge in `spectrum_db` as a fraction of its length, or 1 if there is none."""
    bin_count = len(spectrum_db)
    for edge_bin in range(bin_count - TRANSITION_BIN_COUNT - 2, 12, -1):
        edge_db = np.median(spectrum_db[int(0.8 * edge_bin) : edge_bin])
        if spectrum_db[edge_bin] <= edge_db - MAX_PASSBAND_RIPPLE_DB:
            continue
        stopband_db = np.percentile(spectrum_db[edge_bin + TRANSITION_BIN_COUNT :], 90)
        if stopband_db < edge_db - MIN_STOPBAND_ATTENUATION_DB:
            # A tone has the same noise floor on both sides, whereas a low-pass filter leaves a higher one below it.
            is_lowpass = np.percentile(spectrum_db[:edge_bin], 10) > stopband_db + MAX_PASSBAND_RIPPLE_DB
            return 0.95 * edge_bin / bin_count if is_lowpass else 1.0
    return 1.0
