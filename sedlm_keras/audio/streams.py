"""An audio file as a sequence of streams, each with the decoder that reads all of it."""

import logging
import mmap
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np

from sedlm_keras.audio import containers
from sedlm_keras.audio.byte_range import ByteRange
from sedlm_keras.audio.sndfile_stream import SndfileStream
from sedlm_keras.errors import SedlmError

log = logging.getLogger(__name__)
UNCOMPRESSED_SUBTYPES = {"PCM_S8", "PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "ALAW"}


class Stream(Protocol):
    """Audio of one sample rate and channel count. `sample_count` is per channel."""

    sample_rate: int
    channel_count: int
    sample_count: int

    def decode(self, start: int, end: int, block_size: int) -> Iterator[np.ndarray]:
        """Float32 blocks of at most (`block_size`, channel_count), from sample index `start` up to `end`."""


def find_streams(path: Path) -> list[Stream]:
    """The non-empty streams of `path`, in order. Only a concatenation of files has more than one."""
    try:
        if not path.is_file():
            raise SedlmError(f"{path}: no such audio file")
        status = path.stat()
        streams = _scan_file(path, status.st_size, (status.st_ino, status.st_mtime_ns)) if status.st_size else []
    except OSError as error:
        raise SedlmError(f"{path}: not readable as audio: {error.strerror}") from error
    streams = [stream for stream in streams if stream.sample_count > 0]
    if not streams:
        raise SedlmError(f"{path}: the file holds no samples")
    return streams


@lru_cache(1024)
def _scan_file(path: Path, byte_count: int, _version: object) -> list[Stream]:
    """Cached, because a malformed file is scanned in full. `_version` invalidates the entry of a modified file."""
    with path.open("rb") as file:
        content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    tag_byte_count = containers.skip_tags(content)
    data = content[tag_byte_count:]
    container = containers.identify_container(data, path.suffix)
    if container.is_well_formed(data):
        return [_open_stream(ByteRange(path, 0, byte_count), data, container, is_well_formed=True)]
    streams = []
    errors = []
    for start, end in containers.split_streams(data, container):
        source = ByteRange(path, tag_byte_count + start, tag_byte_count + end)
        stream_data = data[start:end]
        try:
            streams.append(_open_stream(source, stream_data, container, container.is_well_formed(stream_data)))
        except SedlmError as error:
            errors.append(str(error))
    if not streams:
        raise SedlmError(errors[0])
    for message in errors:
        log.warning("%s (one of the concatenated streams, which is skipped).", message)
    return streams


def _open_stream(source: ByteRange, data: memoryview, container: containers.Container, is_well_formed: bool) -> Stream:
    if container in (containers.PCM, containers.OTHER):
        stream = SndfileStream(source)
        if not is_well_formed and stream.subtype in UNCOMPRESSED_SUBTYPES:
            return _open_pcm_samples(source, data, stream)
        # libsndfile trusts the stated length of a compressed WAV, and loses samples of one that holds MP3 frames.
        if data[:4] != b"RIFF" or (is_well_formed and not stream.subtype.startswith("MPEG")):
            return stream
    elif is_well_formed:
        with suppress(SedlmError):
            stream = SndfileStream(source)
            if stream.subtype == "VORBIS":
                # libsndfile seeks to a wrong sample within the last page.
                stream.max_seek_index = containers.find_last_ogg_page_start(data, stream.sample_count) - 1
            if container is not containers.FLAC or stream.is_last_sample_readable():
                return stream
    # Imported here, because it takes 80 ms and most files do not need it.
    from sedlm_keras.audio.ffmpeg_stream import FfmpegStream

    return FfmpegStream(source, container.demuxer)


def _open_pcm_samples(source: ByteRange, data: memoryview, header: SndfileStream) -> Stream:
    """Takes the sample format from `header`, and the length from the file."""
    start, end = containers.find_pcm_samples(data)
    return SndfileStream(
        ByteRange(source.path, source.start + start, source.start + end),
        format="RAW",
        samplerate=header.sample_rate,
        channels=header.channel_count,
        subtype=header.subtype,
        endian="BIG" if header.is_big_endian else "LITTLE",
    )
