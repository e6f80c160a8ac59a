"""Decoding with libsndfile: well-formed streams, and uncompressed samples whose header is wrong."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import soundfile

from sedlm_keras.audio.byte_range import ByteRange
from sedlm_keras.errors import SedlmError

# An MP3 frame depends on the bit reservoir and the overlap of the frames before it.
MP3_PREROLL_SAMPLES = 16 * 1152


class _SequentialSoundFile(soundfile.SoundFile):
    """soundfile seeks after every read from a seekable file, and a seek corrupts the next frames of an MP3."""

    def seekable(self) -> bool:
        return False


class SndfileStream:
    """The stream in `source`. `raw_format` has the arguments of `soundfile.SoundFile` for headerless samples.

    A sample after `max_seek_index` is reached by decoding from that index.
    """

    def __init__(self, source: ByteRange, **raw_format: Any) -> None:
        self._source = source
        self._raw_format = raw_format
        with self._open() as file:
            self.sample_rate: int = file.samplerate
            self.channel_count: int = file.channels
            self.sample_count: int = file.frames
            self.max_seek_index: int = file.frames
            self.subtype: str = file.subtype
            self.is_big_endian: bool = file.endian == "BIG" or (file.format == "AIFF" and file.endian == "FILE")

    @contextmanager
    def _open(self) -> Iterator[soundfile.SoundFile]:
        path, start, end = self._source
        try:
            with ExitStack() as stack:
                # libsndfile reads a named file without the GIL. A POSIX name need not be valid UTF-8.
                if start == 0 and end == path.stat().st_size:
                    source: Any = os.fsencode(path) if os.name == "posix" else path
                else:
                    source = stack.enter_context(self._source.open())
                yield stack.enter_context(_SequentialSoundFile(source, **self._raw_format))
        except soundfile.LibsndfileError as error:
            raise SedlmError(f"{path}: not readable as audio: {error.error_string}") from error

    def is_last_sample_readable(self) -> bool:
        try:
            return any(len(block) for block in self.decode(self.sample_count - 1, self.sample_count, 1))
        except SedlmError:
            return False

    def decode(self, start: int, end: int, block_size: int) -> Iterator[np.ndarray]:
        """Float32 blocks of at most (`block_size`, channel_count), from sample index `start` up to `end`."""
        with self._open() as file:
            preroll = MP3_PREROLL_SAMPLES if file.format == "MP3" else 0
            seek_index = max(0, min(start - preroll, self.max_seek_index))
            if seek_index:
                file.seek(seek_index)
            if seek_index < start:
                file.read(start - seek_index, dtype="float32")
            for block_start in range(start, end, block_size):
                yield _read_samples(file, min(block_size, end - block_start))


def _read_samples(file: soundfile.SoundFile, sample_count: int) -> np.ndarray:
    if file.subtype == "PCM_16":  # NumPy converts these four times as fast as libsndfile
        return file.read(sample_count, dtype="int16", always_2d=True) * np.float32(2**-15)
    return file.read(sample_count, dtype="float32", always_2d=True)
