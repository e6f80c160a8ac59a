"""The scikit-learn estimator for lifelong learning."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from sedlm_keras.errors import SedlmError, format_list
from sedlm_keras.features.sources import Audio
from sedlm_keras.files import lock_directory
from sedlm_keras.lifelong.ensemble import TransformerEnsemble
from sedlm_keras.lifelong.features import ClipFeatureExtractor
from sedlm_keras.lifelong.storage import load_learner, save_learner
from sedlm_keras.lifelong.transformer import LearnerConfig
from sedlm_keras.settings.yaml_files import validate_content


class LifelongClassifier(ClassifierMixin, BaseEstimator):
    """Classifies short clips, for tasks that arrive sequentially and may have different labels.

    Each task trains one representation, and every task's prediction uses the representations of all tasks
    (Vogelstein et al., 2020). Adding a task retrains nothing.

    Args:
        method: "synf" (the default) for forests, or "synn" for neural networks.
        features: "logmel" (the default) for a 16 x 32 log-mel spectrogram, or "stft28" for the published 28 x 28 STFT.
        trees: Number of trees per task for "synf", from 1 to 10,000. Defaults to 40, or to 10 with "stft28".
        sample_rate: Sample rate, in Hz, of the clips that are given as arrays. Files state their own.
        random_state: Seed, from 0 to 2**31 - 1. Defaults to 0. Global random generators are not reseeded.

    Example:
        >>> learner = LifelongClassifier().add_task(clips, labels, "marsh").add_task(more_clips, more_labels, "wood")
        >>> learner.predict(["new.wav"], "marsh")
    """

    def __init__(
        self,
        method: str = "synf",
        *,
        features: str = "logmel",
        trees: int | None = None,
        sample_rate: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.method = method
        self.features = features
        self.trees = trees
        self.sample_rate = sample_rate
        self.random_state = random_state

    def fit(self, X: Iterable[Audio], y: Iterable[Any], task: str = "first") -> Self:
        """Discards all tasks, and learns one. The arguments are those of `add_task`; `task` defaults to "first"."""
        values = {"method": self.method, "features": self.features, "trees": self.trees, "seed": self.random_state}
        ensemble = TransformerEnsemble(validate_content(LearnerConfig, values, "the learner"))
        return self._fit_task(ensemble, None, list(X), y, str(task))

    def add_task(self, X: Iterable[Audio], y: Iterable[Any], task: str) -> Self:
        """Learns one more task, and returns the learner. The first task fixes the features' sample rate and hop.

        Args:
            X: The clips: audio file paths, or waveforms of shape (samples,) at `sample_rate`.
            y: One label per clip. There must be at least two distinct labels, with at least two clips each.
            task: A name that no task of this learner has.

        Raises:
            SedlmError: If an argument is invalid or a clip is unreadable. The learner is then unchanged.
        """
        if not hasattr(self, "ensemble_"):
            return self.fit(X, y, task)
        return self._fit_task(self.ensemble_, self.extractor_, list(X), y, str(task))

    def _fit_task(
        self,
        ensemble: TransformerEnsemble,
        extractor: ClipFeatureExtractor | None,
        clips: Sequence[Audio],
        y: Iterable[Any],
        task_name: str,
    ) -> Self:
        labels = np.array(list(y))
        if labels.shape != (len(clips),):
            raise SedlmError(f"there must be one label for each of the {len(clips)} clips; received {labels.shape}")
        ensemble.validate_new_task(task_name, labels)
        extractor = extractor or ClipFeatureExtractor.from_clips(ensemble.config.features, clips, self.sample_rate)
        spectrograms = np.stack([extractor.extract_spectrogram(clip, self.sample_rate) for clip in clips])
        ensemble.add_task(task_name, spectrograms, labels)
        self.ensemble_ = ensemble
        self.extractor_ = extractor
        return self

    @property
    def tasks_(self) -> dict[str, np.ndarray]:
        """Maps each task's name, in order of arrival, to its classes, in the column order of `predict_proba`."""
        return {name: task.classes for name, task in self.ensemble_.tasks.items()}

    @property
    def classes_(self) -> np.ndarray:
        """The classes of the latest task."""
        task_name = self.resolve_task_name()
        return self.tasks_[task_name]

    def resolve_task_name(self, task: str | None = None) -> str:
        """Returns `task`, or the latest task's name if it is None. Raises SedlmError for an unknown task."""
        check_is_fitted(self)
        names = list(self.ensemble_.tasks)
        if task is not None and str(task) not in names:
            raise SedlmError(f"no task {task!r}; the learner has {format_list(map(repr, names), 20)}")
        return names[-1] if task is None else str(task)

    def predict_proba(self, X: Iterable[Audio], task: str | None = None) -> np.ndarray:
        """Estimates class probabilities. They rank the labels, but are not calibrated.

        Args:
            X: The clips: audio file paths, or waveforms of shape (samples,) at `sample_rate`.
            task: The task whose labels are predicted. Defaults to the latest.

        Returns:
            (clips, classes), with the columns in the order of `tasks_[task]`. Each row sums to 1.
        """
        task_name = self.resolve_task_name(task)
        if isinstance(X, str | Path):
            raise SedlmError(f"{X}: give a list of clips, even for one")
        spectrograms = [self.extractor_.extract_spectrogram(clip, self.sample_rate) for clip in X]
        if not spectrograms:
            return np.zeros((0, len(self.tasks_[task_name])))
        return self.ensemble_.compute_votes(task_name, np.stack(spectrograms)).mean(0)

    def predict(self, X: Iterable[Audio], task: str | None = None) -> np.ndarray:
        """Returns the most probable label of each clip, (clips,). The arguments are those of `predict_proba`."""
        class_indices = self.predict_proba(X, task).argmax(1)
        return self.tasks_[self.resolve_task_name(task)][class_indices]

    def score(self, X: Iterable[Audio], y: Iterable[Any], task: str | None = None) -> float:
        """Returns the accuracy, from 0 to 1, of `predict(X, task)` against the reference labels `y`."""
        return float(np.mean(self.predict(X, task) == np.array(list(y))))

    def save(self, directory: str | Path) -> None:
        """Writes the learner, including the spectrograms of all its training clips.

        Args:
            directory: A new or empty directory, or one that contains an earlier state of this learner.
        """
        check_is_fitted(self)
        with lock_directory(Path(directory)):
            save_learner(Path(directory), self.ensemble_, self.extractor_)

    @classmethod
    def load(cls, directory: str | Path, *, sample_rate: int | None = None) -> Self:
        """Reads a saved learner. Nothing in the directory is unpickled or executed.

        Args:
            directory: A directory that `save` or `sedlm lifelong add` wrote.
            sample_rate: Sample rate, in Hz, of the clips that will be given as arrays. Defaults to the sample rate
                of the learner's features.
        """
        ensemble, extractor = load_learner(Path(directory))
        config = ensemble.config
        learner = cls(
            config.method,
            features=config.features,
            trees=config.trees,
            sample_rate=sample_rate,
            random_state=config.seed,
        )
        learner.ensemble_ = ensemble
        learner.extractor_ = extractor
        return learner
