"""Detection in raw PCM from a pipe."""

import io
from collections.abc import Iterator
from typing import IO

import numpy as np

from sedlm_keras.annotations.dcase import HEADER
from sedlm_keras.annotations.rows import format_table
from sedlm_keras.annotations.thresholds import ConfidenceFilter
from sedlm_keras.inference.detector import Detector

MAX_READ_BYTES = 1 << 16
SAMPLE_TYPE = np.dtype("<i2")


def print_live_events(
    detector: Detector,
    pcm_input: io.BufferedReader,
    output: IO[str],
    sample_rate: int,
    sensitivity: float,
    confidence_filter: ConfidenceFilter,
) -> None:
    """Prints a DCASE row for each event as it ends. `pcm_input` holds 16-bit little-endian mono samples."""
    confidence_filter.warn_of_labels(detector.labels)
    events = detector.stream(_read_samples(pcm_input), sample_rate, sensitivity=sensitivity)
    print(format_table([HEADER]), end="", file=output, flush=True)
    for event in filter(confidence_filter.accepts, events):
        print(format_table([("-", event.onset, event.offset, event.label)]), end="", file=output, flush=True)


def _read_samples(pcm_input: io.BufferedReader) -> Iterator[np.ndarray]:
    """Yields the samples that have arrived. A read may end within a sample."""
    buffer = b""
    while data := pcm_input.read1(MAX_READ_BYTES):
        buffer += data
        samples = np.frombuffer(buffer, SAMPLE_TYPE, len(buffer) // SAMPLE_TYPE.itemsize)
        yield samples
        buffer = buffer[samples.nbytes :]
