"""Audio from files, arrays and annotated recordings, as mono blocks at a model's sample rate."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Literal

import numpy as np

from sedlm_keras.audio.reading import arrays_to_blocks, read_audio_info, read_blocks
from sedlm_keras.audio.resampling import resample_blocks
from sedlm_keras.audio.stft import Blocks
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.errors import SedlmError
from sedlm_keras.features.extractors import FeatureExtractor
from sedlm_keras.features.silence import mute_quantization_noise
from sedlm_keras.prefetch import prefetch_items

Audio = str | Path | np.ndarray
ChannelSelection = int | Literal["each", "mix"] | None
_IndexedBlock = tuple[int, np.ndarray | SedlmError]


@dataclass(frozen=True)
class AudioSource:
    """Mono `blocks` at a model's sample rate, with the `name` and the Nyquist frequency of their origin.

    `channel` is the origin's channel that they hold, counted from 1, or None for the mix of all.
    """

    blocks: Blocks
    name: str
    nyquist_hz: float
    channel: int | None = None


def prepare_samples(blocks: Blocks, source_rate: int, target_rate: int) -> Iterator[np.ndarray]:
    """Muting comes first, because resampled dither no longer has the values that identify it."""
    return resample_blocks(mute_quantization_noise(blocks, source_rate), source_rate, target_rate)


def open_arrays(arrays: Blocks, source_rate: int | None, target_rate: int, channel: int | None = None) -> AudioSource:
    """`arrays` are consecutive blocks of one recording. `source_rate` defaults to `target_rate`."""
    source_rate = target_rate if source_rate is None else source_rate
    if source_rate <= 0:
        raise SedlmError(f"the sample rate must be positive; received {source_rate}")
    blocks = arrays_to_blocks(arrays, channel=channel)
    return AudioSource(prepare_samples(blocks, source_rate, target_rate), "the array", source_rate / 2, channel)


def open_audio(audio: Audio, source_rate: int | None, target_rate: int, channel: int | None = None) -> AudioSource:
    """`source_rate` applies to an array only. `channel` is counted from 1, and None mixes all channels."""
    if isinstance(audio, str | Path):
        source_rate = read_audio_info(Path(audio)).sample_rate
        blocks = prepare_samples(read_blocks(Path(audio), source_rate, channel=channel), source_rate, target_rate)
        return AudioSource(prefetch_items(blocks), str(audio), source_rate / 2, channel)
    if not np.size(audio):
        raise SedlmError("the array holds no samples")
    return open_arrays([audio], source_rate, target_rate, channel)


def list_channels(audio: Audio, channel: ChannelSelection) -> list[int | None]:
    """The arguments for `open_audio` that `channel` selects. "each" selects all channels, and "mix" equals None."""
    if channel == "mix":
        return [None]
    if channel != "each":
        return [channel]
    if isinstance(audio, str | Path):
        return list(range(1, read_audio_info(Path(audio)).channel_count + 1))
    return list(range(1, np.shape(audio)[1] + 1)) if np.ndim(audio) == 2 and np.size(audio) else [1]


def extract_recordings(
    extractor: FeatureExtractor, recordings: Sequence[Recording], noise_seeds: Sequence[int | None] | None = None
) -> Iterator[Blocks]:
    """Yields each recording's feature blocks. A recording with a noise seed gets synthetic background noise."""
    if extractor.spec.ready_made:
        return ([np.asarray(recording.features, "float32")] for recording in recordings)
    sample_rate = extractor.spec.sample_rate

    def read_samples(recording: Recording, noise_seed: int | None) -> Blocks:
        blocks = prepare_samples(recording.read_blocks(recording.sample_rate), recording.sample_rate, sample_rate)
        if noise_seed is None:
            return blocks
        from sedlm_keras.augmentation.synthetic_noise import add_background_noise  # SciPy is slow to import

        return add_background_noise(blocks, sample_rate, np.random.default_rng(noise_seed))

    streams = map(read_samples, recordings, noise_seeds or [None] * len(recordings))
    return map(extractor.extract, _prefetch_streams(streams))


def _prefetch_streams(streams: Iterable[Blocks]) -> Iterator[Iterator[np.ndarray]]:
    """Decodes the streams in order on one other thread. A stream's error is raised from that stream only."""

    def index_blocks() -> Iterator[_IndexedBlock]:
        for index, stream in enumerate(streams):
            try:
                yield from ((index, block) for block in stream)
            except SedlmError as error:
                yield index, error

    def unwrap_blocks(items: Iterable[_IndexedBlock]) -> Iterator[np.ndarray]:
        for _, item in items:
            if isinstance(item, SedlmError):
                raise item
            yield item

    return (unwrap_blocks(items) for _, items in groupby(prefetch_items(index_blocks()), lambda item: item[0]))
