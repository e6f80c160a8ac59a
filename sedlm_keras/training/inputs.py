"""Reading and checking the training and validation data, before any work is done."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sedlm_keras.audio.discovery import expand_audio_paths
from sedlm_keras.audio.reading import read_audio_info
from sedlm_keras.datasets.clips import Clips, is_clip_directory, read_clips
from sedlm_keras.datasets.dataset import read_dataset
from sedlm_keras.datasets.recording import Recording, collect_labels
from sedlm_keras.datasets.splits import check_disjoint_audio, hold_out_clips, hold_out_recordings
from sedlm_keras.errors import SedlmError, format_list
from sedlm_keras.features.cache import describe_source
from sedlm_keras.files import compute_digest, get_cached_checksum, get_file_signature
from sedlm_keras.settings import Settings
from sedlm_keras.settings.loading import flatten_settings
from sedlm_keras.settings.schema import DataSettings
from sedlm_keras.synthesis.scenes import generate_scene_recordings

logger = logging.getLogger(__name__)

CLIP_REPEAT_COUNT = 4  # the default duration of the scenes, relative to that of their clips
MIN_SCENE_MINUTES = 15
MAX_SCENE_MINUTES = 60
VALIDATION_SCENE_FRACTION = 0.2


@dataclass(frozen=True)
class TrainingData:
    train: list[Recording]
    validation: list[Recording]
    labels: list[str]
    negatives: list[Recording] = field(default_factory=list)  # audio that holds none of the classes

    def list_recordings(self) -> list[Recording]:
        return [*self.train, *self.validation, *self.negatives]

    def describe_command(self, settings: Settings) -> dict[str, Any]:
        """Returns the checksums and settings that must be equal for an unfinished command to resume."""
        checksums = compute_checksums("training", self.train) | compute_checksums("validation", self.validation)
        if self.negatives:  # by size, because they can be an archive of which training reads only excerpts
            sizes = [(recording.name, recording.seconds) for recording in self.negatives]
            checksums["negatives"] = compute_digest(sizes)
        return checksums | flatten_settings(settings.model_dump())


def compute_checksums(split: str, recordings: Sequence[Recording]) -> dict[str, str]:
    """The checksums change with the annotations and the audio, but not with the files' location or timestamps."""
    annotations = [
        (
            recording.name,
            recording.seconds,
            [(event.onset, event.offset, event.label, event.confidence) for event in recording.events],
            recording.unannotated_spans,
        )
        for recording in recordings
    ]
    sizes = [
        recording.path.stat().st_size if recording.path else describe_source(recording) for recording in recordings
    ]
    contents = [get_cached_checksum(get_file_signature(recording.path)) for recording in recordings if recording.path]
    return {f"{split} data": compute_digest(annotations + sizes), f"{split} audio": compute_digest(contents)}


def create_training_data(
    train: list[Recording], validation: list[Recording] | None, settings: Settings, source: object
) -> TrainingData:
    """Checks the recordings against `settings`, and holds some out if `validation` is None. Errors name `source`."""
    labels = collect_labels(train)
    if not labels:
        raise SedlmError(f"{source}: has no labelled events to train on")
    if settings.features.ready_made != (train[0].features is not None):
        raise SedlmError(f"{source}: features.ready_made is only for the feature directories of `config_file`")
    if untimed := [split[0] for split in (train, validation) if split and not split[0].has_timestamps]:
        if settings.method_spec.needs_timestamps:
            raise SedlmError(f"{untimed[0].path}: its events have no times; `settings='ctc'` learns from their order")
        if any(recording.unannotated_spans for recording in train if not recording.has_timestamps):
            raise SedlmError(f"{source}: without times, no span can be marked as annotated")
    if validation is None:
        train, validation = hold_out_recordings(train, settings.data.validation_share)
        seconds = sum(recording.seconds for recording in validation)
        logger.info("Held out for validation: %.0f s, from %d of the recordings.", seconds, len(validation))
    if not set(collect_labels(validation)) & set(labels):
        raise SedlmError(f"{source}: the validation data has no event of any training label")
    return TrainingData(train, validation, labels)


def read_negatives(paths: Sequence[str | Path]) -> list[Recording]:
    """Returns a recording without events for each audio file in `paths` and in its directories."""
    recordings = []
    for path in sorted(expand_audio_paths([Path(path) for path in paths])):
        info = read_audio_info(path)
        recordings.append(Recording(path.name, [], info.seconds, path=path, sample_rate=info.sample_rate))
    return recordings


def add_negatives(data: TrainingData, negatives: list[Recording], settings: Settings) -> TrainingData:
    """Returns `data` with `negatives`, after checking that the method can use them and that none has annotations."""
    if not negatives:
        return data
    if not (settings.method_spec.is_neural and data.train[0].has_timestamps):
        raise SedlmError("`negatives` needs a neural method and annotations with times")
    annotated = [recording for recording in data.list_recordings() if recording.events]
    annotated_paths = {path.resolve() for path in _list_audio_paths(annotated)}
    if conflicts := [path for path in _list_audio_paths(negatives) if path.resolve() in annotated_paths]:
        raise SedlmError(f"{format_list(conflicts)}: has annotated events, so it cannot be among `negatives`")
    return replace(data, negatives=negatives)


def read_training_data(
    train: str | Path, validation: str | Path | None, settings: Settings, negatives: Sequence[str | Path] = ()
) -> TrainingData:
    """Either split may be a directory of clips, which are mixed into scenes. No clip is in both splits."""
    train_split = _read_split(Path(train), settings.data)
    validation_split = _read_split(Path(validation), settings.data) if validation else None
    if isinstance(train_split, dict) and validation_split is None:
        train_split, validation_split = hold_out_clips(train_split, settings.data.validation_share)
        if not validation_split:
            raise SedlmError(
                f"{train}: each label has one clip, so none can be held out; add more, or pass `validation`"
            )
    check_disjoint_audio(_list_audio_paths(train_split), _list_audio_paths(validation_split or []))
    if isinstance(train_split, dict):
        train_split = generate_scene_recordings(train_split, _choose_scene_minutes(train_split, settings.data), 0)
    if isinstance(validation_split, dict):
        minutes = VALIDATION_SCENE_FRACTION * _choose_scene_minutes(validation_split, settings.data)
        validation_split = generate_scene_recordings(validation_split, minutes, 1)
    data = create_training_data(train_split, validation_split, settings, train)
    return add_negatives(data, read_negatives(negatives), settings)


def _read_split(path: Path, settings: DataSettings) -> Clips | list[Recording]:
    if not is_clip_directory(path):
        return read_dataset(path, settings)
    clips: Clips = {}
    for label, paths in read_clips(path).items():
        if label not in settings.drop:
            clips.setdefault(settings.merge.get(label, label), []).extend(paths)
    if not clips:
        raise SedlmError(f"{path}: data.drop leaves no clips to train on")
    logger.info("%s has no annotations, so its subdirectories are read as clips of %s.", path, format_list(clips))
    return clips


def _list_audio_paths(split: Clips | list[Recording]) -> list[Path]:
    if isinstance(split, dict):
        return [path for paths in split.values() for path in paths]
    return [recording.path for recording in split if recording.path]


def _choose_scene_minutes(clips: Clips, settings: DataSettings) -> float:
    clip_minutes = sum(read_audio_info(path).seconds for path in _list_audio_paths(clips)) / 60
    return settings.scene_minutes or min(max(CLIP_REPEAT_COUNT * clip_minutes, MIN_SCENE_MINUTES), MAX_SCENE_MINUTES)
