"""The mel spectrogram as a Keras layer."""

from typing import Any

import numpy as np
from keras import ops

from sedlm_keras.audio.mel import compute_band_edges_hz, compute_mel_filterbank
from sedlm_keras.audio.stft import compute_fft_length, create_hann_window, get_window_margins
from sedlm_keras.layers.base import Layer, Shape, Tensor, register_layer


@register_layer("MelPower")
class MelSpectrogram(Layer):
    """Computes a mel power spectrogram, with a periodic Hann window and unit-height triangular HTK filters.

    Only complete windows produce frames. If the waveform is padded by `margins`, frame t is centered on the samples
    from t * hop to (t + 1) * hop. The layer always computes in float32.

    Args:
        sample_rate: Sample rate of the waveform, in Hz.
        window: Window length, in samples.
        hop: Hop length, in samples.
        bands: Number of mel bands.
        min_hz: Lower edge of the lowest band, in Hz.
        max_hz: Upper edge of the highest band, in Hz.
        by_product: Whether to compute the Fourier transform as a matrix product, for runtimes that have no FFT.
            Defaults to False.

    Call arguments:
        waveform: (batch, samples).

    Returns:
        Linear power, (batch, (samples - window) // hop + 1, bands).

    Example:
        >>> power = MelSpectrogram(sample_rate=16000, window=512, hop=256, bands=40, min_hz=0, max_hz=8000)(waveform)
    """

    def __init__(
        self,
        *,
        sample_rate: int,
        window: int,
        hop: int,
        bands: int,
        min_hz: float,
        max_hz: float,
        by_product: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        self.sample_rate = sample_rate
        self.window = window
        self.hop = hop
        self.bands = bands
        self.min_hz = min_hz
        self.max_hz = max_hz
        self.by_product = by_product
        self.edges_hz = compute_band_edges_hz(min_hz, max_hz, bands)
        self.fft_length = compute_fft_length(window, sample_rate, self.edges_hz)

    @property
    def margins(self) -> tuple[int, int]:
        """The number of samples by which a frame's window extends before and after its hop."""
        return get_window_margins(self.window, self.hop)

    def compute_filterbank(self) -> np.ndarray:
        """Returns the mel filterbank, (FFT bins, bands)."""
        return compute_mel_filterbank(np.fft.rfftfreq(self.fft_length, 1 / self.sample_rate), self.edges_hz)

    def call(self, waveform: Tensor) -> Tensor:
        frames = self._extract_frames(waveform)
        hann_window = create_hann_window(self.window)
        if self.by_product:
            basis = np.fft.rfft(np.diag(hann_window.astype("float64")), self.fft_length)
            real = ops.matmul(frames, basis.real.astype("float32"))
            imaginary = ops.matmul(frames, basis.imag.astype("float32"))
        else:
            real, imaginary = ops.rfft(ops.multiply(frames, hann_window), self.fft_length)
        return ops.matmul(real * real + imaginary * imaginary, self.compute_filterbank())

    def _extract_frames(self, waveform: Tensor) -> Tensor:
        """Returns (batch, frames, window). Concatenating whole hops is many times faster than gathering samples."""
        batch_size, sample_count = ops.shape(waveform)
        frame_count = (sample_count - self.window) // self.hop + 1
        hops_per_window = -(-self.window // self.hop)
        hop_count = frame_count + hops_per_window - 1
        padded = ops.pad(waveform, ((0, 0), (0, hops_per_window * self.hop - self.window)))
        hops = ops.reshape(padded[:, : hop_count * self.hop], (batch_size, hop_count, self.hop))
        frames = ops.concatenate([hops[:, start : start + frame_count] for start in range(hops_per_window)], -1)
        return frames[..., : self.window]

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        batch_size, sample_count = input_shape
        frame_count = None if sample_count is None else (sample_count - self.window) // self.hop + 1
        return batch_size, frame_count, self.bands
