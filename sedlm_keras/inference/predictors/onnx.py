"""Prediction by a network's ONNX graphs, in ONNX Runtime."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import onnxruntime

from sedlm_keras.audio.stft import Blocks
from sedlm_keras.inference.predictors.base import Predictor
from sedlm_keras.inference.windowing import (
    CONVOLUTION_CHUNK_FRAMES,
    Stages,
    predict_in_segments,
    predict_segment,
    predict_with_state,
)
from sedlm_keras.models.window_layout import WindowLayout

FRAMES_PER_BATCH = 16_384
MAX_BATCH_SIZE = 64
FATAL_SEVERITY = 4


class Session:
    """One graph, as a function of its inputs in order. It runs on the calling thread, so no thread pool spins."""

    def __init__(self, graph: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = FATAL_SEVERITY  # errors are also raised
        options.add_session_config_entry("session.load_model_format", "ONNX")
        self._session = onnxruntime.InferenceSession(
            graph, options, providers=["CPUExecutionProvider"], enable_fallback=False
        )
        self.input_shapes = {argument.name: argument.shape for argument in self._session.get_inputs()}

    def run(self, *inputs: np.ndarray) -> list[np.ndarray]:
        return list(self._session.run(None, dict(zip(self.input_shapes, inputs, strict=True))))

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self.run(x)[0]


class OnnxPredictor(Predictor):
    """`graphs` has a causal network's "step", or else the `Stages` by name. Each thread predicts whole segments."""

    def __init__(self, graphs: Mapping[str, bytes], layout: WindowLayout, thread_count: int) -> None:
        self.sessions = {name: Session(graph) for name, graph in graphs.items()}
        self.layout = layout
        self.thread_count = thread_count

    def predict(self, features: Blocks, *, live: bool = False) -> Iterator[np.ndarray]:
        if "step" not in self.sessions:
            return self._predict_in_segments("recur", features)
        _, *state_shapes = self.sessions["step"].input_shapes.values()
        states = [np.zeros((1, size), "float32") for _, size in state_shapes]
        return predict_with_state(self._predict_step, states, self.layout, features, live=live)

    def compute_embeddings(self, features: np.ndarray) -> np.ndarray:
        return np.concatenate(list(self._predict_in_segments("add_context", [features])))

    def _predict_step(self, features: np.ndarray, states: list[np.ndarray]) -> tuple[np.ndarray, list[np.ndarray]]:
        probabilities, *next_states = self.sessions["step"].run(features, *states)
        return probabilities, next_states

    def _convolve(self, levels: np.ndarray) -> np.ndarray:
        """Runs a few sequences at a time, which keeps the activations in the CPU's cache."""
        size = max(1, CONVOLUTION_CHUNK_FRAMES // levels.shape[1])
        convolve = self.sessions["convolve"]
        return np.concatenate([convolve(levels[start : start + size]) for start in range(0, len(levels), size)])

    def _predict_in_segments(self, last_stage: str, features: Blocks) -> Iterator[np.ndarray]:
        stages = Stages(self.sessions["normalize"], self._convolve, self.sessions[last_stage])
        return predict_in_segments(
            partial(predict_segment, stages, self.layout),
            self.layout,
            features,
            window_count=int(np.clip(FRAMES_PER_BATCH // self.layout.window_frames, 1, MAX_BATCH_SIZE)),
            thread_count=self.thread_count,
        )
