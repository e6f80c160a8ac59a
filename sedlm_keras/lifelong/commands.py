"""The implementations of `sedlm lifelong add` and `sedlm lifelong predict`."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from sedlm_keras.audio.discovery import expand_audio_paths
from sedlm_keras.datasets.clips import read_clips
from sedlm_keras.errors import SedlmError
from sedlm_keras.files import lock_directory
from sedlm_keras.lifelong.learner import LifelongClassifier
from sedlm_keras.lifelong.storage import has_tasks, save_learner

CLIPS_PER_BATCH = 1024


def add_task(
    learner_directory: Path, clip_directory: Path, task: str, parameters: dict[str, Any]
) -> LifelongClassifier:
    """Adds the clips in `clip_directory`, which has a subdirectory per label, to a new or a stored learner.

    `parameters` are the constructor arguments that the user gave. They must match those of a stored learner.
    """
    paths_by_label = read_clips(clip_directory)
    paths = [path for label_paths in paths_by_label.values() for path in label_paths]
    labels = [label for label, label_paths in paths_by_label.items() for _ in label_paths]
    with lock_directory(learner_directory):
        if has_tasks(learner_directory):
            learner = LifelongClassifier.load(learner_directory)
        else:
            learner = LifelongClassifier(**parameters)
        for name, value in parameters.items():
            if (stored_value := getattr(learner, name)) != value:
                raise SedlmError(
                    f"{learner_directory}: {name} is {value}, but the learner was created with {stored_value}; "
                    "omit the option"
                )
        try:
            learner.add_task(paths, labels, task)
        except SedlmError as error:
            raise SedlmError(f"{learner_directory}: nothing was added from {clip_directory}: {error}") from error
        save_learner(learner_directory, learner.ensemble_, learner.extractor_)
    return learner


def predict_files(
    learner_directory: Path, audio: Sequence[Path], task: str
) -> tuple[list[tuple[str, str, float]], list[SedlmError]]:
    """Returns a (filename, label, probability) row per readable clip in `audio`, and an error per unreadable one."""
    paths = iter(expand_audio_paths(audio))
    learner = LifelongClassifier.load(learner_directory)
    classes = learner.tasks_[learner.resolve_task_name(task)]
    rows = []
    errors = []
    while batch := list(islice(paths, CLIPS_PER_BATCH)):
        spectrograms = {}
        for path in batch:
            try:
                spectrograms[path.as_posix()] = learner.extractor_.extract_spectrogram(path)
            except SedlmError as error:
                errors.append(error)
        if not spectrograms:
            continue
        votes = learner.ensemble_.compute_votes(task, np.stack(list(spectrograms.values())))
        for filename, probabilities in zip(spectrograms, votes.mean(0), strict=True):
            rows.append((filename, str(classes[probabilities.argmax()]), float(probabilities.max())))
    return rows, errors
