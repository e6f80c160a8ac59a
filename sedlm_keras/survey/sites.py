"""The site of each recording, from the directories that a command is given."""

import os
from collections.abc import Sequence
from pathlib import Path


def assign_sites(audio_paths: Sequence[Path], given_paths: Sequence[Path]) -> dict[Path, str]:
    """Maps each of `audio_paths`, which were found in `given_paths`, to its directory under the given one.

    That is "." for a recording directly in a given directory, and for a given file. If there are several such
    directories, each is a site, named by its path under their common ancestor.
    """
    given_directories = {path for path in given_paths if path.is_dir()}
    roots = given_directories | {path.parent for path in given_paths if path not in given_directories}
    root_names = name_directories(list(roots))

    def get_site(directory: Path) -> str:
        root = next((parent for parent in reversed(directory.parents) if parent in given_directories), None)
        return (root_names[directory] if root is None else directory.relative_to(root)).as_posix()

    sites = {directory: get_site(directory) for directory in {path.parent for path in audio_paths}}
    return {path: sites[path.parent] for path in audio_paths}


def name_directories(directories: Sequence[Path]) -> dict[Path, Path]:
    """Maps each of `directories` to its path under their common ancestor."""
    parts = {path: (path.resolve() if ".." in path.parts else path.absolute()).parts for path in set(directories)}
    common_count = len(os.path.commonprefix(list(parts.values())))  # noqa: RUF071 (it compares parts, not characters)
    # Directories on different drives have no common ancestor, but their names must be relative too.
    return {path: Path(*names[max(common_count, 1) :]) for path, names in parts.items()}
