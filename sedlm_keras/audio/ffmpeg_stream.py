"""Decoding with FFmpeg: AAC, and compressed streams whose header states no length or a wrong one."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, groupby
from typing import cast

import av
import numpy as np
from av.container import InputContainer

from sedlm_keras.audio.byte_range import ByteRange
from sedlm_keras.audio.chunks import slice_blocks
from sedlm_keras.errors import SedlmError

# A frame depends on the frames before it, so decoding starts earlier than the requested sample.
PREROLL_SAMPLES = 16 * 1152
TAIL_PACKET_COUNT = 16
BATCH_SAMPLES = 1 << 14


class FfmpegStream:
    """The first audio stream in `source`, read by FFmpeg's `demuxer`. Its length is measured from its packets."""

    def __init__(self, source: ByteRange, demuxer: str) -> None:
        self._source = source
        self._demuxer = demuxer
        with self._open() as container:
            packets = container.demux(audio=0)
            head = next(filter(None, map(_decode_packet, packets)), [])
            frames = head + [frame for packet in deque(packets, TAIL_PACKET_COUNT) for frame in _decode_packet(packet)]
        if not frames:
            raise SedlmError(f"{source.path}: not readable as audio: no frame can be decoded")
        first = frames[0]
        last = frames[-1]
        self._start_seconds = _get_start_seconds(first)
        self.sample_rate = max(first.sample_rate, last.sample_rate)
        self.channel_count = max(first.layout.nb_channels, last.layout.nb_channels)
        self.sample_count = self._seconds_to_index(_get_start_seconds(last) + last.samples / last.sample_rate)

    def _seconds_to_index(self, seconds: float) -> int:
        return round((seconds - self._start_seconds) * self.sample_rate)

    @contextmanager
    def _open(self) -> Iterator[InputContainer]:
        # With a file object, a fixed demuxer and no protocol, FFmpeg cannot open a playlist, a URL or another file.
        options = {"protocol_whitelist": "none"}
        try:
            with (
                self._source.open() as file,
                av.open(file, "r", self._demuxer, container_options=options) as container,
            ):
                if not container.streams.audio:
                    raise SedlmError(f"{self._source.path}: the file has no audio stream")
                yield container
        except av.FFmpegError as error:
            raise SedlmError(f"{self._source.path}: not readable as audio: {error.strerror}") from error

    def decode(self, start: int, end: int, block_size: int) -> Iterator[np.ndarray]:
        """Float32 blocks of at most (`block_size`, channel_count), from sample index `start` up to `end`."""
        with self._open() as container:
            stream = container.streams.audio[0]
            if start > PREROLL_SAMPLES and stream.time_base:
                seconds = self._start_seconds + (start - PREROLL_SAMPLES) / self.sample_rate
                container.seek(int(seconds / stream.time_base), stream=stream)
            frames = _decode_packets(container.demux(stream))
            if (first := next(frames, None)) is None:
                return
            offset = self._seconds_to_index(_get_start_seconds(first))
            blocks = self._convert_frames(chain([first], frames), min(block_size, BATCH_SAMPLES))
            yield from slice_blocks(blocks, start - offset, end - offset)

    def _convert_frames(self, frames: Iterable[av.AudioFrame], block_size: int) -> Iterator[np.ndarray]:
        """Concatenated streams without headers can change their sample rate and channel count at any frame."""
        for (_, channel_count), group in groupby(frames, lambda frame: (frame.sample_rate, frame.layout.nb_channels)):
            resampler = av.AudioResampler("flt", rate=self.sample_rate, frame_size=block_size)
            for batch in chain.from_iterable(map(resampler.resample, chain(group, [None]))):
                block = batch.to_ndarray().reshape(-1, channel_count)
                if channel_count != self.channel_count:
                    block = block.mean(1, keepdims=True).repeat(self.channel_count, 1)
                yield block


def _get_start_seconds(frame: av.AudioFrame) -> float:
    return cast(float, frame.time)  # `_decode_packet` discards packets without a timestamp


def _decode_packet(packet: av.Packet) -> list[av.AudioFrame]:
    """The frames of `packet`, or none if it is corrupt. The demuxer assigns no timestamp to a corrupt range."""
    if packet.size and packet.pts is None:
        return []
    try:
        return packet.decode()
    except av.InvalidDataError:
        return []


def _decode_packets(packets: Iterable[av.Packet]) -> Iterator[av.AudioFrame]:
    """Corrupt or missing packets between valid ones become silence, so that later samples keep their times."""
    expected_timestamp = None
    for packet in packets:
        if not (frames := _decode_packet(packet)):
            continue
        if packet.pts is not None and packet.duration and packet.time_base:
            if expected_timestamp is not None and packet.pts >= expected_timestamp + packet.duration:
                yield from _create_silence(frames[0], float((packet.pts - expected_timestamp) * packet.time_base))
            expected_timestamp = packet.pts + packet.duration
        yield from frames


def _create_silence(template: av.AudioFrame, seconds: float) -> Iterator[av.AudioFrame]:
    """Silent frames with a total duration of `seconds`, in the format of `template`."""
    sample_count = round(seconds * template.sample_rate)
    for start in range(0, sample_count, BATCH_SAMPLES):
        frame = av.AudioFrame(template.format, template.layout, min(BATCH_SAMPLES, sample_count - start))
        frame.sample_rate = template.sample_rate
        for plane in frame.planes:
            plane.update(bytes(plane.buffer_size))
        yield frame
