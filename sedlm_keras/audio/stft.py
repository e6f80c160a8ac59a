"""The short-time Fourier transform of a stream of samples."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import as_strided

from sedlm_keras.audio.chunks import iterate_chunks

Blocks = Iterable[np.ndarray]

VALUES_PER_CHUNK = 1 << 17  # the frames of one chunk then fit in the CPU's cache
LIVE_FRAME_COUNTS = (32, 4, 1)


def create_hann_window(sample_count: int) -> np.ndarray:
    """Returns the periodic Hann window."""
    return np.hanning(sample_count + 1)[:-1].astype("float32")


def get_window_margins(window_samples: int, hop_samples: int) -> tuple[int, int]:
    """Returns the samples by which a frame's window extends before and after its hop."""
    overlap = window_samples - hop_samples
    return overlap // 2, overlap - overlap // 2


def compute_fft_length(window_samples: int, sample_rate: int, edges_hz: np.ndarray) -> int:
    """Returns the smallest power of two that holds the window and puts a bin in the narrowest band of `edges_hz`."""
    return 2 ** int(np.ceil(np.log2(max(window_samples, sample_rate / (edges_hz[2] - edges_hz[0]) + 1))))


def compute_stft(
    samples: Blocks, window_samples: int, hop_samples: int, fft_length: int, *, live: bool = False
) -> Iterator[np.ndarray]:
    """Yields complex (frame_count, fft_length // 2 + 1) blocks. The audio is zero-padded at both ends."""
    # NumPy's FFT is vectorized in float32 only for padded frames and with a `norm`, whose scale the window cancels.
    window = create_hann_window(window_samples) * fft_length
    frame_counts = LIVE_FRAME_COUNTS if live else (max(1, VALUES_PER_CHUNK // fft_length),)
    padded_frames = np.zeros((frame_counts[0], fft_length), "float32")
    margins = get_window_margins(window_samples, hop_samples)
    for chunk, frame_count in iterate_chunks(samples, frame_counts, margins, hop_samples):
        frames = as_strided(chunk, (frame_count, window_samples), (hop_samples * chunk.itemsize, chunk.itemsize))
        np.multiply(frames, window, out=padded_frames[:frame_count, :window_samples])
        yield np.fft.rfft(padded_frames[:frame_count], norm="forward")
