"""Reading of small files, atomic writing, directory locks and change detection."""

import hashlib
import json
import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import numpy as np

from sedlm_keras.errors import SedlmError
from sedlm_keras.temporary import is_temporary_path, reserve_temporary_path

CHECKSUM_BLOCK_BYTES = 1 << 20
# An undecodable byte, unless the rest of its table cell ends in a file extension.
INVALID_BYTE_PATTERN = re.compile(r'[\udc80-\udcff](?![^\t\r\n,;]{0,4096}\.[A-Za-z]\w{1,3}"?(?:[\t\r\n,;]|$))')


def read_text(path: Path, *, max_bytes: int = 200_000_000) -> str:
    """Decodes UTF-8, UTF-16 or UTF-32. A file name that is not UTF-8 keeps its bytes, as in `os.fsdecode`."""
    try:
        if path.stat().st_size > max_bytes:
            raise SedlmError(f"{path}: larger than the limit of {max_bytes:,} bytes for a file of its kind")
        return decode_text(path.read_bytes())
    except OSError as error:
        raise SedlmError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise SedlmError(f"{path}: not Unicode text (byte {error.start}); save it as UTF-8") from error


def decode_text(content: bytes) -> str:
    """Raises UnicodeDecodeError for an undecodable byte anywhere but in a file name."""
    encoding = json.detect_encoding(content)
    try:
        return content.decode(encoding)
    except UnicodeDecodeError:
        text = content.decode(encoding, "surrogateescape")
        if not encoding.startswith("utf-8") or INVALID_BYTE_PATTERN.search(text):
            raise
        return text


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise SedlmError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from error
    except RecursionError as error:
        raise SedlmError(f"{path}: JSON nested too deeply") from error


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """Reads an `.npz` file. Pickled arrays are refused, so no code in the file is executed."""
    try:
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays)
    except (OSError, ValueError, EOFError, TypeError, zipfile.BadZipFile) as error:
        raise SedlmError(f"{path}: not a file of plain arrays: {error}") from error


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yields a temporary path for a file or directory, which replaces `path` if the block raises no exception."""
    if is_temporary_path(path):  # an enclosing block renames it, and names the real destination in errors
        yield path
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with reserve_temporary_path(path) as temporary_path, reserve_temporary_path(path) as previous_path:
            yield temporary_path
            flush_to_disk(temporary_path)
            if temporary_path.is_dir() and path.is_dir():
                path.rename(previous_path)
            temporary_path.replace(path)
    except OSError as error:
        raise SedlmError(f"{path}: cannot be written: {error.strerror or error}") from error


def flush_to_disk(path: Path) -> None:
    """Calls fsync on the file `path`, or on every file under the directory `path`."""
    for file_path in filter(Path.is_file, [path, *path.rglob("*")]):
        with file_path.open("rb+") as file:
            os.fsync(file.fileno())


def write_text(path: Path, text: str) -> None:
    """Writes UTF-8. A file name in `text` that is not UTF-8 keeps its original bytes."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8", errors="surrogateescape", newline="")


def escape_surrogates(json_text: str) -> str:
    """JSON must be valid UTF-8, so the undecodable bytes of a file name become JSON escape sequences."""
    return json_text.encode(errors="backslashreplace").decode()


def write_json(path: Path, content: Any) -> None:
    write_text(path, escape_surrogates(json.dumps(content, indent=1, ensure_ascii=False)) + "\n")


def write_arrays(path: Path, arrays: dict[str, Any]) -> None:
    with write_atomically(path) as temporary_path:
        np.savez(temporary_path, allow_pickle=False, **arrays)


def remove_path(path: Path) -> None:
    """Removes a file, a symbolic link or a directory tree, if it exists."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Creates and locks `directory`. The operating system releases the lock when the process exits."""
    with lock_output(directory, directory / ".lock"):
        yield


@contextmanager
def lock_output(path: Path, lock_path: Path) -> Iterator[None]:
    """Holds the lock file `lock_path`, which stands for the output `path`, or raises if another command holds it."""
    lock_path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(lock_path).acquire(timeout=0)
    except filelock.Timeout as error:
        raise SedlmError(f"{path}: another command is writing here") from error
    with lock:
        yield


class FileSignature(NamedTuple):
    path: str
    byte_count: int
    modification_time_ns: int
    change_time_ns: int  # also changes when an editor restores the modification time


def get_file_signature(path: Path) -> FileSignature:
    """Metadata that changes whenever the file at `path` is modified or moved."""
    status = path.stat()
    return FileSignature(str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def compute_digest(content: object) -> str:
    """A short hash of JSON-serializable `content`."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:20]


def compute_checksum(path: Path) -> int:
    """The CRC-32 of the content of `path`."""
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(CHECKSUM_BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    return checksum


@cache
def get_cached_checksum(signature: FileSignature) -> int:
    """Reads each version of a file once, however many recordings or folds refer to it."""
    return compute_checksum(Path(signature.path))
