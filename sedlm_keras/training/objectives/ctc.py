"""Connectionist temporal classification of a start and an end token for each class (Wang and Metze, 2017)."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.features.store import FeatureStore
from sedlm_keras.inference.predictors import Predictor
from sedlm_keras.postprocessing.token_postprocessor import TokenPostProcessor
from sedlm_keras.training.calibration.token_parameters import fit_blank_penalty, fit_token_durations
from sedlm_keras.training.objectives.base import Objective
from sedlm_keras.training.sampling.tokens import AlignedTokenSampler, TokenSampler, UnalignedTokenSampler
from sedlm_keras.training.validation import TokenValidator

if TYPE_CHECKING:
    import keras


class CTCObjective(Objective):
    @cached_property
    def sampler(self) -> TokenSampler:
        if self.train.recordings[0].has_timestamps:
            return AlignedTokenSampler(self.train, self.labels, self.settings, self.negatives)
        return UnalignedTokenSampler(self.train, self.labels, self.settings)

    def create_loss(self) -> "keras.losses.Loss":
        from sedlm_keras.losses.token_loss import TokenLoss

        return TokenLoss(self.sampler.max_token_count)

    def create_validator(self, validation: FeatureStore, predictor: Predictor) -> TokenValidator:
        return TokenValidator(validation, self.fit_postprocessor(), predictor)

    def fit_postprocessor(
        self, validation: Sequence[Recording] = (), probabilities: Sequence[np.ndarray] = ()
    ) -> TokenPostProcessor:
        postprocessor = fit_token_durations(self.train.recordings, self.labels, self.train.hop_seconds)
        if not self.settings.decoding.fit:
            return postprocessor
        return fit_blank_penalty(postprocessor, validation, probabilities)
