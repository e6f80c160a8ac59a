"""Replacement of some of a directory's files, as a transaction that the next command completes after a kill.

Renaming the new files' directory to `COMMITTED` is the commit. It becomes `INSTALLING` once the old files are
removed, so old and new files are never mixed. The manifest is removed first and installed last.
"""

from collections.abc import Sequence
from pathlib import Path

from sedlm_keras.files import remove_path

STAGING = ".replacement"
COMMITTED = ".replacement.committed"
INSTALLING = ".replacement.installing"


def replace_files(manifest_path: Path, old_patterns: Sequence[str], source_directory: Path) -> None:
    """Replaces `manifest_path`, and what matches `old_patterns` beside it, with the content of `source_directory`."""
    manifest_path.parent.mkdir(parents=True, exist_ok=True)
    source_directory.rename(manifest_path.with_name(COMMITTED))
    complete_replacement(manifest_path, old_patterns)


def complete_replacement(manifest_path: Path, old_patterns: Sequence[str]) -> None:
    """Completes a committed replacement in the directory of `manifest_path`, if there is one."""
    directory = manifest_path.parent
    installing_directory = directory / INSTALLING
    if (directory / COMMITTED).exists():
        remove_path(manifest_path)
        remove_matches(directory, old_patterns)
        remove_path(directory / STAGING)
        (directory / COMMITTED).rename(installing_directory)
    if installing_directory.exists():
        new_files = [path.relative_to(installing_directory) for path in installing_directory.rglob("*")]
        for name in sorted(new_files, key=lambda name: (name == Path(manifest_path.name), name)):
            if (installing_directory / name).is_dir():
                (directory / name).mkdir(exist_ok=True)
            else:
                (installing_directory / name).replace(directory / name)
        remove_path(installing_directory)


def remove_matches(directory: Path, patterns: Sequence[str]) -> None:
    for pattern in patterns:
        for path in list(directory.glob(pattern)):
            remove_path(path)
