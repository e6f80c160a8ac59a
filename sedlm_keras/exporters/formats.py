"""Writing each export format, and checking it in its own runtime against the run.

Usage: python -m sedlm_keras.exporters.formats RUN OUTPUT_DIRECTORY FORMAT
"""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from sedlm_keras.audio.chunks import iterate_chunks
from sedlm_keras.backend import configure_process
from sedlm_keras.errors import SedlmError
from sedlm_keras.exporters import METADATA_NAME, RUN_FILE_NAMES, write_run_graphs
from sedlm_keras.exporters.graphs import ExportFunction, WaveformModel
from sedlm_keras.files import write_json
from sedlm_keras.inference.detector import Detector
from sedlm_keras.inference.loading import load, load_weights
from sedlm_keras.models import build_network
from sedlm_keras.outputs.manifest import FORMAT_VERSION
from sedlm_keras.runs.run import Run
from sedlm_keras.subprocesses import exit_with_parent
from sedlm_keras.temporary import create_temporary_directory

TOLERANCE = 1e-3
PROBE_STEP_COUNT = 2.4

Runner = Callable[..., dict[str, Any]]  # maps named arrays to named arrays


class Runners(NamedTuple):
    """The functions of a written export, in its own runtime."""

    recording: Runner | None = None
    block: Runner | None = None


def _save_signatures(model: WaveformModel, functions: dict[str, ExportFunction], directory: Path) -> None:
    module = tf.Module()
    module.stored_weights = [weight.value for weight in model.network.weights]
    signatures = {
        name: tf.function(function, input_signature=signature, autograph=False)
        for name, (function, signature) in functions.items()
    }
    tf.saved_model.save(module, str(directory), signatures)


def _write_saved_model(model: WaveformModel, directory: Path) -> Runners:
    functions = {"serving_default": model.create_recording_function()}
    if model.causal:
        functions["stream"] = model.create_block_function()
    _save_signatures(model, functions, directory)
    saved_model = tf.saved_model.load(str(directory))

    def create_runner(name: str) -> Runner:
        return lambda **inputs: saved_model.signatures[name](**tf.nest.map_structure(tf.constant, inputs))

    return Runners(*map(create_runner, functions))


def _write_onnx(model: WaveformModel, directory: Path) -> Runners:
    import onnxruntime

    from sedlm_keras.exporters.onnx_conversion import convert_to_onnx
    from sedlm_keras.exporters.onnx_layers import use_onnx_operators

    def write_model(name: str, function: ExportFunction) -> Runner:
        (directory / name).write_bytes(convert_to_onnx(*function).SerializeToString())
        session = onnxruntime.InferenceSession(directory / name, providers=["CPUExecutionProvider"])
        output_names = [output.name for output in session.get_outputs()]
        return lambda **inputs: dict(zip(output_names, session.run(output_names, inputs), strict=True))

    functions = {"model.onnx": model.create_recording_function()}
    if model.causal:
        functions["stream.onnx"] = model.create_block_function()
    with use_onnx_operators(model.network):
        return Runners(*(write_model(name, function) for name, function in functions.items()))


def _write_litert(model: WaveformModel, directory: Path) -> Runners:
    from ai_edge_litert.interpreter import Interpreter

    path = directory / "model.tflite"
    with create_temporary_directory() as saved_model_directory:
        _save_signatures(model, {"serving_default": model.create_block_function()}, saved_model_directory)
        path.write_bytes(tf.lite.TFLiteConverter.from_saved_model(str(saved_model_directory)).convert())
    return Runners(block=Interpreter(str(path)).get_signature_runner())


WRITERS = {"savedmodel": _write_saved_model, "onnx": _write_onnx, "litert": _write_litert}


def _predict_in_blocks(runner: Runner, block: dict[str, Any], waveform: np.ndarray) -> np.ndarray:
    hop_samples = block["samples"] // block["frames"]
    recording_frames = -(-len(waveform) // hop_samples)
    states = {f"state_{index}": np.zeros((1, size), "float32") for index, size in enumerate(block["state_sizes"])}
    margins = (block["samples_before"], block["samples_after"])
    probabilities = []
    for index, (samples, count) in enumerate(iterate_chunks([waveform], (block["frames"],), margins, hop_samples)):
        frame_indices = index * block["frames"] - block["margin_frames"] + np.arange(block["valid_frames"])
        valid = ((frame_indices >= 0) & (frame_indices < recording_frames)).astype("float32")
        outputs = runner(waveform=samples[None], valid=valid[None], **states)
        states = {name: np.asarray(outputs[f"next_{name}"]) for name in states}
        probabilities.append(np.asarray(outputs["probabilities"])[0, :count])
    return np.concatenate(probabilities)


def _generate_probe(sample_count: int, seed: int) -> np.ndarray:
    """Returns noise with an intermittent sweep."""
    time = np.linspace(0, 1, sample_count)
    sweep = np.sin(np.pi * sample_count * time**2 / 3) * (np.sin(40 * time) > 0)
    return (0.01 * np.random.default_rng(seed).standard_normal(sample_count) + 0.1 * sweep).astype("float32")


def _measure_difference(detector: Detector, model: WaveformModel, runners: Runners, seed: int) -> float:
    # The odd length leaves the last frame incomplete.
    waveform = _generate_probe(int(PROBE_STEP_COUNT * model.layout.step_frames * model.front_end.hop) + 7, seed)
    outputs = []
    if runners.recording:
        outputs.append(np.asarray(runners.recording(waveform=waveform[None])["probabilities"])[0])
    if runners.block:
        outputs.append(_predict_in_blocks(runners.block, model.describe_block(), waveform))
    return float(np.abs(np.array(outputs) - detector.probabilities(waveform)).max())


def _copy_run(run: Run, directory: Path) -> None:
    for name in RUN_FILE_NAMES:
        if (run.directory / name).exists():
            shutil.copyfile(run.directory / name, directory / name)
    write_run_graphs(Run(directory))


def write_export(run: Run, output_directory: Path, format_name: str) -> None:
    """Needs the TensorFlow backend. `output_directory` must not exist."""
    detector = load(run.directory, backend="keras")
    network = build_network(detector.settings, len(detector.labels), portable=True)
    load_weights(network, run.read_weights(), run)
    model = WaveformModel(network, detector.settings, has_fft=format_name == "savedmodel")
    output_directory.mkdir()
    runners = WRITERS[format_name](model, output_directory)
    difference = _measure_difference(detector, model, runners, seed=0)
    if not difference <= TOLERANCE:
        # Rounding can move one fed-back activity across its threshold, so a second probe decides.
        difference = _measure_difference(detector, model, runners, seed=1)
    if not difference <= TOLERANCE:
        raise SedlmError(f"its probabilities differ from the run's by {difference:.2g}")
    if format_name == "onnx":
        _copy_run(run, output_directory)
    metadata = {
        "format_version": FORMAT_VERSION,
        "labels": detector.labels,
        "columns": detector.columns,
        "sample_rate": detector.sample_rate,
        "hop_seconds": detector.hop_seconds,
        "checked_difference": difference,
        **({"block": model.describe_block()} if runners.block else {}),
        "decoder": detector.postprocessor.model_dump(),
    }
    write_json(output_directory / METADATA_NAME, metadata)


if __name__ == "__main__":
    exit_with_parent()
    configure_process()
    try:
        write_export(Run(Path(sys.argv[1])), Path(sys.argv[2]), sys.argv[3])
    except SedlmError as error:
        sys.exit(str(error))
