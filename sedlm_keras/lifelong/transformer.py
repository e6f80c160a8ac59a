"""The learner's configuration, and the interface that SynF and SynN implement."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from sedlm_keras.lifelong.features import FeatureName
from sedlm_keras.settings.schema import Section

Voter = Callable[[np.ndarray], np.ndarray]  # maps representations to class probabilities, (clips, classes)


class LearnerConfig(Section):
    """The hyperparameters of a learner, as stored in `learner.json`. `LifelongClassifier` documents them."""

    method: Literal["synf", "synn"] = "synf"
    features: FeatureName = "logmel"
    trees: Annotated[int, Field(ge=1, le=10_000)] | None = None
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0


class Transformer(ABC):
    """Maps spectrograms (clips, frames, bands) to a representation that is trained on one task and shared by all.

    `arrays` holds all its parameters, so it is stored without pickling.
    """

    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self.arrays = arrays

    @classmethod
    @abstractmethod
    def fit(cls, spectrograms: np.ndarray, class_indices: np.ndarray, config: LearnerConfig, seed: int) -> Self:
        """Trains a transformer to predict the zero-based `class_indices`, (clips,)."""

    @abstractmethod
    def transform(self, spectrograms: np.ndarray) -> np.ndarray:
        """Returns one row of representation per clip."""

    @abstractmethod
    def fit_voter(self, representations: np.ndarray, class_indices: np.ndarray) -> Voter:
        """Fits a classifier on outputs of `transform`. Every index up to the highest must occur in `class_indices`."""
