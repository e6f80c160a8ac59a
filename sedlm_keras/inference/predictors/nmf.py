"""Prediction by an NMF dictionary."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import uniform_filter1d

from sedlm_keras.audio.chunks import iterate_chunks
from sedlm_keras.audio.stft import Blocks
from sedlm_keras.inference.predictors.base import Predictor
from sedlm_keras.models.nmf import BACKGROUND_CLASS, WINDOW_FRAMES, NMFModel


class NMFPredictor(Predictor):
    """Scores a class by its summed activations, relative to the frame's total or to its peak in the recording."""

    def __init__(self, model: NMFModel) -> None:
        self.model = model

    def predict(self, features: Blocks, *, live: bool = False) -> Iterator[np.ndarray]:
        activations = self._sum_by_class(features)
        if self.model.spec.normalise == "share":
            yield from (block[:, :-1] / (block.sum(1, keepdims=True) + 1e-6) for block in activations)
        elif blocks := [block[:, :-1] for block in activations]:
            peaks = np.max([block.max(0) for block in blocks], 0)
            yield from (block / (peaks + 1e-20) for block in blocks)

    def _sum_by_class(self, features: Blocks) -> Iterator[np.ndarray]:
        """Yields smoothed (frame_count, class_count + 1) activations. The last column is the background's."""
        size = self.model.spec.smoothing_frames
        classes = np.r_[np.arange(self.model.class_count), BACKGROUND_CLASS]
        membership = (self.model.component_classes[:, None] == classes).astype("float32")
        sums = (block @ membership for block in self.model.compute_activations(features))
        for chunk, frame_count in iterate_chunks(sums, (WINDOW_FRAMES,), (size, size)):
            yield np.maximum(uniform_filter1d(chunk, size, 0)[size : size + frame_count], 0)
