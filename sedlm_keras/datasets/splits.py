"""Splits recordings and clips for validation and for cross-validation."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sedlm_keras.datasets.clips import Clips
from sedlm_keras.datasets.recording import Recording, collect_labels
from sedlm_keras.datasets.recording_queries import sort_recordings
from sedlm_keras.datasets.span_holdout import Split, hold_out_spans
from sedlm_keras.errors import SedlmError, format_list

MAX_FIRST_RECORDING_FRACTION = 0.6


def hold_out_recordings(recordings: list[Recording], fraction: float) -> Split:
    """Returns training and validation recordings, the latter with about `fraction` of the time.

    Whole recordings are held out if possible, and otherwise a span of each. Every label keeps a training event. The
    split depends on neither the seed nor the order of `recordings`, so that runs on the same data are comparable.
    """
    sorted_recordings = sort_recordings(recordings)
    if held_out := _select_whole_recordings(sorted_recordings, fraction):
        return _partition_recordings(recordings, held_out)
    if not recordings[0].has_timestamps:
        raise SedlmError(f"{recordings[0].path}: a recording without times cannot be cut in two; pass `validation`")
    return hold_out_spans(sorted_recordings, fraction)


def _select_whole_recordings(recordings: list[Recording], fraction: float) -> set[Recording]:
    total_seconds = sum(recording.seconds for recording in recordings)
    remaining_seconds = fraction * total_seconds
    recording_counts = Counter(label for recording in recordings for label in collect_labels([recording]))
    held_out: set[Recording] = set()
    for index in np.random.default_rng(0).permutation(len(recordings)):
        recording = recordings[index]
        labels = collect_labels([recording])
        if held_out:
            is_eligible = recording.seconds <= 2 * remaining_seconds
        else:  # the first may exceed `fraction`, but must have events
            is_eligible = bool(labels) and recording.seconds <= MAX_FIRST_RECORDING_FRACTION * total_seconds
        if is_eligible and all(recording_counts[label] > 1 for label in labels):
            held_out.add(recording)
            recording_counts.subtract(labels)
            remaining_seconds -= recording.seconds
    return held_out


def _partition_recordings(recordings: list[Recording], held_out: set[Recording]) -> Split:
    train = [recording for recording in recordings if recording not in held_out]
    return train, [recording for recording in recordings if recording in held_out]


def hold_out_clips(clips: Clips, fraction: float) -> tuple[Clips, Clips]:
    """Returns training and validation clips, the latter with about `fraction` of each label that has several."""
    rng = np.random.default_rng(0)
    validation = {}
    for label, paths in clips.items():
        if clip_count := min(max(1, round(fraction * len(paths))), len(paths) - 1):
            validation[label] = [paths[index] for index in sorted(rng.permutation(len(paths))[:clip_count])]
    train = {label: [path for path in paths if path not in validation.get(label, ())] for label, paths in clips.items()}
    return train, validation


def create_folds(recordings: list[Recording], fold_count: int) -> list[Split]:
    """Returns training and test recordings for each fold. Each recording is tested in exactly one."""
    if not 2 <= fold_count <= len(recordings):
        raise SedlmError(
            f"`folds` must be from 2 to the number of recordings, {len(recordings)}; received {fold_count}"
        )
    fold_indices = np.random.default_rng(0).permutation(len(recordings)) % fold_count
    return [
        _partition_recordings(recordings, {recordings[index] for index in np.flatnonzero(fold_indices == fold_index)})
        for fold_index in range(fold_count)
    ]


def check_disjoint_audio(train_paths: Iterable[Path | None], validation_paths: Iterable[Path | None]) -> None:
    """Raises SedlmError if a file is in both splits."""
    resolved_train_paths = {path.resolve() for path in train_paths if path}
    if shared_paths := [path for path in validation_paths if path and path.resolve() in resolved_train_paths]:
        raise SedlmError(
            f"{format_list(shared_paths)}: in both the training and the validation data, "
            "which would inflate the scores; "
            "omit `validation` to have recordings held out"
        )
