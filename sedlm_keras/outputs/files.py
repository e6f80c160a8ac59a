"""Files that users name as outputs: written through links and devices, and recognisable while they are unedited.

The fractional second of an output's modification time is a checksum of its content. Any edit changes one or the
other, and no second file is needed. A file system with coarse timestamps drops the mark, and `overwrite` is required.
"""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sedlm_keras.errors import SedlmError
from sedlm_keras.files import compute_checksum, write_atomically
from sedlm_keras.temporary import create_temporary_directory

NS_PER_SECOND = 1_000_000_000
TIMESTAMP_RESOLUTION_NS = 100  # that of NTFS; APFS and ext4 have 1 ns
STANDARD_STREAM_DESCRIPTORS = (1, 2)


@contextmanager
def write_output(path: Path) -> Iterator[Path]:
    """Yields a temporary file path, whose content goes to `path` if the block raises no exception."""
    if not is_stream(path):
        with write_atomically(Path(os.path.realpath(path)) if path.is_symlink() else path) as temporary_path:
            yield temporary_path
            _mark_as_output(temporary_path)
        return
    with create_temporary_directory() as directory:
        yield directory / path.name
        try:
            with (directory / path.name).open("rb") as source, path.open("ab") as stream:
                shutil.copyfileobj(source, stream)
        except OSError as error:
            raise SedlmError(f"{path}: cannot be written: {error.strerror}") from error


def is_stream(path: Path) -> bool:
    """Whether `path` is a device, a FIFO, or the file to which standard output or standard error is redirected."""
    if not path.is_file():
        return path.exists() and not path.is_dir()
    with suppress(OSError):  # a descriptor may be closed
        return any(os.path.samestat(path.stat(), os.fstat(descriptor)) for descriptor in STANDARD_STREAM_DESCRIPTORS)
    return False


def is_unedited_output(path: Path) -> bool:
    return path.stat().st_mtime_ns % NS_PER_SECOND == _compute_mark_ns(path)


def _compute_mark_ns(path: Path) -> int:
    """Never 0, which is the fractional second of every file on a file system with coarse timestamps."""
    mark_count = NS_PER_SECOND // TIMESTAMP_RESOLUTION_NS - 1
    return (1 + compute_checksum(path) % mark_count) * TIMESTAMP_RESOLUTION_NS


def _mark_as_output(path: Path) -> None:
    """Moves the modification time back by less than one second."""
    now_ns = time.time_ns()
    with suppress(OSError):  # some network file systems do not let clients set timestamps
        os.utime(path, ns=(now_ns, now_ns - (now_ns - _compute_mark_ns(path)) % NS_PER_SECOND))
