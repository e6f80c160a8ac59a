"""Pairing of annotation files, and of the filenames in tables, with audio files."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from typing import NamedTuple, TypeVar

from sedlm_keras import annotations
from sedlm_keras.audio.discovery import is_audio
from sedlm_keras.directories import is_hidden, list_files
from sedlm_keras.errors import SedlmError, format_list

PathType = TypeVar("PathType", bound=PurePath)
# TUT and DESED keep audio and annotations in parallel directory trees.
AUDIO_DIRECTORY_NAMES = ("audio",)
ANNOTATION_DIRECTORY_NAMES = ("meta", "metadata", "annotations", "labels", "selections")
# Without a dot, a suffix must be a word: "_2" and "_b" more likely belong to the name of another recording.
_ANNOTATION_SUFFIX = re.compile(r"\.|[-_ ]+[^\W\d_]{2}")


class AnnotationMatch(NamedTuple):
    """An annotation file, and the `suffix` that follows the recording's name in its filename."""

    path: Path
    suffix: str


def fold_name(name: str) -> str:
    """Windows and macOS ignore letter case and Unicode composition, so names in tables may differ in both."""
    return unicodedata.normalize("NFC", name).casefold()


def _remove_audio_suffix(name: str) -> str:
    return name.rpartition(".")[0] if is_audio(Path(name)) else name


def split_name(name: str) -> tuple[str, ...]:
    """The components of a path from any operating system."""
    return PurePosixPath(name.replace("\\", "/")).parts


def get_recording_stem(name: str) -> str:
    """The case-folded filename of the path `name`, without its audio extension."""
    return _remove_audio_suffix(fold_name(name.replace("\\", "/").rpartition("/")[2]))


def join_name(directory: PathType, name: str) -> PathType:
    """`name`, with either kind of slash, relative to `directory`. An absolute `name` keeps its drive and root."""
    return directory / name.replace("\\", "/")


def is_absolute_name(name: str) -> bool:
    """Whether `name` is an absolute path on any operating system."""
    return bool(PureWindowsPath(name).root)


def match_recording_name(filename: str, is_recording: Callable[[str], object]) -> str | None:
    """The longest prefix of an annotation's `filename` that names a recording, if a valid suffix follows it."""
    for separator in reversed(list(re.finditer(r"[-._ ]", filename))):
        if is_recording(filename[: separator.start()]):
            return filename[: separator.start()] if _ANNOTATION_SUFFIX.match(filename, separator.start()) else None
    return None


def _list_parallel_directories(directory: Path, names: Iterable[str], replacements: Iterable[str]) -> list[Path]:
    """The paths of `directory` with its last component among `names` replaced by each of `replacements`."""
    paths = []
    for parts in dict.fromkeys(
        Path(path).parts for path in (os.path.normpath(directory.absolute()), directory.resolve())
    ):
        if indices := [index for index, part in enumerate(parts) if part.casefold() in names]:
            paths += [Path(*parts[: indices[-1]], name, *parts[indices[-1] + 1 :]) for name in replacements]
    return paths


def list_annotation_directories(audio_directory: Path) -> list[Path]:
    """The directories, which may not exist, that correspond to `audio_directory` in a parallel tree."""
    return _list_parallel_directories(audio_directory, AUDIO_DIRECTORY_NAMES, ANNOTATION_DIRECTORY_NAMES)


def _list_audio_directories(annotation_directory: Path) -> list[Path]:
    return _list_parallel_directories(annotation_directory, ANNOTATION_DIRECTORY_NAMES, AUDIO_DIRECTORY_NAMES)


def list_entries(directory: Path) -> list[Path]:
    """The visible entries of `directory`, or none if it cannot be listed."""
    try:
        return sorted(path for path in directory.iterdir() if not is_hidden(path.name))
    except (OSError, ValueError):
        return []


def _index_paths(paths: Iterable[Path]) -> dict[str, list[Path]]:
    """Maps case-folded names to `paths`. Audio files are also listed without their extension."""
    index = defaultdict(list)
    for path in paths:
        name = fold_name(path.name)
        for key in {name, _remove_audio_suffix(name)}:
            index[key].append(path)
    return index


class AudioFileResolver:
    """Finds audio and annotation files by name, and lists each directory only once."""

    def __init__(self) -> None:
        self._index_directory = cache(lambda directory: _index_paths(list_entries(directory)))
        self._index_tree = cache(lambda directory: _index_paths(list_files(directory) if directory.is_dir() else []))
        self._list_audio_directories = cache(_list_audio_directories)
        self._get_annotation_matches = cache(self._match_annotations)

    def _list_audio(self, directory: Path, parts: Iterable[str]) -> list[Path]:
        """The audio files at the relative path `parts`, ignoring letter case and a missing extension."""
        paths = [directory]
        for part in parts:
            paths = [path for parent in paths for path in self._index_directory(parent).get(fold_name(part), [])]
        return [path for path in paths if is_audio(path)]

    def find_table_audio(self, table: Path, name: str) -> Path | None:
        """The audio file that `name` in `table` refers to, or None."""
        for directory, relative_name in self._generate_candidates(table, name):
            path = join_name(directory, relative_name)
            if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises an error for a name that is too long.
                return path
            if len(paths := self._list_audio(directory, split_name(relative_name))) == 1:
                return paths[0]
        if len(split_name(name)) == 1:  # DESED's audio directories are not always named after their tables.
            for directory in self._list_audio_directories(table.parent):
                if len(paths := list(filter(is_audio, self._index_tree(directory).get(fold_name(name), [])))) == 1:
                    return paths[0]
        return None

    def _generate_candidates(self, table: Path, name: str) -> Iterator[tuple[Path, str]]:
        """Yields the base directories and relative paths at which to look for `name`, most likely first."""
        yield table.parent, name
        directories = [table.parent, table.parent / table.stem, table.parent / "audio", table.parent / ".."]
        for directory in self._list_audio_directories(table.parent):
            directories += [directory / table.stem, directory]
        parts = split_name(name)
        if is_absolute_name(name):  # A path from another computer keeps only its last components.
            for index in range(1, len(parts)):
                yield from ((directory, "/".join(parts[index:])) for directory in directories)
            return
        yield from ((directory, name) for directory in directories[1:])
        if len(parts) > 1:  # Programs write paths relative to their working directory.
            yield from ((directory, name) for directory in table.absolute().parents)

    def find_paired_audio(self, annotation_path: Path) -> Path | None:
        """The recording that `annotation_path` is named after, in its directory or in the parallel audio directory."""
        for directory in [annotation_path.parent, *self._list_audio_directories(annotation_path.parent)]:
            if pair := self._match_audio(annotation_path, directory):
                return pair[0]
        return None

    def _match_audio(self, annotation_path: Path, directory: Path) -> tuple[Path, AnnotationMatch] | None:
        name = match_recording_name(annotation_path.name, lambda prefix: self._list_audio(directory, [prefix]))
        if name is None:
            return None
        audio_paths = self._list_audio(directory, [name])
        if len(audio_paths) > 1:
            raise SedlmError(
                f"{annotation_path}: could belong to any of {format_list(path.name for path in audio_paths)}"
            )
        return audio_paths[0], AnnotationMatch(annotation_path, annotation_path.name[len(name) :])

    def find_annotations(self, audio_path: Path) -> list[AnnotationMatch]:
        """The annotation files named after `audio_path`, in its directory or in a parallel annotation directory."""
        return self._get_annotation_matches(audio_path.parent).get(audio_path, [])

    def _match_annotations(self, audio_directory: Path) -> dict[Path, list[AnnotationMatch]]:
        matches = defaultdict(list)
        for directory in [audio_directory, *list_annotation_directories(audio_directory)]:
            for path in list_entries(directory):
                if path.suffix.lower() in annotations.SUFFIXES and (pair := self._match_audio(path, audio_directory)):
                    matches[pair[0]].append(pair[1])
        return matches


def pair_names(references: Iterable[str], others: Iterable[str]) -> dict[str, str]:
    """Maps each of `others` to the name in `references` with which it shares the longest path suffix, if any.

    Audio extensions and letter case are ignored. Of several names that match one reference, the longest match is kept.
    """

    def list_path_suffixes(name: str) -> list[tuple[str, ...]]:
        parts = split_name(_remove_audio_suffix(fold_name(name)))
        return [parts[index:] for index in range(len(parts))]

    reference_names = dict.fromkeys(references)
    references_by_suffix = defaultdict(list)
    for reference in reference_names:
        for suffix in list_path_suffixes(reference):
            references_by_suffix[suffix].append(reference)
    match_lengths: dict[str, dict[str, float]] = defaultdict(dict)
    for name in others:
        if name in reference_names:
            match_lengths[name][name] = float("inf")
        elif shared_suffixes := [suffix for suffix in list_path_suffixes(name) if suffix in references_by_suffix]:
            candidates = references_by_suffix[shared_suffixes[0]]
            whole_matches = [match for match in candidates if list_path_suffixes(match)[0] == shared_suffixes[0]]
            if len(whole_matches or candidates) > 1:
                raise SedlmError(
                    f"the recording {name!r} could be any of {format_list(candidates)}; give more of its path"
                )
            match_lengths[(whole_matches or candidates)[0]][name] = len(shared_suffixes[0])
    pairs = {}
    for reference, lengths in match_lengths.items():
        names = [name for name, length in lengths.items() if length == max(lengths.values())]
        if len(names) > 1:
            raise SedlmError(f"the recording {reference!r} could be any of {format_list(names)}; give more of its path")
        pairs[names[0]] = reference
    return pairs
