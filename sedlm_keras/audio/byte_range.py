"""A range of a file's bytes, which a decoder can open as a file."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple


class _RangeReader(io.RawIOBase):
    def __init__(self, file: BinaryIO, start: int, end: int) -> None:
        self._file = file
        self._start = start
        self._end = end
        file.seek(start)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origin = {os.SEEK_SET: self._start, os.SEEK_CUR: self._file.tell(), os.SEEK_END: self._end}[whence]
        return self._file.seek(max(self._start, origin + offset)) - self._start

    def readinto(self, buffer: Any) -> int:
        content = self._file.read(max(0, min(len(buffer), self._end - self._file.tell())))
        buffer[: len(content)] = content
        return len(content)


class ByteRange(NamedTuple):
    """The bytes of `path` from offset `start` up to offset `end`."""

    path: Path
    start: int
    end: int

    @contextmanager
    def open(self) -> Iterator[io.RawIOBase]:
        with self.path.open("rb") as file:
            yield _RangeReader(file, self.start, self.end)
