"""The interface of a training objective."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.features.store import FeatureStore
from sedlm_keras.inference.predictors import Predictor
from sedlm_keras.postprocessing.base import PostProcessor
from sedlm_keras.settings import ResolvedSettings
from sedlm_keras.training.sampling.crops import CropSampler
from sedlm_keras.training.validation import FrameValidator

if TYPE_CHECKING:
    import keras


class Objective(ABC):
    """Defines what a model's outputs mean: their targets, loss, validation scores and post-processing."""

    def __init__(
        self, train: FeatureStore, labels: list[str], settings: ResolvedSettings, negatives: FeatureStore | None = None
    ) -> None:
        self.train = train
        self.negatives = negatives
        self.labels = labels
        self.settings = settings

    @property
    @abstractmethod
    def sampler(self) -> CropSampler: ...

    @abstractmethod
    def create_loss(self) -> "keras.losses.Loss": ...

    @abstractmethod
    def create_validator(self, validation: FeatureStore, predictor: Predictor) -> FrameValidator: ...

    @abstractmethod
    def fit_postprocessor(
        self, validation: Sequence[Recording] = (), probabilities: Sequence[np.ndarray] = ()
    ) -> PostProcessor:
        """Calibrates post-processing on each validation recording's `probabilities`. Without any, it is the default."""
