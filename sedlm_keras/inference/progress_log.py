"""The results of finished recordings, on disk: for resuming, and for writing them in order with constant memory."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from datetime import datetime
from operator import attrgetter
from pathlib import Path
from typing import IO

from sedlm_keras.events import Event

_get_event_values = attrgetter(*(field.name for field in fields(Event)))


@dataclass(frozen=True)
class RecordingResult:
    """The `events` of a recording, its duration in `seconds`, and its clock time if that is known."""

    events: list[Event]
    seconds: float
    start_time: datetime | None


class ProgressLog:
    """A line for each result: its key and a JSON object, each followed by a tab. Only the offsets are in memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offsets = _index_entries(file)

    def __contains__(self, key: str) -> bool:
        return key in self._offsets

    def add(self, key: str, result: RecordingResult) -> None:
        content = {
            "seconds": result.seconds,
            "start_time": result.start_time and result.start_time.isoformat(),
            "events": list(map(_get_event_values, result.events)),
        }
        line = f"{key}\t{json.dumps(content, separators=(',', ':'))}\t".encode()
        self._file.seek(0, os.SEEK_END)  # otherwise the entry would also overwrite the buffer of the last read
        # The line break comes first, so that an entry never continues one that a kill truncated.
        self._file.write(b"\n" + line)
        self._file.flush()
        self._offsets[key] = self._file.tell() - len(line)

    def read(self, key: str) -> RecordingResult:
        self._file.seek(self._offsets[key])
        content = json.loads(self._file.readline().partition(b"\t")[2])
        start_time = content["start_time"] and datetime.fromisoformat(content["start_time"])
        return RecordingResult([Event(*values) for values in content["events"]], content["seconds"], start_time)


def _index_entries(file: IO[bytes]) -> dict[str, int]:
    """The offset of each complete entry. A kill can truncate one, and a power failure can fill it with zeros."""
    offsets = {}
    offset = file.seek(0)
    for line in file:
        if line.count(b"\t") == 2 and b"\0" not in line:
            offsets[line.partition(b"\t")[0].decode(errors="replace")] = offset
        offset += len(line)
    return offsets


def read_finished_keys(path: Path | None) -> set[str]:
    """The keys in the log at `path`, which is not created."""
    if not (path and path.is_file()):
        return set()
    with path.open("rb") as file:
        return set(_index_entries(file))


@contextmanager
def open_progress_log(path: Path | None) -> Iterator[ProgressLog]:
    """Opens or creates the log at `path`, or a temporary log if that is None."""
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") if path else tempfile.TemporaryFile("a+b") as file:
        yield ProgressLog(file)
