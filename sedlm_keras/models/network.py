"""The interface of a network to training, inference and export."""

import random
import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import keras
import numpy as np
from keras import ops

from sedlm_keras.layers.base import Tensor
from sedlm_keras.models.window_layout import WindowLayout

STOCK_GRU_SCOPE = re.compile(r"/gru(_\d+)?/gru_cell")  # which a portable network adds to a weight's path


@contextmanager
def seed_initializers(seed: int) -> Iterator[None]:
    """Seeds the layers that are created inside. Keras draws their seeds from `random`, whose state is then restored."""
    state = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(state)


class Network(keras.Model):
    """Maps `(features, targets)` to logits (batch, frames, outputs). It reads the targets only in training.

    Inference runs three stages, each on (batch, frames, columns): `normalize`, `convolve` and `recur`.
    A causal network also implements `get_initial_state` and `compute_step_logits`.
    """

    layout: WindowLayout

    @property
    @abstractmethod
    def head_weights(self) -> list[keras.Variable]:
        """The weights whose shape or meaning depends on the classes."""

    @property
    @abstractmethod
    def input_weights(self) -> list[keras.Variable]:
        """The kernels that read the features."""

    @property
    def encoder_weights(self) -> list[list[keras.Variable]]:
        """For each SEDLM network in this one, the weights between its normalization and its cell."""
        return []

    @abstractmethod
    def adapt(self, features: np.ndarray, targets: np.ndarray) -> None:
        """Sets the normalization and the output bias from a sample of training batches."""

    @abstractmethod
    def normalize(self, features: Tensor) -> Tensor:
        """Maps features to the input of `convolve`."""

    @abstractmethod
    def convolve(self, levels: Tensor) -> Tensor:
        """Maps the output of `normalize` to embeddings, which are 0 at padded frames."""

    @abstractmethod
    def compute_logits(self, embeddings: Tensor) -> Tensor:
        """Runs the recurrent layers and the output layer."""

    def recur(self, embeddings: Tensor) -> Tensor:
        """Maps the output of `convolve` to probabilities."""
        return self.apply_activation(ops.cast(self.compute_logits(embeddings), "float32"))

    def apply_activation(self, logits: Tensor) -> Tensor:
        return ops.sigmoid(logits)

    def compute_probabilities(self, features: Tensor) -> Tensor:
        """Maps (batch, frames, bands) to (batch, frames, outputs)."""
        return self.apply_activation(ops.cast(self((features,), training=False), "float32"))

    def get_initial_state(self, batch_size: Any) -> list[Tensor]:
        raise NotImplementedError

    def compute_step_logits(self, features: Tensor, states: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """Returns the logits and the next states. `features` has `layout.convolution_frames` more on each side."""
        raise NotImplementedError

    def compute_step_probabilities(self, features: Tensor, states: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        logits, next_states = self.compute_step_logits(features, states)
        return self.apply_activation(ops.cast(logits, "float32")), next_states

    def get_arrays(self) -> dict[str, np.ndarray]:
        """Returns the weights by path."""
        return {weight.path: weight.numpy() for weight in self.weights}

    def set_arrays(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Raises KeyError or ValueError if a weight is missing from `arrays` or has another shape."""
        self.set_weights([arrays[STOCK_GRU_SCOPE.sub("", weight.path)] for weight in self.weights])
