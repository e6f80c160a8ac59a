"""Selection of the annotation files in a directory that are the ground truth of each recording."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from sedlm_keras.annotations import SUFFIXES
from sedlm_keras.annotations.records import (
    AnnotationFile,
    Origin,
    RecordingAnnotation,
    UnknownFormatError,
    merge_annotations,
)
from sedlm_keras.audio.discovery import find_audio_files
from sedlm_keras.datasets.pairing import get_recording_stem, list_annotation_directories, list_entries
from sedlm_keras.datasets.sources import DETECTOR_SUFFIX, AnnotationReader, Source, list_sources
from sedlm_keras.directories import list_files
from sedlm_keras.errors import SedlmError, format_list
from sedlm_keras.outputs.files import is_unedited_output

log = logging.getLogger(__name__)
RAVEN_SUFFIX = re.compile(r"\.selections\.txt$", re.IGNORECASE)
_SPLIT_WORD = re.compile(r"(?<![a-z])(train|test|val|dev|eval)(?:ing|id|idation|elopment|uation)?(?:set)?(?![a-z])")


def read_directory_sources(directory: Path, reader: AnnotationReader) -> list[Source]:
    """Every recording in `directory`, with the annotation files named after it or else the tables that list it."""
    return _DirectoryReader(directory, reader).read_sources()


class _DirectoryReader:
    def __init__(self, directory: Path, reader: AnnotationReader) -> None:
        self._directory = directory
        self._reader = reader
        self._read_file = cache(self._try_read_file)
        self._format_errors: dict[Path, UnknownFormatError] = {}
        self._paired_paths: set[Path] = set()

    def _try_read_file(self, path: Path) -> AnnotationFile | None:
        try:
            return self._reader.read_file(path)
        except UnknownFormatError as error:
            self._format_errors[path] = error
            return None

    def read_sources(self) -> list[Source]:
        candidates = {path: self._read_paired_files(path) for path in find_audio_files(self._directory)}
        if unannotated_paths := [path for path, sources in candidates.items() if not _select_ground_truth(sources)]:
            table_sources = self._read_tables({path.parent for path in unannotated_paths})
            for path in unannotated_paths:
                candidates[path] += table_sources.get(path.resolve(), [])
        selected = {path: _select_ground_truth(sources) for path, sources in candidates.items()}
        if unannotated_paths := [path for path, sources in selected.items() if not sources]:
            raise self._create_unannotated_error(unannotated_paths, candidates)
        self._check_splits(selected)
        self._log_selection({source.path for sources in selected.values() for source in sources}, selected)
        return [
            replace(_combine_sources(path, sources), name=path.relative_to(self._directory).as_posix(), audio_path=path)
            for path, sources in selected.items()
        ]

    def _read_paired_files(self, audio_path: Path) -> list[Source]:
        """Reads groups of files in order of precedence, up to the first that has manual annotations.

        Raven tables are also read after that, if those annotations are Raven tables.
        """
        groups = defaultdict(list)
        for match in self._reader.resolver.find_annotations(audio_path):
            is_json = match.path.suffix.lower() == ".json"  # Recorders write their metadata as JSON.
            groups[is_json, match.path.parent != audio_path.parent, not match.suffix.startswith(".")].append(match)
        sources: list[Source] = []
        for _, matches in sorted(groups.items()):
            manual_paths = [source.path for source in sources if source.origin in (Origin.MANUAL, Origin.REVIEWED)]
            for match in matches:
                if manual_paths and not all(map(_is_raven_table, [*manual_paths, match.path])):
                    continue
                annotation_file = self._read_file(match.path)
                if annotation_file and self._describes_only(annotation_file, audio_path):
                    self._paired_paths.add(match.path)
                    origin = annotation_file.origin
                    if origin == Origin.MANUAL and DETECTOR_SUFFIX.search(match.suffix):
                        origin = Origin.OTHER_DETECTOR
                    elif origin == Origin.MANUAL and is_unedited_output(match.path):
                        origin = Origin.OWN_DETECTOR
                    annotation = merge_annotations(annotation_file.recordings.values())
                    sources.append(Source(match.path, "", audio_path, annotation, origin))
        return sources

    def _describes_only(self, annotation_file: AnnotationFile, audio_path: Path) -> bool:
        """False for a table that is named after `audio_path` but lists others, as that of a Raven file sequence."""
        if len(annotation_file.recordings) > 1:
            return False
        name = next(iter(annotation_file.recordings), "")
        if not name or get_recording_stem(name) == get_recording_stem(audio_path.name):
            return True
        return self._reader.find_audio(annotation_file.path, name) is None  # Both files were renamed.

    def _read_tables(self, audio_directories: Iterable[Path]) -> dict[Path, list[Source]]:
        """The sources in the files that name their recordings, by resolved audio path."""
        paths = list_files(self._directory)
        for audio_directory in sorted(audio_directories):
            for directory in list_annotation_directories(audio_directory):
                paths += list_entries(directory) + list_entries(directory.parent)
        unique_paths = {path.resolve(): path for path in reversed(paths) if path.suffix.lower() in SUFFIXES}
        sources = defaultdict(list)
        for path in sorted(set(unique_paths.values()) - self._paired_paths):
            annotation_file = self._read_file(path)
            # A list of filenames, such as a split, does not state that its recordings are silent.
            if annotation_file and any(name and item.all_events for name, item in annotation_file.recordings.items()):
                is_output = annotation_file.origin == Origin.MANUAL and DETECTOR_SUFFIX.search(path.name)
                if is_output or is_unedited_output(path):
                    annotation_file = replace(annotation_file, origin=Origin.OTHER_DETECTOR)
                for source in list_sources(annotation_file, self._reader):
                    if source.audio_path:
                        sources[source.audio_path.resolve()].append(source)
        return sources

    def _check_splits(self, selected: dict[Path, list[Source]]) -> None:
        """Refuses to join the tables of different splits, unless the others are subsets of one that is not `train`."""
        audio_by_table = defaultdict(set)
        for audio_path, sources in selected.items():
            for table_path in {source.path for source in sources} - self._paired_paths:
                audio_by_table[table_path].add(audio_path)
        audio_by_split: dict[str, set[Path]] = defaultdict(set)
        for table_path, audio_paths in audio_by_table.items():
            words = _SPLIT_WORD.findall(os.path.relpath(table_path, self._directory).casefold())
            audio_by_split["".join(words[-1:])] |= audio_paths
        is_nested = set().union(*audio_by_split.values()) in audio_by_split.values()
        if len(audio_by_split) > 1 and ("train" in audio_by_split or not is_nested):
            raise SedlmError(
                f"{self._directory}: its recordings are annotated in the tables of different splits "
                f"({format_list(sorted(audio_by_table))}); give one of those tables"
            )

    def _create_unannotated_error(self, audio_paths: list[Path], candidates: dict[Path, list[Source]]) -> SedlmError:
        for match in self._reader.resolver.find_annotations(audio_paths[0]):
            if match.path in self._format_errors:
                return self._format_errors[match.path]
        message = (
            f"{self._directory}: no annotation file beside "
            f"{format_list(path.relative_to(self._directory) for path in audio_paths)}. "
            "An empty file marks a silent recording; to use only the recordings in a table, give the table."
        )
        if outputs := dict.fromkeys(source.path.name for path in audio_paths for source in candidates[path]):
            message += (
                f" {format_list(outputs)} is a detector's output (by its name, its confidence column, or as an "
                "unedited file of sedlm), which is not ground truth until a column 'Valid' of y and n records its "
                "review."
            )
        return SedlmError(message)

    def _log_selection(self, selected_paths: set[Path], audio_paths: Iterable[Path]) -> None:
        matches = (match for path in audio_paths for match in self._reader.resolver.find_annotations(path))
        skipped_paths = {match.path for match in matches if match.path.suffix.lower() != ".json"} - selected_paths
        if skipped_paths:
            names = format_list(sorted(path.name for path in skipped_paths))
            log.warning("Files skipped because their recordings have other annotations: %s.", names)
        if table_paths := selected_paths - self._paired_paths:
            log.info("Reading the annotations of %s from %s.", self._directory, format_list(sorted(table_paths)))


def _is_raven_table(path: Path) -> bool:
    return bool(RAVEN_SUFFIX.search(path.name))


def _select_ground_truth(sources: list[Source]) -> list[Source]:
    """Manual annotations or, without any, our own output, which the user may have corrected."""
    manual_sources = [source for source in sources if source.origin in (Origin.MANUAL, Origin.REVIEWED)]
    return manual_sources or [source for source in sources if source.origin == Origin.OWN_DETECTOR]


def _combine_sources(audio_path: Path, sources: list[Source]) -> Source:
    """Raven tables of one recording complement each other. Any other files must hold the same events."""
    raven_sources = [source for source in sources if _is_raven_table(source.path)]
    versions = [source for source in sources if not _is_raven_table(source.path)]
    if raven_sources:
        annotation = merge_annotations(source.annotation for source in raven_sources)
        versions.append(replace(raven_sources[0], annotation=annotation))
    if len(versions) > 1 and len({_round_events(source.annotation) for source in versions}) > 1:
        names = format_list(source.path.name for source in sources)
        raise SedlmError(f"{audio_path}: its annotation files differ ({names}); keep one")
    return versions[0]


def _round_events(annotation: RecordingAnnotation) -> frozenset[tuple[float, float, str]]:
    return frozenset((round(event.onset, 3), round(event.offset, 3), event.label) for event in annotation.events)
