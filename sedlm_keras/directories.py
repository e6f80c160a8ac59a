"""Recursive listing of the files that a user sees in a directory."""

import logging
import os
from collections import deque
from pathlib import Path

from sedlm_keras.errors import SedlmError

log = logging.getLogger(__name__)
# Recycle bins, snapshots and metadata of operating systems, NAS devices and archivers, in lower case.
SYSTEM_NAMES = {
    "$recycle.bin",
    "recycler",
    "system volume information",
    "__macosx",
    "network trash folder",
    "@eadir",
    "@recycle",
    "@recently-snapshot",
    "#recycle",
    "#snapshot",
    "lost+found",
}


def is_hidden(name: str) -> bool:
    """Whether a file or directory `name` is a dot file (AppleDouble files included) or one of `SYSTEM_NAMES`."""
    return name.startswith(".") or name.lower() in SYSTEM_NAMES


def list_files(directory: Path) -> list[Path]:
    """All visible files in `directory` and its subdirectories, sorted.

    Symbolic links are followed. A directory that several paths lead to is listed once, under the path with the fewest
    links, and a link to a listed file is omitted. Broken links and unreadable subdirectories are logged.
    """
    pending = deque([directory])
    visited: set[str] = set()
    files: list[Path] = []
    file_links: list[Path] = []
    while pending:
        current = pending.popleft()
        real_path = os.path.realpath(current)
        if real_path in visited:
            continue
        visited.add(real_path)
        for entry in _scan_directory(current, required=current == directory):
            path = current / entry.name
            if not entry.is_symlink():
                if entry.is_dir():
                    pending.appendleft(path)
                elif entry.is_file():
                    files.append(path)
            elif os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises PermissionError)
                file_links.append(path)
            elif not os.path.isdir(path):  # noqa: PTH112
                log.warning("%s: skipped, because it is a broken symbolic link.", path)
            # A link to an ancestor is a cycle, and would also add the siblings of `directory`.
            elif not directory.resolve().is_relative_to(path.resolve()):
                pending.append(path)
    files += [link for link in file_links if not _is_target_listed(link, visited)]
    return sorted(files, key=lambda path: path.parts)


def _scan_directory(directory: Path, *, required: bool) -> list[os.DirEntry[str]]:
    """The visible entries, sorted by name. An unreadable `directory` is an error only if it is `required`."""
    try:
        with os.scandir(directory) as entries:
            return sorted((entry for entry in entries if not is_hidden(entry.name)), key=lambda entry: entry.name)
    except OSError as error:
        if required:
            raise SedlmError(f"{directory}: cannot list the directory: {error.strerror}") from error
        log.warning("%s: skipped, because the directory cannot be listed: %s.", directory, error.strerror)
        return []


def _is_target_listed(link: Path, visited_directories: set[str]) -> bool:
    parent, name = os.path.split(os.path.realpath(link))
    return parent in visited_directories and not is_hidden(name)
