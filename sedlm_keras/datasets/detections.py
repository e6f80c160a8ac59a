"""Reads a system's output for scoring: one file, or a directory with files for each recording."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from sedlm_keras.annotations import SUFFIXES
from sedlm_keras.annotations.records import (
    NO_TIME,
    AnnotationFile,
    Annotations,
    Origin,
    RecordingAnnotation,
    UnknownFormatError,
)
from sedlm_keras.datasets.channel_merging import MERGE_WARNING, merge_channels
from sedlm_keras.datasets.dataset import Dataset, load_dataset, relabel_events
from sedlm_keras.datasets.pairing import fold_name, get_recording_stem, match_recording_name
from sedlm_keras.datasets.sources import DETECTOR_SUFFIX, AnnotationReader
from sedlm_keras.directories import list_files
from sedlm_keras.errors import SedlmError
from sedlm_keras.events import remove_duplicates
from sedlm_keras.settings.schema import DataSettings

log = logging.getLogger(__name__)
_OUTPUT_SUFFIX = re.compile(r"(\.Table\.\d+\.selections|\.BirdNET\..*)?\.\w+$")


def read_reference_and_detections(
    reference_path: Path, detected_path: Path, settings: DataSettings
) -> tuple[Dataset, Annotations]:
    """Reads both inputs of `score`. `settings.label_column` applies to whichever has that column."""
    reader = AnnotationReader(settings, require_label_column=False)
    recordings = load_dataset(reference_path, reader, need_audio=False)
    detections = load_detections(detected_path, reader, (recording.name for recording in recordings))
    if settings.label_column and not reader.has_seen_label_column:
        raise SedlmError(
            f"no label column {settings.label_column!r} in {reference_path} or {detected_path}; check `label_column`"
        )
    return recordings, detections


def load_detections(path: Path, reader: AnnotationReader, reference_names: Iterable[str]) -> Annotations:
    annotations: Annotations = defaultdict(list)
    if path.is_dir():
        for stem, annotation_file in _read_directory(path, reader, reference_names):
            for name, annotation in (annotation_file.recordings or {"": RecordingAnnotation()}).items():
                annotations[name or stem] += annotation.all_events
    else:
        annotations |= {name: annotation.all_events for name, annotation in reader.read_file(path).recordings.items()}
    events = [event for recording_events in annotations.values() for event in recording_events]
    if any(event.onset == NO_TIME for event in events):
        raise SedlmError(f"{path}: detections need an onset and an offset")
    unique_annotations = {name: remove_duplicates(recording_events) for name, recording_events in annotations.items()}
    if duplicate_count := len(events) - sum(map(len, unique_annotations.values())):
        log.warning("Duplicate rows dropped: %d, in %s.", duplicate_count, path)
    mixed_annotations = {name: merge_channels(unique_events) for name, unique_events in unique_annotations.items()}
    if merged_count := len(events) - duplicate_count - sum(map(len, mixed_annotations.values())):
        log.warning(MERGE_WARNING, merged_count, path)
    return {name: relabel_events(mixed_events, reader.settings) for name, mixed_events in mixed_annotations.items()}


def _read_directory(
    directory: Path, reader: AnnotationReader, reference_names: Iterable[str]
) -> list[tuple[str, AnnotationFile]]:
    """Each file with the relative path of the recording that it is named after.

    Manual annotations are skipped where the same recording also has a detector's output.
    """
    reference_stems = {get_recording_stem(name) for name in reference_names}
    files_by_stem = defaultdict(list)
    format_errors = []
    for path in list_files(directory):
        if path.suffix.lower() not in SUFFIXES:
            continue
        name = match_recording_name(path.name, lambda prefix: fold_name(prefix) in reference_stems)
        stem = (path.parent.relative_to(directory) / (name or _OUTPUT_SUFFIX.sub("", path.name))).as_posix()
        try:
            files_by_stem[stem].append(reader.read_file(path))
        except UnknownFormatError as error:
            if name:
                raise
            format_errors.append(error)
    if format_errors and not any(files_by_stem.values()):
        raise format_errors[0]
    for format_error in format_errors:
        log.warning("Skipped %s", format_error)
    return [
        (stem, annotation_file)
        for stem, files in files_by_stem.items()
        for annotation_file in list(filter(_is_detector_output, files)) or files
    ]


def _is_detector_output(annotation_file: AnnotationFile) -> bool:
    return annotation_file.origin != Origin.MANUAL or bool(DETECTOR_SUFFIX.search(annotation_file.path.name))
