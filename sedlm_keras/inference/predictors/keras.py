"""Prediction by a Keras network, on its backend."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
from keras import ops

from sedlm_keras import backend
from sedlm_keras.audio.stft import Blocks
from sedlm_keras.inference.predictors.base import Predictor
from sedlm_keras.inference.windowing import Stages, predict_in_segments, predict_segment, predict_with_state
from sedlm_keras.models.network import Network

FRAMES_PER_BATCH = 8192
MIN_BATCH_SIZE = 4
MAX_BATCH_SIZE = 16
MAX_THREAD_COUNT = 2  # one batch's recurrence cannot keep two cores busy, but two compiled batches can


class KerasPredictor(Predictor):
    """`thread_count` limits the batches that run at once. The backend has a thread pool of its own."""

    def __init__(self, network: Network, causal: bool, thread_count: int = MAX_THREAD_COUNT) -> None:
        self.network = network
        self.causal = causal
        self.thread_count = min(thread_count, MAX_THREAD_COUNT) if backend.uses_xla() else 1
        if causal:
            self._predict = backend.compile_function(network.compute_step_probabilities, network)
        else:
            self._predict = self._compile_segment_function(network.recur)

    def predict(self, features: Blocks, *, live: bool = False) -> Iterator[np.ndarray]:
        layout = self.network.layout
        if self.causal:
            return predict_with_state(self._predict, self.network.get_initial_state(1), layout, features, live=live)
        count = int(np.clip(FRAMES_PER_BATCH // layout.window_frames, MIN_BATCH_SIZE, MAX_BATCH_SIZE))
        return predict_in_segments(
            self._predict, layout, features, window_count=count, thread_count=self.thread_count, fixed_shapes=True
        )

    def compute_embeddings(self, features: np.ndarray) -> np.ndarray:
        blocks = predict_in_segments(self._embed, self.network.layout, [features], window_count=1, thread_count=1)
        return np.concatenate(list(blocks))

    @cached_property
    def _embed(self) -> Callable[..., Any]:
        return self._compile_segment_function(lambda x: ops.cast(self.network.add_context(x), "float32"))

    def _compile_segment_function(self, last_stage: Callable[..., Any]) -> Callable[..., Any]:
        stages = Stages(self.network.normalize, self.network.convolve, last_stage)
        return backend.compile_function(partial(predict_segment, stages, self.network.layout, ops=ops), self.network)
