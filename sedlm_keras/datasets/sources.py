"""The recordings that an annotation file describes, with their audio."""

import logging
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from sedlm_keras.annotations import read_annotation_file
from sedlm_keras.annotations.records import (
    AnnotationFile,
    MissingLabelColumnError,
    Origin,
    ReadOptions,
    RecordingAnnotation,
    merge_annotations,
)
from sedlm_keras.audio.discovery import is_audio
from sedlm_keras.datasets.pairing import (
    AudioFileResolver,
    fold_name,
    is_absolute_name,
    join_name,
    split_name,
)
from sedlm_keras.errors import SedlmError, format_list
from sedlm_keras.files import read_text
from sedlm_keras.settings.schema import DataSettings

log = logging.getLogger(__name__)
DETECTOR_SUFFIX = re.compile(r"birdnet|(?<![a-z])(detect(ed|ions?)|predict(ed|ions?)|preds?)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    """The `annotation` of the recording `name`, read from `path`. `audio_path` is None if the audio is absent."""

    path: Path
    name: str
    audio_path: Path | None
    annotation: RecordingAnnotation
    origin: Origin


class AnnotationReader:
    """Reads annotation files with `settings`.

    Unless `require_label_column`, a table that lacks `settings.label_column` is read as if that were not set.
    """

    def __init__(self, settings: DataSettings, *, require_label_column: bool = True) -> None:
        self.settings = settings
        self.resolver = AudioFileResolver()
        self.has_seen_label_column = False
        self.find_audio = cache(self._find_audio)
        self._require_label_column = require_label_column

    def _find_audio(self, path: Path, name: str) -> Path | None:
        return self.resolver.find_table_audio(path, name) if name else self.resolver.find_paired_audio(path)

    def read_file(self, path: Path) -> AnnotationFile:
        options = ReadOptions(self.settings.label_column, self.settings.tier, partial(self.find_audio, path))
        try:
            annotation_file = read_annotation_file(path, options)
        except MissingLabelColumnError:
            if self._require_label_column:
                raise
            annotation_file = read_annotation_file(path, replace(options, label_column=None))
        self.has_seen_label_column |= annotation_file.has_label_column
        return annotation_file


def read_file_sources(path: Path, reader: AnnotationReader, *, need_audio: bool) -> list[Source]:
    """The recordings of the annotation file `path`."""
    if is_audio(path):
        raise SedlmError(f"{path}: this is an audio file; give its annotation file, or the directory that holds both")
    annotation_file = reader.read_file(path)
    sources = list_sources(annotation_file, reader)
    if need_audio and (missing_names := [source.name for source in sources if not source.audio_path]):
        raise _create_missing_audio_error(path, missing_names[0])
    if annotation_file.origin == Origin.OTHER_DETECTOR:
        log.warning("%s: appears to be a detector's output, and is read as the reference since it was given.", path)
    return sources


def list_sources(annotation_file: AnnotationFile, reader: AnnotationReader) -> list[Source]:
    """One source per recording. Names that are different spellings of one audio path are merged."""
    path = annotation_file.path
    recordings = annotation_file.recordings or {"": RecordingAnnotation()}
    names_by_recording: dict[Path | str, list[str]] = defaultdict(list)
    for name in recordings:
        audio_path = reader.find_audio(path, name)
        names_by_recording[audio_path.resolve() if audio_path else name].append(name)
    sources = []
    for names in names_by_recording.values():
        audio_path = reader.find_audio(path, names[0])
        if len(names) > 1:
            _check_relocated_names(path, names, audio_path)
        name = names[0] or (audio_path.name if audio_path else "")
        annotation = merge_annotations(recordings[spelling] for spelling in names)
        sources.append(Source(path, name, audio_path, annotation, annotation_file.origin))
    return sources


def _check_relocated_names(path: Path, names: list[str], audio_path: Path | None) -> None:
    """Refuses to merge paths from another computer that share only their last components."""
    relocated_names = [name for name in names if is_absolute_name(name) and not join_name(path.parent, name).exists()]
    if len({split_name(fold_name(name))[:-1] for name in relocated_names}) > 1:
        raise SedlmError(
            f"{path}: {format_list(relocated_names)} all match {audio_path}; "
            "keep each audio file in a directory of the name that the table gives"
        )


def _create_missing_audio_error(path: Path, name: str) -> SedlmError:
    if not name:
        return SedlmError(f"{path}: names no recording, and its directory has no audio file of the same name")
    filename = "".join(split_name(name)[-1:])
    lines = list(enumerate(read_text(path).splitlines(), 1))
    line_number = next((number for text in (name, filename) for number, line in lines if text in line), "?")
    expected_path = name if is_absolute_name(name) else path.parent / name
    return SedlmError(f"{path}, line {line_number}: no audio file {expected_path}")
