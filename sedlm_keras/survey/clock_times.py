"""The clock time at which a recording starts, from its metadata or its name.

A time has a UTC offset only if its source states one. An impossible date, or that of an unset clock, is unknown.
"""

import mmap
import os
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import guano
import soundfile

from sedlm_keras.audio.containers import iterate_riff_chunks

RIFF_HEADER_BYTES = 12
VALID_YEARS = range(1971, 2200)  # an unset clock counts from 1970
GUANO_TIMESTAMP = re.compile(rb"^[ \t]*Timestamp[ \t]*:[^\n\0]*", re.MULTILINE)
AUDIOMOTH_COMMENT = re.compile(
    r"Recorded at (?P<time>\d\d:\d\d:\d\d(?:\.\d+)?) (?P<day>\d\d)/(?P<month>\d\d)/(?P<year>\d{4})"
    r"(?P<zone> \(UTC(?:(?P<sign>[+-])(?P<hours>\d\d?)(?:: ?(?P<minutes>\d\d?))?)?\))?"
)
NAME_TIME = re.compile(
    r"(?<!\d)(?P<date>\d{8})[_T$-](?P<time>\d{6})(?!\d)(?:[_.](?P<milliseconds>\d{3})(?![^\W_]))?(?P<zone>Z(?![^\W_]))?"
)
# Early AudioMoth firmware names a file by its Unix time. The first digit limits that to the years 2012 to 2038.
HEXADECIMAL_NAME = re.compile(r"(?P<seconds>[5-7][0-9A-F]{7})(?:T?\.WAV|(?<!\d{8})T?\.\w+)")


def read_start_time(path: Path) -> datetime | None:
    """The first valid time among GUANO's timestamp, AudioMoth's comment and the file name. None is unknown."""
    for read_time in (_read_guano_time, _read_comment_time, _parse_name_time):
        with suppress(ValueError, OverflowError, OSError, soundfile.LibsndfileError):
            start_time = read_time(path)
            if start_time and start_time.year in VALID_YEARS:
                return start_time
    return None


def _read_guano_time(path: Path) -> datetime | None:
    """`guano` opens only integer PCM files, and rejects a chunk for any invalid field, so it gets only this field."""
    with path.open("rb") as file:
        content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    for identifier, start, end in iterate_riff_chunks(content, RIFF_HEADER_BYTES):
        if identifier == b"guan" and (match := GUANO_TIMESTAMP.search(bytes(content[start:end]))):
            # The library accepts only fractions of 3 or 6 digits.
            field = re.sub(r"(?<=\.)\d+", lambda fraction: fraction[0].ljust(6, "0")[:6], match[0].decode())
            timestamp = guano.GuanoFile.from_string(field, strict=True).get("Timestamp")
            # The round trip replaces the library's time zone class with the standard one, and validates the offset.
            return timestamp and datetime.fromisoformat(timestamp.isoformat())
    return None


def _read_comment_time(path: Path) -> datetime | None:
    with soundfile.SoundFile(os.fsencode(path) if os.name == "posix" else path) as file:
        match = AUDIOMOTH_COMMENT.search(file.comment)
    if not match:
        return None
    local_time = datetime.fromisoformat("{year}-{month}-{day}T{time}".format_map(match))
    if not match["zone"]:
        return local_time
    fields = match.groupdict("0")
    offset = timedelta(hours=int(fields["hours"]), minutes=int(fields["minutes"]))
    return local_time.replace(tzinfo=timezone(-offset if match["sign"] == "-" else offset))


def _parse_name_time(path: Path) -> datetime | None:
    if match := HEXADECIMAL_NAME.fullmatch(path.name):
        return datetime.fromtimestamp(int(match["seconds"], 16), UTC)
    for match in NAME_TIME.finditer(path.name):
        with suppress(ValueError):  # a serial number may precede the date
            start_time = datetime.fromisoformat("{date}T{time}.{milliseconds}".format_map(match.groupdict("0")))
            return start_time.replace(tzinfo=UTC if match["zone"] else None)
    return None
