"""Finding the streams in an audio file, and checking the length that each header states.

Decoders trust the first header. It is wrong for a file that was truncated, concatenated or never finalised.
A well-formed file is checked by reading a few kilobytes of it; only other files are scanned.
"""

import re
import sys
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

ID3V1_BYTE_COUNT = 128
MAX_PADDING_BYTES = 4096
MAX_TRAILER_BYTES = 1 << 16
PROBE_OFFSET_RATIO = 1.5
METADATA_CHUNK = re.compile(rb"LIST|guan|id3 |ID3 |iXML|bext|cue |smpl|wamd|JUNK|_PMX")
CHUNK_ID = re.compile(rb"[ -~]{4}")
XING_FRAME = re.compile(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb].{2,4}\0{7,32}(?:Xing|Info)\0\0\0", re.DOTALL)
OGG_PAGE = re.compile(rb"OggS\0[\0-\x07](?P<granule>.{8})(?P<serial>.{4})(?P<number>.{4})", re.DOTALL)


class Container(NamedTuple):
    """`demuxer` is FFmpeg's name for the format, and `stream_header` matches the start of each concatenated stream.

    `is_well_formed` tells whether its argument is a single stream that libsndfile reads to the end.
    """

    demuxer: str
    stream_header: re.Pattern[bytes] | None = None
    is_well_formed: Callable[[memoryview], bool] = lambda _: False


def skip_tags(data: memoryview, offset: int = 0) -> int:
    """The offset of the first byte after the ID3 and APE tags that start at `offset`."""
    while True:
        header = bytes(data[offset : offset + 16])
        if header.startswith(b"ID3"):
            offset += 10 + sum(byte << 7 * index for index, byte in enumerate(reversed(header[6:10])))
        elif header.startswith(b"TAG"):
            offset += ID3V1_BYTE_COUNT
        elif header.startswith(b"APETAGEX"):
            offset += 32 + int.from_bytes(header[12:16], "little")
        else:
            return offset


def iterate_riff_chunks(data: memoryview, offset: int) -> Iterator[tuple[bytes, int, int]]:
    """The identifier, start offset and end offset of the payload of each RIFF or AIFF chunk from `offset`."""
    byte_order: Literal["big", "little"] = "big" if data[:4] in (b"FORM", b"RIFX") else "little"
    while offset + 8 <= len(data) and CHUNK_ID.match(data, offset):
        end = offset + 8 + int.from_bytes(data[offset + 4 : offset + 8], byte_order)
        yield bytes(data[offset : offset + 4]), offset + 8, end
        offset = _skip_pad_byte(data, end)


def _skip_pad_byte(data: memoryview, offset: int) -> int:
    """Chunks of odd size end in a zero byte, which some writers omit."""
    return offset + (data[offset : offset + 1] == b"\0")


def _is_trailer(data: memoryview, offset: int) -> bool:
    """Whether `data` holds only metadata chunks, tags and padding from `offset`."""
    for identifier, _, end in iterate_riff_chunks(data, offset):
        if identifier in (b"RIFF", b"RF64", b"FORM") or end > len(data):
            break
        offset = _skip_pad_byte(data, end)
    remainder = data[skip_tags(data, offset) :]
    return len(remainder) <= MAX_PADDING_BYTES and not any(remainder)


def _find_stated_samples(data: memoryview) -> tuple[int, int] | None:
    """The start and end offsets of the samples in a WAV or AIFF file, according to its header."""
    long_byte_count = None
    for identifier, start, end in iterate_riff_chunks(data, 12):
        if identifier == b"ds64":
            long_byte_count = int.from_bytes(data[start + 8 : start + 16], "little")
        elif identifier == b"data":
            return start, end if long_byte_count is None else start + long_byte_count
        elif identifier == b"SSND":
            return start + 8, max(start + 8, end)
    return None


def find_pcm_samples(data: memoryview) -> tuple[int, int]:
    """The start and end offsets of the samples in a WAV or AIFF stream whose header states a wrong length."""
    start, stated_end = _find_stated_samples(data) or (0, 0)
    if METADATA_CHUNK.match(data, _skip_pad_byte(data, stated_end)):
        return start, stated_end
    chunks = METADATA_CHUNK.finditer(data, max(start, len(data) - MAX_TRAILER_BYTES))
    return start, next((chunk.start() for chunk in chunks if _is_trailer(data, chunk.start())), len(data))


def _is_well_formed_pcm(data: memoryview) -> bool:
    offsets = _find_stated_samples(data)
    # Without a chunk of samples there is nothing to recover, and libsndfile reports the cause.
    return offsets is None or (offsets[1] <= len(data) and _is_trailer(data, _skip_pad_byte(data, offsets[1])))


def _is_well_formed_mp3(data: memoryview) -> bool:
    frame = XING_FRAME.match(data)
    if not frame or len(data) < frame.end() + 9 or data[frame.end()] & 3 != 3:  # flags: frame count and byte count
        return False
    byte_count = int.from_bytes(data[frame.end() + 5 : frame.end() + 9], "big")
    return byte_count <= len(data) <= skip_tags(data, byte_count)


def _probe_headers(data: memoryview, header: re.Pattern[bytes], tail_offset: int) -> list[re.Match[bytes]]:
    """The matches of `header` at geometrically spaced offsets, then all those from `tail_offset`.

    Headers are numbered from the start of their stream. Adjacent offsets differ by less than a factor of 2, so the
    number after a concatenation is lower than the one before it.
    """
    matches = []
    offset = 0
    while offset < tail_offset and (match := header.search(data, offset)) and match.start() < tail_offset:
        matches.append(match)
        offset = max(match.end(), int(PROBE_OFFSET_RATIO * match.start()))
    return [*matches, *header.finditer(data, max(0, tail_offset))]


def _is_well_formed_ogg(data: memoryview) -> bool:
    pages = _probe_headers(data, OGG_PAGE, len(data) - MAX_TRAILER_BYTES)
    page_numbers = [int.from_bytes(page["number"], "little") for page in pages]
    return len({page["serial"] for page in pages}) == 1 and page_numbers == sorted(page_numbers)


def find_last_ogg_page_start(data: memoryview, sample_count: int) -> int:
    """The index of the first sample of the last page of an Ogg stream of `sample_count` samples."""
    pages = OGG_PAGE.finditer(data, max(0, len(data) - 3 * MAX_TRAILER_BYTES))
    end_indices = (int.from_bytes(page["granule"], "little") for page in pages)
    return max((index for index in end_indices if index < sample_count), default=0)


def _skip_flac_metadata(data: memoryview) -> memoryview:
    offset = 4
    is_last_block = False
    while not is_last_block and offset < len(data):
        is_last_block = data[offset] >= 0x80
        offset += 4 + int.from_bytes(data[offset + 1 : offset + 4], "big")
    return data[offset:]


def _is_well_formed_flac(data: memoryview) -> bool:
    block_size = int.from_bytes(data[10:12], "big")
    max_frame_bytes = int.from_bytes(data[15:18], "big") or MAX_TRAILER_BYTES
    sample_count = int.from_bytes(data[21:26], "big") % 2**36
    frames = _skip_flac_metadata(data)
    if not (block_size and sample_count and frames[:2] == b"\xff\xf8"):
        return False
    # The first 3 bytes of a header change only in the last frame. Its number is UTF-8, which sorts numerically.
    pattern = re.escape(bytes(frames[:3])) + rb".([\0-\x7f]|[\xc2-\xf7][\x80-\xbf]{1,3})"
    tail_offset = len(frames) - 2 * max_frame_bytes - ID3V1_BYTE_COUNT
    headers = _probe_headers(frames, re.compile(pattern, re.DOTALL), tail_offset)
    last_number = chr(min((sample_count - 1) // block_size, sys.maxunicode)).encode(errors="surrogatepass")
    numbers = [*(header[1] for header in headers), last_number]
    return numbers == sorted(numbers) and any(header.start() >= tail_offset for header in headers)


PCM = Container("wav", re.compile(rb"RIFF....WAVE", re.DOTALL), _is_well_formed_pcm)
MP3 = Container("mp3", XING_FRAME, _is_well_formed_mp3)
OGG = Container("ogg", re.compile(rb"OggS\0\x02.{22}(?:\x01vorbis|OpusHead|\x7fFLAC)", re.DOTALL), _is_well_formed_ogg)
FLAC = Container("flac", re.compile(rb"fLaC[\0\x80]\0\0\x22"), _is_well_formed_flac)
CAF = Container("caf", is_well_formed=lambda _: True)  # libsndfile refuses one that was not finalised
OTHER = Container("", is_well_formed=lambda _: True)  # W64 and libsndfile's other formats
SIGNATURES = {
    re.compile(rb"(RIFF|RIFX|RF64)....WAVE|FORM....AIF[FC]", re.DOTALL): PCM,
    re.compile(rb"caff"): CAF,
    re.compile(rb"OggS"): OGG,
    re.compile(rb"fLaC"): FLAC,
    re.compile(rb"....ftyp", re.DOTALL): Container("mp4"),
    re.compile(rb"\xff[\xf0\xf1\xf8\xf9]"): Container("aac"),
    re.compile(rb"\xff[\xe2-\xff]"): MP3,
}


def identify_container(data: memoryview, suffix: str) -> Container:
    """By the signature at the start of `data`. An MP3 that starts within a frame has only its `suffix`."""
    default = MP3 if suffix.lower() == ".mp3" else OTHER
    return next((container for signature, container in SIGNATURES.items() if signature.match(data)), default)


def split_streams(data: memoryview, container: Container) -> list[tuple[int, int]]:
    """The start and end offsets of each concatenated stream in `data`."""
    headers = container.stream_header.finditer(data, 1) if container.stream_header else ()
    return list(pairwise([0, *(header.start() for header in headers), len(data)]))
