"""The interface between a model and the detector."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from sedlm_keras.audio.stft import Blocks


class Predictor(ABC):
    @abstractmethod
    def predict(self, features: Blocks, *, live: bool = False) -> Iterator[np.ndarray]:
        """Maps one recording's (frame_count, band_count) blocks to (frame_count, output_count) probabilities.

        Block boundaries never change a result. With `live`, each frame is yielded as early as possible.
        """

    def compute_embeddings(self, features: np.ndarray) -> np.ndarray:
        """Returns the input of a bidirectional LSTM network's output layer: (frame_count, width)."""
        raise NotImplementedError

    def predict_array(self, features: Blocks) -> np.ndarray:
        """Returns the blocks of `predict` concatenated."""
        return np.concatenate(list(self.predict(features)))
