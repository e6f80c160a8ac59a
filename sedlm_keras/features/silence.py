"""Turns dither and one-bit ticks into digital silence, which the network masks."""

from collections.abc import Iterable, Iterator

import numpy as np

from sedlm_keras.events import find_active_segments

# One least significant bit (LSB) of 8-, 16- and 24-bit PCM, and the half of it that a stereo downmix gives.
LSB_EXPONENTS = (-7, -8, -15, -16, -23, -24)
_IS_LSB_EXPONENT = np.isin(-np.arange(32), LSB_EXPONENTS)  # by the negated exponent
MAX_MANTISSA = 0.505  # 1 LSB is a power of two, or slightly more where full scale was 127 or 32767
SPAN_SECONDS = 0.25
PROBE_COUNT = 16  # per span
MAX_TICK_FRACTION = 0.02
MAX_AUTOCORRELATION = 0.2
LAGS = range(2, 9)  # high-pass dither is correlated at lag 1


def mute_quantization_noise(blocks: Iterable[np.ndarray], sample_rate: int) -> Iterator[np.ndarray]:
    """Sets to zero each run of at least SPAN_SECONDS whose samples are 0 or ±1 LSB, unless it holds a signal.

    `blocks` are mono float32 samples before any resampling. The test is for exact values, not for a level, so float
    audio passes unchanged at any gain. Only a sample of ±1 LSB is ever delayed, with those after it in its span.
    """
    muter = _RunMuter(max(round(SPAN_SECONDS * sample_rate), 1024))
    for block in blocks:
        if len(samples := muter.process_block(block)):
            yield samples
    if len(samples := muter.end_run()):
        yield samples


def _is_at_floor(samples: np.ndarray) -> np.ndarray:
    mantissas, exponents = np.frexp(np.abs(samples))
    return (samples == 0) | ((mantissas < MAX_MANTISSA) & _IS_LSB_EXPONENT.take(1 - exponents, mode="clip"))


def _is_noise(span: np.ndarray) -> bool:
    """Whether `span` is sparse or white. A tone of 1 LSB is neither."""
    if np.count_nonzero(span) <= MAX_TICK_FRACTION * len(span):
        return True
    centred = span.astype("float64") - span.mean(dtype="float64")
    return bool(max(abs(centred[lag:] @ centred[:-lag]) for lag in LAGS) <= MAX_AUTOCORRELATION * (centred @ centred))


class _RunMuter:
    """Cuts each run of samples at the floor into spans. The shorter rest of a run follows the span before it."""

    def __init__(self, span_length: int) -> None:
        self._span_length = span_length
        self._span = np.zeros(0, "float32")  # incomplete
        self._emitted_count = 0  # of its leading zeros
        self._is_muting = False

    def process_block(self, block: np.ndarray) -> np.ndarray:
        pieces = []
        position = 0
        for start, stop in self._find_runs(block):
            if start > position:
                pieces += [self.end_run(), block[position:start]]
            pieces.append(self._extend_run(block[start:stop]))
            position = stop
        if position < len(block):
            pieces += [self.end_run(), block[position:]]
        pieces = [piece for piece in pieces if len(piece)]
        return pieces[0] if len(pieces) == 1 else np.concatenate([block[:0], *pieces])

    def end_run(self) -> np.ndarray:
        """The delayed samples."""
        samples = self._span[self._emitted_count :]
        samples = np.zeros_like(samples) if self._is_muting else samples
        self._span = self._span[:0]
        self._emitted_count = 0
        self._is_muting = False
        return samples

    def _find_runs(self, block: np.ndarray) -> list[list[int]]:
        """The runs that fill a span, or that touch an end of `block` and so may be part of one that does."""
        step = self._span_length // PROBE_COUNT
        probes = _is_at_floor(block[::step]).tobytes()
        if b"\1" * PROBE_COUNT in probes or b"\0" not in probes:
            runs = find_active_segments(_is_at_floor(block))
        else:  # only the samples outside the first and the last probe above the floor can be in such a run
            tail_start = step * probes.rindex(0)
            head_runs = find_active_segments(_is_at_floor(block[: step * probes.index(0)]))
            runs = np.concatenate([head_runs, tail_start + find_active_segments(_is_at_floor(block[tail_start:]))])
        starts, stops = runs.T
        return runs[(stops - starts >= self._span_length) | (starts == 0) | (stops == len(block))].tolist()

    def _extend_run(self, samples: np.ndarray) -> np.ndarray:
        """The samples whose value is decided."""
        run = np.concatenate([self._span, samples])
        complete_length = len(run) - len(run) % self._span_length
        for span in run[:complete_length].reshape(-1, self._span_length):
            self._is_muting = _is_noise(span)
            if self._is_muting:
                span[:] = 0
        self._span = run[complete_length:]
        zero_count = int(np.argmax(np.append(self._span != 0, True)))
        decided = run[self._emitted_count : complete_length + zero_count]
        self._emitted_count = zero_count
        return decided
