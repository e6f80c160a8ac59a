"""Temporary files and directories, tracked so that a signal handler or a later command can remove them."""

import shutil
import uuid
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir

PARTIAL_PATTERN = ".*.partial*"
_active_paths: set[Path] = set()


def _get_prefix(destination: Path) -> str:
    """A checksum stands for the name of `destination`, which may already have the maximum length."""
    return f"{zlib.crc32(destination.name.encode(errors='backslashreplace')):08x}"


def _remove_quietly(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


@contextmanager
def reserve_temporary_path(destination: Path) -> Iterator[Path]:
    """Yields an unused hidden path beside `destination`, with its suffix, and removes that path on exit."""
    path = destination.with_name(f".{_get_prefix(destination)}.{uuid.uuid4().hex}.partial{destination.suffix}")
    _active_paths.add(path)
    try:
        yield path
    finally:
        _remove_quietly(path)
        _active_paths.discard(path)


@contextmanager
def create_temporary_directory() -> Iterator[Path]:
    """Yields a private directory under the system's temporary directory, and removes it on exit."""
    with reserve_temporary_path(Path(gettempdir(), "sedlm")) as directory:
        directory.mkdir(mode=0o700)
        yield directory


def is_temporary_path(path: Path) -> bool:
    return path in _active_paths


def remove_active_temporary_paths() -> None:
    """For a process that is about to exit without unwinding its stack."""
    for path in list(_active_paths):
        _remove_quietly(path)


def remove_stale_temporary_paths(destinations: Iterable[Path]) -> None:
    """Removes what a killed process left while writing any of `destinations`. Each directory is listed once."""
    prefixes_by_directory = defaultdict(set)
    for destination in destinations:
        prefixes_by_directory[destination.parent].add(_get_prefix(destination))
    for directory, prefixes in prefixes_by_directory.items():
        for path in directory.glob(PARTIAL_PATTERN):
            if path.name.split(".")[1] in prefixes:
                _remove_quietly(path)
