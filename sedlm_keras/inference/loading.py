"""Opening a run for inference."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from sedlm_keras.backend import has_usable_gpu
from sedlm_keras.errors import SedlmError
from sedlm_keras.inference.detector import Detector
from sedlm_keras.inference.graph_cache import load_graphs
from sedlm_keras.inference.predictors import Predictor, create_predictor
from sedlm_keras.models import build_model
from sedlm_keras.models.window_layout import WindowLayout
from sedlm_keras.runs.graphs import compute_graph_digest
from sedlm_keras.runs.run import Run
from sedlm_keras.settings import ResolvedSettings

if TYPE_CHECKING:
    from sedlm_keras.models.network import Network
    from sedlm_keras.models.nmf import NMFModel

MAX_DEFAULT_THREAD_COUNT = 4  # one thread computes the features, and cannot supply more


def load(
    run: str | Path, *, backend: Literal["onnx", "keras"] | None = None, thread_count: int | None = None
) -> Detector:
    """Opens a trained detector. It executes no code from the run, and changes no state of the process.

    Args:
        run: The directory that `train` wrote, on any backend, or an ONNX export.
        backend: What runs a network: "onnx" for ONNX Runtime, or "keras" for the backend that Keras selects. Default:
            ONNX Runtime, but Keras for a run if KERAS_BACKEND is set, a GPU is usable or training has not finished.
        thread_count: The number of threads that run the network on one recording. It changes no result. Default: one
            per CPU core, up to 4.
    """
    if backend not in (None, "onnx", "keras"):
        raise SedlmError(f"`backend` must be 'onnx' or 'keras' (which reads KERAS_BACKEND); received {backend!r}")
    if thread_count is None:
        thread_count = min(os.cpu_count() or 1, MAX_DEFAULT_THREAD_COUNT)
    if not (isinstance(thread_count, int) and thread_count >= 1):
        raise SedlmError(f"`thread_count` must be a whole number of at least 1; received {thread_count!r}")
    stored_run = Run(Path(run))
    settings = stored_run.read_settings()
    postprocessor = stored_run.read_postprocessor()
    weights = stored_run.read_weights()
    class_ranges = stored_run.read_class_ranges()
    class_count = len(postprocessor.labels)
    if settings.method_spec.is_neural and (backend or _select_backend(stored_run)) == "onnx":
        digest = compute_graph_digest(settings, weights, class_count)
        predictor = _load_onnx_predictor(stored_run, settings, digest, thread_count)
    else:
        model = build_model(settings, class_count)
        load_weights(model, weights, stored_run)
        predictor = create_predictor(model, settings, thread_count)
    return Detector(stored_run, settings, predictor, postprocessor, weights=weights, class_ranges=class_ranges)


def load_weights(model: "Network | NMFModel", weights: Mapping[str, np.ndarray], run: Run) -> None:
    try:
        model.set_arrays(weights)
    except (KeyError, ValueError) as error:
        raise SedlmError(f"{run.weights_path}: does not match the run's settings and labels: {error}") from error


def _select_backend(run: Run) -> str:
    if run.is_onnx_export:
        return "onnx"
    return "keras" if os.environ.get("KERAS_BACKEND") or not run.is_finished or has_usable_gpu() else "onnx"


def _load_onnx_predictor(run: Run, settings: ResolvedSettings, digest: str, thread_count: int) -> Predictor:
    from sedlm_keras.inference.predictors.onnx import OnnxPredictor

    graphs = load_graphs(run, digest)
    try:
        return OnnxPredictor(graphs, WindowLayout.from_settings(settings), thread_count)
    except Exception as error:  # ONNX Runtime's errors have no base class of their own
        raise SedlmError(f"{run.graphs_path}: ONNX Runtime cannot load it; remove it to derive it again") from error
