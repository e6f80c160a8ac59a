"""Multi-label classification of each frame."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from sedlm_keras.datasets.point_events import PointLabels
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.features.store import FeatureStore
from sedlm_keras.inference.predictors import Predictor
from sedlm_keras.postprocessing.base import PostProcessor
from sedlm_keras.training.calibration.frame_rules import calibrate_postprocessor
from sedlm_keras.training.objectives.base import Objective
from sedlm_keras.training.sampling.adjacent_events import widen_boundaries
from sedlm_keras.training.sampling.crops import CropSampler
from sedlm_keras.training.validation import FrameValidator

if TYPE_CHECKING:
    import keras


class FrameObjective(Objective):
    """Points are trained as short events, and adjacent events with a gap. Post-processing reverses both."""

    @cached_property
    def points(self) -> PointLabels:
        return PointLabels.from_recordings(self.train.recordings) if self.settings.decoding.fit else PointLabels()

    @cached_property
    def sampler(self) -> CropSampler:
        return CropSampler(self._adjust_annotations(self.train), self.labels, self.settings, self.negatives)

    def create_loss(self) -> "keras.losses.Loss":
        from sedlm_keras.losses.frame_loss import FrameLoss  # NMF uses this objective without Keras

        return FrameLoss(self.settings.training.presence_weight, self.settings.training.edge_weight)

    def create_validator(self, validation: FeatureStore, predictor: Predictor) -> FrameValidator:
        return FrameValidator(self._adjust_annotations(validation), self.labels, predictor)

    def fit_postprocessor(
        self, validation: Sequence[Recording] = (), probabilities: Sequence[np.ndarray] = ()
    ) -> PostProcessor:
        train = self.points.widen_points(self.train.recordings)
        validation = self.points.widen_points(validation)
        postprocessor = calibrate_postprocessor(train, validation, probabilities, self.labels, self.settings)
        return postprocessor.model_copy(update={"point_labels": self.points.labels})

    def _adjust_annotations(self, store: FeatureStore) -> FeatureStore:
        recordings = self.points.widen_points(store.recordings)
        spec = self.settings.decoding
        if spec.boundary_gap_seconds:
            recordings = [
                replace(recording, events=widen_boundaries(recording.events, spec.boundary_gap_seconds, spec.exclusive))
                for recording in recordings
            ]
        return replace(store, recordings=recordings)
