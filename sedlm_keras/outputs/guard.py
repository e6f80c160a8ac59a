"""The checks that every command applies to its output paths before it does any work."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from sedlm_keras.errors import SedlmError
from sedlm_keras.files import read_json
from sedlm_keras.outputs.files import is_stream, is_unedited_output
from sedlm_keras.outputs.staging import STAGING
from sedlm_keras.temporary import remove_stale_temporary_paths

RUN_PATTERNS = (
    "settings.yaml",
    "decoder.json",
    "class_ranges.json",
    "weights.npz",
    "graphs.npz",
    "history.json",
    "scores.json",
    "report.html",
    "evaluation.html",
    "logs",
    "resume",
)
# The entries that each kind of output directory owns, by the name of its manifest.
OWNED_PATTERNS = {
    "run.json": RUN_PATTERNS,
    "folds.json": ("fold_*", "scores.json"),
    "search.json": (
        "plan.json",
        "space.yaml",
        "oracle.json",
        "results.tsv",
        "best.yaml",
        "best",
        "trials",
        "logs",
        "features",
    ),
    "learner.json": ("task_*.npz",),
    "synthesis.json": ("scenes.tsv", "scenes"),
    "experiment.json": ("results.json", "transfer.png", "spectrograms.png"),
}


def check_output_files(paths: Sequence[Path], input_paths: Iterable[Path], *, overwrite: bool) -> None:
    """Raises if any of `paths` is an input or a run's file or, without `overwrite`, holds anything but our output.

    Also removes the temporary files that a killed command left for `paths`.
    """
    check_replaceable(paths, input_paths, overwrite=overwrite)
    remove_partial_outputs(paths)


def remove_partial_outputs(paths: Iterable[Path]) -> None:
    remove_stale_temporary_paths(resolve_links(path) for path in paths if not is_stream(path))


def check_replaceable(paths: Sequence[Path], input_paths: Iterable[Path], *, overwrite: bool) -> None:
    """The checks of `check_output_files`, which change nothing on disk."""
    check_not_inputs(paths, input_paths)
    files = {path: resolve_links(path) for path in paths if not is_stream(path)}
    _check_not_owned(files)
    for target, count in Counter(resolve_links(path) for path in paths if path in files).items():
        if count > 1:
            raise SedlmError(f"{target}: {count} outputs of this command have this path; choose different paths")
    for path in files:
        if not overwrite and path.is_file() and not is_unedited_output(path):
            raise SedlmError(
                f"{path}: exists, and is not an unedited output of sedlm; "
                "choose another path, or pass `overwrite=True` to replace it"
            )


def check_output_directory(directory: Path, owned_patterns: Sequence[str], input_paths: Iterable[Path]) -> None:
    """Raises if `directory` belongs to a run, or if an input is among its entries that match `owned_patterns`."""
    if directory.exists() and not directory.is_dir():
        raise SedlmError(f"{directory}: exists, and is not a directory; choose another `out`")
    _check_not_owned([directory])
    entries = [path for pattern in owned_patterns for path in directory.glob(pattern)]
    check_not_inputs([*entries, *(path for entry in entries for path in entry.rglob("*"))], input_paths)


def check_not_inputs(paths: Iterable[Path], input_paths: Iterable[Path]) -> None:
    """Compares inodes, which covers symbolic links, hard links and case-insensitive file systems."""
    outputs = {_get_file_id(path): path for path in paths if path.exists()}
    if not outputs:
        return
    for input_path in filter(Path.exists, input_paths):
        if path := outputs.get(_get_file_id(input_path)):
            alias = "" if path == input_path else f" ({input_path})"
            raise SedlmError(f"{path}: is an input of this command{alias}, so it cannot be an output")


def check_writable(paths: Iterable[Path]) -> None:
    """Raises if a file cannot be created at each of `paths`, so that no work is lost to a late error."""
    for path in paths:
        if path.is_dir():
            raise SedlmError(f"{path}: is a directory, but this output is a file")
        if not is_stream(path):
            ancestor = next(filter(Path.exists, resolve_links(path).parents), Path(path.anchor))
            if not (ancestor.is_dir() and os.access(ancestor, os.W_OK)):
                raise SedlmError(f"{path}: cannot be written: {ancestor} is not a writable directory")


def resolve_links(path: Path) -> Path:
    """Unlike `Path.resolve`, does not raise on a loop of symbolic links."""
    return Path(os.path.realpath(path))


def _get_file_id(path: Path) -> tuple[int, int] | Path:
    status = path.stat()
    # Some network file systems on Windows report 0 for every inode.
    return (status.st_dev, status.st_ino) if status.st_ino else resolve_links(path)


def _check_not_owned(paths: Iterable[Path]) -> None:
    list_patterns: Callable[[Path], list[str]] = cache(_list_owned_patterns)
    for path in paths:
        # A run's file may itself be a symbolic link, so both ends of a link are checked.
        for target in (resolve_links(path), resolve_links(path.parent) / path.name):
            for entry in (target, *target.parents):
                if any(fnmatchcase(entry.name.casefold(), pattern) for pattern in list_patterns(entry.parent)):
                    raise SedlmError(f"{path}: belongs to the run in {entry.parent}, so it cannot be an output")


def _list_owned_patterns(directory: Path) -> list[str]:
    return [
        pattern
        for manifest_name, patterns in OWNED_PATTERNS.items()
        if _is_manifest(directory / manifest_name)
        for pattern in (manifest_name, f"{STAGING}*", *patterns)
    ]


def _is_manifest(path: Path) -> bool:
    try:
        content = read_json(path) if path.is_file() else None
    except (SedlmError, OSError):
        return False
    return isinstance(content, dict) and "format_version" in content
