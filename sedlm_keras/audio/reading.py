"""Audio files as mono float32 samples, read in blocks so that memory use does not depend on their length."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mode

import numpy as np

from sedlm_keras.audio.channels import STEP_SAMPLES, WINDOW_SAMPLES, blocks_to_mono, check_channel
from sedlm_keras.audio.chunks import slice_blocks
from sedlm_keras.audio.resampling import resample_blocks
from sedlm_keras.audio.streams import Stream, find_streams
from sedlm_keras.errors import SedlmError

BLOCK_SAMPLES = 1 << 18


@dataclass(frozen=True)
class AudioInfo:
    """The sample rate in Hz, duration and channel count. Of concatenated streams: the maximum, sum and maximum."""

    sample_rate: int
    seconds: float
    channel_count: int


def read_audio_info(path: Path) -> AudioInfo:
    """Describes the samples that `path` holds, whatever length its header states."""
    streams = find_streams(path)
    return AudioInfo(
        max(stream.sample_rate for stream in streams),
        sum(stream.sample_count / stream.sample_rate for stream in streams),
        max(stream.channel_count for stream in streams),
    )


def find_common_sample_rate(paths: Iterable[Path]) -> int:
    """The most frequent sample rate of `paths`, in Hz. The highest rate wins a tie."""
    return mode(sorted((read_audio_info(path).sample_rate for path in paths), reverse=True))


def array_to_blocks(samples: np.ndarray, *, channel: int | None = None) -> Iterator[np.ndarray]:
    """Mono blocks of `samples`, which is (samples,) or (samples, channels). `channel` is as in `read_blocks`."""
    return arrays_to_blocks([samples], channel=channel)


def arrays_to_blocks(arrays: Iterable[np.ndarray], *, channel: int | None = None) -> Iterator[np.ndarray]:
    """As `array_to_blocks`, for the consecutive `arrays` of one signal."""
    for mono in blocks_to_mono(map(np.asarray, arrays), "the array", channel=channel):
        yield from (mono[start : start + BLOCK_SAMPLES] for start in range(0, len(mono), BLOCK_SAMPLES))


def read_blocks(
    path: Path, sample_rate: int, *, start: float = 0, seconds: float | None = None, channel: int | None = None
) -> Iterator[np.ndarray]:
    """Mono float32 blocks of `path` at `sample_rate` Hz, from `start` seconds for a duration of `seconds`.

    `seconds=None` reads to the end. `channel` is counted from 1, and None mixes all channels.
    """
    streams = find_streams(path)
    check_channel(channel, max(stream.channel_count for stream in streams), path)
    output_count = 0
    for stream in streams:
        first_index = round(start * stream.sample_rate)
        end_index = stream.sample_count if seconds is None else first_index + round(seconds * stream.sample_rate)
        indices = range(max(0, first_index), min(end_index, stream.sample_count))
        if indices:
            for block in resample_blocks(_read_mono(stream, indices, channel, path), stream.sample_rate, sample_rate):
                output_count += len(block)
                yield block
        start -= stream.sample_count / stream.sample_rate
    if not output_count:
        raise SedlmError(f"{path}: the file holds no samples")


def _read_mono(stream: Stream, indices: range, channel: int | None, path: Path) -> Iterator[np.ndarray]:
    if stream.channel_count == 1:
        channel = 1  # a mono stream that is concatenated with multichannel ones serves every channel
    start = indices.start
    end = indices.stop
    if channel is None:
        # With whole steps and their windows, an excerpt equals the same samples of the whole file.
        start = max(0, start - start % STEP_SAMPLES - WINDOW_SAMPLES)
        end = min(end + -end % STEP_SAMPLES, stream.sample_count)
    mono_blocks = blocks_to_mono(stream.decode(start, end, BLOCK_SAMPLES), path, channel=channel)
    return slice_blocks(mono_blocks, indices.start - start, indices.stop - start)


def read_audio(
    path: Path, sample_rate: int, *, start: float = 0, seconds: float | None = None, channel: int | None = None
) -> np.ndarray:
    """The blocks of `read_blocks` as one float32 array of shape (samples,)."""
    return np.concatenate(list(read_blocks(path, sample_rate, start=start, seconds=seconds, channel=channel)))
