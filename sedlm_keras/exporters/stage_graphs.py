"""Deriving the ONNX graphs that `load` runs from a run's Keras network, and checking them against it.

Usage: python -m sedlm_keras.exporters.stage_graphs RUN OUTPUT_FILE
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from sedlm_keras.backend import configure_process
from sedlm_keras.errors import SedlmError
from sedlm_keras.exporters.onnx_conversion import convert_to_onnx
from sedlm_keras.exporters.onnx_layers import use_onnx_operators
from sedlm_keras.inference.loading import load_weights
from sedlm_keras.inference.predictors.onnx import Session
from sedlm_keras.models import build_network
from sedlm_keras.models.network import Network
from sedlm_keras.runs.graphs import compute_graph_digest, write_graphs
from sedlm_keras.runs.run import Run
from sedlm_keras.settings import ResolvedSettings
from sedlm_keras.subprocesses import exit_with_parent

TOLERANCE = 1e-3
PROBE_FRAME_COUNT = 12

Example = tuple[Callable[..., Any], list[np.ndarray], list[np.ndarray]]  # a stage, its inputs and its outputs


def write_stage_graphs(run: Run, path: Path) -> None:
    """Needs the TensorFlow backend."""
    settings = run.read_settings()
    weights = run.read_weights()
    class_count = len(run.read_postprocessor().labels)
    with tf.device("CPU"):
        network = build_network(settings, class_count, portable=True)
        load_weights(network, weights, run)
        graphs = convert_stages(network, settings)
    write_graphs(path, graphs, compute_graph_digest(settings, weights, class_count))


def convert_stages(network: Network, settings: ResolvedSettings) -> dict[str, bytes]:
    """Raises a `SedlmError` if a graph's output differs from that of the portable `network`."""
    examples = _run_stages(network, settings, seed=0)
    with use_onnx_operators(network):
        graphs = {
            name: convert_to_onnx(stage, _create_signature(inputs)).SerializeToString()
            for name, (stage, inputs, _) in examples.items()
        }
    for name, graph in graphs.items():
        # Rounding can move one fed-back activity across its threshold, so a second probe decides.
        if not (_matches(graph, examples[name]) or _matches(graph, _run_stages(network, settings, seed=1)[name])):
            raise SedlmError(f"the ONNX graph {name!r} differs from the Keras network by more than {TOLERANCE}")
    return graphs


def _run_stages(network: Network, settings: ResolvedSettings, seed: int) -> dict[str, Example]:
    """Runs each stage in Keras, starting from random features with some padding."""
    shape = (2, PROBE_FRAME_COUNT + 2 * network.layout.convolution_frames, settings.features.bands)
    features = np.random.default_rng(seed).lognormal(0, 1, shape).astype("float32")
    features[0, :2] = 0
    examples = {}

    def run_stage(name: str, stage: Callable[..., Any], *inputs: np.ndarray) -> np.ndarray:
        outputs = [output.numpy() for output in tf.nest.flatten(stage(*map(tf.constant, inputs)))]
        examples[name] = (stage, list(inputs), outputs)
        return outputs[0]

    def compute_step(chunk: tf.Tensor, *states: tf.Tensor) -> list[tf.Tensor]:
        return list(tf.nest.flatten(network.compute_step_probabilities(chunk, list(states))))

    if settings.network.causal:
        run_stage("step", compute_step, features, *(state.numpy() for state in network.get_initial_state(shape[0])))
        return examples
    embeddings = run_stage("convolve", network.convolve, run_stage("normalize", network.normalize, features))
    run_stage("recur", network.recur, embeddings)
    if settings.method_spec.model == "bilstm":
        run_stage("add_context", network.add_context, embeddings)
    return examples


def _create_signature(inputs: list[np.ndarray]) -> list[tf.TensorSpec]:
    """Only the last axis of each input is static."""
    return [
        tf.TensorSpec((*[None] * (x.ndim - 1), x.shape[-1]), name=f"input_{index}") for index, x in enumerate(inputs)
    ]


def _matches(graph: bytes, example: Example) -> bool:
    _, inputs, expected_outputs = example
    return all(
        np.abs(output - expected).max() <= TOLERANCE * max(1, np.abs(expected).max())
        for output, expected in zip(Session(graph).run(*inputs), expected_outputs, strict=True)
    )


if __name__ == "__main__":
    exit_with_parent()
    configure_process()
    try:
        write_stage_graphs(Run(Path(sys.argv[1])), Path(sys.argv[2]))
    except SedlmError as error:
        sys.exit(str(error))
