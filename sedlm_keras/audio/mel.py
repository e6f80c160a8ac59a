"""The mel filterbank: triangular filters of height 1 on the HTK scale."""

import numpy as np


def hz_to_mel(hz: float) -> float:
    return float(2595 * np.log10(1 + hz / 700))


def mel_to_hz(mel: np.ndarray) -> np.ndarray:
    return 700 * (10 ** (mel / 2595) - 1)


def compute_band_edges_hz(min_hz: float, max_hz: float, band_count: int) -> np.ndarray:
    """The `band_count + 2` edge frequencies. Filter i rises from edge i to edge i + 1, and falls to edge i + 2."""
    return mel_to_hz(np.linspace(hz_to_mel(min_hz), hz_to_mel(max_hz), band_count + 2))


def centres_to_edges(centres_hz: np.ndarray) -> np.ndarray:
    """The edges of any bands, as in `compute_band_edges_hz`. The outer two are extrapolated."""
    return np.maximum(np.pad(centres_hz, 1, "reflect", reflect_type="odd"), 0)


def compute_mel_filterbank(bins_hz: np.ndarray, edges_hz: np.ndarray) -> np.ndarray:
    """The float32 filter weights, of shape (bins, bands), for the FFT bin frequencies `bins_hz`."""
    center_hz = edges_hz[1:-1]
    rising = (bins_hz[:, None] - edges_hz[:-2]) / (center_hz - edges_hz[:-2])
    falling = (edges_hz[2:] - bins_hz[:, None]) / (edges_hz[2:] - center_hz)
    return np.maximum(0, np.minimum(rising, falling)).astype("float32")
