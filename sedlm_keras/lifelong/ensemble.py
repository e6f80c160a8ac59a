"""Representation ensembling: one transformer per task, and one voter per pair of transformer and task."""

import importlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sedlm_keras.errors import SedlmError, format_list
from sedlm_keras.lifelong.transformer import LearnerConfig, Transformer, Voter

VOTER_HOLDOUT_FRACTION = 0.33


def import_transformer_class(config: LearnerConfig) -> type[Transformer]:
    """Imports only the module of `config.method`, because scikit-learn's estimators are slow to import."""
    transformer_class: type[Transformer] = importlib.import_module(f"{__package__}.{config.method}").TRANSFORMER_CLASS
    return transformer_class


def sample_holdout_mask(labels: np.ndarray, fraction: float, rng: np.random.Generator) -> np.ndarray:
    """Returns a boolean mask that selects `fraction` of the clips of each label, and at least one."""
    mask = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        indices = rng.permutation(np.flatnonzero(labels == label))
        mask[indices[: max(1, round(fraction * len(indices)))]] = True
    return mask


def validate_labels(task_name: str, labels: Sequence[Any] | np.ndarray, min_clip_count: int = 2) -> None:
    """Raises SedlmError unless there are at least two distinct labels, each with `min_clip_count` clips or more."""
    classes, clip_counts = np.unique(labels, return_counts=True)
    if len(classes) < 2:
        raise SedlmError(f"the task {task_name!r} needs at least two labels; it has {format_list(classes) or 'none'}")
    if len(rare_classes := classes[clip_counts < min_clip_count]):
        raise SedlmError(
            f"the task {task_name!r} needs at least {min_clip_count} clips per label; "
            f"it has fewer for {format_list(rare_classes)}"
        )


@dataclass(frozen=True)
class FittedTask:
    """A task's transformer, and its training data, which is kept to fit the voters of later transformers."""

    spectrograms: np.ndarray  # (clips, frames, bands)
    labels: np.ndarray  # (clips,)
    holdout_mask: np.ndarray  # (clips,), true for the clips that `transformer` was not trained on
    transformer: Transformer

    @property
    def classes(self) -> np.ndarray:
        return np.unique(self.labels)


@dataclass
class TransformerEnsemble:
    """The tasks in order of arrival. Voters are determined by the tasks, so they are fitted lazily and not stored."""

    config: LearnerConfig
    tasks: dict[str, FittedTask] = field(default_factory=dict)
    _voters: dict[tuple[str, str], Voter] = field(default_factory=dict)

    def validate_new_task(self, task_name: str, labels: Sequence[Any] | np.ndarray) -> None:
        if task_name in self.tasks:
            raise SedlmError(f"the task {task_name!r} exists already; give the new task another name")
        validate_labels(task_name, labels)

    def add_task(self, task_name: str, spectrograms: np.ndarray, labels: np.ndarray) -> None:
        """Trains a transformer on `spectrograms` (clips, frames, bands) and `labels` (clips,)."""
        self.validate_new_task(task_name, labels)
        rng = np.random.default_rng([self.config.seed, len(self.tasks)])
        holdout_mask = sample_holdout_mask(labels, VOTER_HOLDOUT_FRACTION, rng)
        _, class_indices = np.unique(labels, return_inverse=True)
        transformer = import_transformer_class(self.config).fit(
            spectrograms[~holdout_mask], class_indices[~holdout_mask], self.config, seed=int(rng.integers(2**31))
        )
        self.tasks[task_name] = FittedTask(spectrograms, labels, holdout_mask, transformer)

    def compute_votes(self, task_name: str, spectrograms: np.ndarray) -> np.ndarray:
        """Returns class probabilities, (transformers, clips, the task's classes). The prediction is their mean."""
        votes = [
            self._get_voter(source_name, task_name)(source_task.transformer.transform(spectrograms))
            for source_name, source_task in self.tasks.items()
        ]
        return np.stack(votes)

    def _get_voter(self, source_name: str, task_name: str) -> Voter:
        """Returns the voter for the task `task_name` on the representation of the task `source_name`."""
        if (source_name, task_name) not in self._voters:
            transformer = self.tasks[source_name].transformer
            task = self.tasks[task_name]
            # A voter is fitted only on clips that its transformer was not trained on.
            selection = task.holdout_mask if source_name == task_name else slice(None)
            representations = transformer.transform(task.spectrograms[selection])
            class_indices = np.searchsorted(task.classes, task.labels[selection])
            self._voters[source_name, task_name] = transformer.fit_voter(representations, class_indices)
        return self._voters[source_name, task_name]
