"""A learner's directory: `learner.json`, and an immutable `.npz` file of arrays for each task.

The manifest is replaced last, so adding a task is atomic.
"""

import hashlib
from pathlib import Path

import numpy as np

from sedlm_keras.errors import SedlmError
from sedlm_keras.files import read_arrays, write_arrays, write_json
from sedlm_keras.lifelong.ensemble import FittedTask, TransformerEnsemble, import_transformer_class
from sedlm_keras.lifelong.features import ClipFeatureExtractor
from sedlm_keras.lifelong.transformer import LearnerConfig
from sedlm_keras.outputs.manifest import FORMAT_VERSION, check_directory_ownership, read_manifest
from sedlm_keras.settings.schema import Section
from sedlm_keras.settings.yaml_files import validate_content

MANIFEST_NAME = "learner.json"
ARRAY_NAME_BY_FIELD = {"spectrograms": "pictures", "labels": "labels", "holdout_mask": "held"}  # of `FittedTask`


class LearnerManifest(Section):
    """The content of `learner.json`."""

    format_version: int = FORMAT_VERSION
    recipe: LearnerConfig
    front_end: ClipFeatureExtractor
    tasks: list[tuple[str, str]]  # each task's name, and the SHA-256 digest of its arrays


def _compute_digest(arrays: dict[str, np.ndarray]) -> str:
    return hashlib.sha256(b"".join(name.encode() + arrays[name].tobytes() for name in sorted(arrays))).hexdigest()


def _task_to_arrays(task: FittedTask) -> dict[str, np.ndarray]:
    return {name: getattr(task, field) for field, name in ARRAY_NAME_BY_FIELD.items()} | task.transformer.arrays


def _get_task_path(directory: Path, task_number: int) -> Path:
    return directory / f"task_{task_number}.npz"


def _read_learner_manifest(directory: Path) -> LearnerManifest:
    path = directory / MANIFEST_NAME
    if not path.is_file():
        raise SedlmError(f"{directory}: not a learner, since it has no {MANIFEST_NAME}")
    return validate_content(LearnerManifest, read_manifest(path), path)


def has_tasks(directory: Path) -> bool:
    """Raises SedlmError if `directory` is neither empty nor a learner."""
    check_directory_ownership(directory / MANIFEST_NAME)
    return (directory / MANIFEST_NAME).exists() and bool(_read_learner_manifest(directory).tasks)


def save_learner(directory: Path, ensemble: TransformerEnsemble, extractor: ClipFeatureExtractor) -> None:
    """Appends the tasks that `directory` lacks. The stored tasks must be a prefix of those in `ensemble`."""
    task_arrays = [_task_to_arrays(task) for task in ensemble.tasks.values()]
    entries = list(zip(ensemble.tasks, map(_compute_digest, task_arrays), strict=True))
    stored_entries = _read_learner_manifest(directory).tasks if has_tasks(directory) else []
    if entries[: len(stored_entries)] != stored_entries:
        raise SedlmError(f"{directory}: contains tasks that this learner lacks; give another directory")

    def write_learner_manifest(task_count: int) -> None:
        manifest = LearnerManifest(recipe=ensemble.config, front_end=extractor, tasks=entries[:task_count])
        write_json(directory / MANIFEST_NAME, manifest.model_dump())

    if not stored_entries:
        write_learner_manifest(0)  # so that the directory is recognized if the process is killed during the first task
    for task_number in range(len(stored_entries) + 1, len(entries) + 1):
        write_arrays(_get_task_path(directory, task_number), task_arrays[task_number - 1])
        write_learner_manifest(task_number)


def load_learner(directory: Path) -> tuple[TransformerEnsemble, ClipFeatureExtractor]:
    """Reads a learner, and verifies the digest of each task."""
    manifest = _read_learner_manifest(directory)
    if not manifest.tasks:
        raise SedlmError(f"{directory}: has no task yet; repeat the command that adds its first task")
    ensemble = TransformerEnsemble(manifest.recipe)
    transformer_class = import_transformer_class(manifest.recipe)
    for task_number, (task_name, digest) in enumerate(manifest.tasks, 1):
        path = _get_task_path(directory, task_number)
        arrays = read_arrays(path)
        if _compute_digest(arrays) != digest:
            raise SedlmError(f"{path}: is corrupt, or belongs to another learner")
        fields = {field: arrays.pop(name) for field, name in ARRAY_NAME_BY_FIELD.items()}
        ensemble.tasks[task_name] = FittedTask(**fields, transformer=transformer_class(arrays))
    return ensemble, manifest.front_end
