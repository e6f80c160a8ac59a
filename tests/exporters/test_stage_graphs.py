"""The ONNX graphs that `load` runs, against stored results and against Keras."""

import json
import shutil

import numpy as np
import pytest

import sedlm_keras
from sedlm_keras.exporters import write_run_graphs
from sedlm_keras.inference.predictors import create_predictor
from sedlm_keras.inference.predictors.onnx import OnnxPredictor
from sedlm_keras.models import build_network
from sedlm_keras.runs.run import Run
from sedlm_keras.settings import ResolvedSettings, apply_overrides
from tests.stored_runs import inputs
from tests.support import ROOT

FORMAT_1 = ROOT / "tests/stored_runs/format_1"


def load_with_onnx(name, directory):
    run = Run(shutil.copytree(FORMAT_1 / name, directory / name))
    write_run_graphs(run)
    return sedlm_keras.load(run.directory, backend="onnx")


@pytest.mark.parametrize("name", ["ensemble", "live", "cbrnn"])
def test_stored_run_gives_its_stored_probabilities(name, tmp_path):
    expected = json.loads((FORMAT_1 / "expected_results.json").read_text())[name]["probabilities"]
    probabilities = load_with_onnx(name, tmp_path).probabilities(inputs.generate_probe())
    np.testing.assert_allclose(probabilities[::8], expected, atol=2e-3)


def test_embeddings_equal_those_of_keras(tmp_path):
    features = np.random.default_rng(0).lognormal(size=(70, 16)).astype("float32")
    expected = sedlm_keras.load(FORMAT_1 / "ctc", backend="keras").predictor.compute_embeddings(features)
    embeddings = load_with_onnx("ctc", tmp_path).predictor.compute_embeddings(features)
    np.testing.assert_allclose(embeddings, expected, atol=1e-4)


@pytest.mark.parametrize(
    "overrides",
    [
        {"features.level": "sliding", "network.feedback": "soft", "network.memory": True, "network.kernel_size": 5},
        {"network.feedback": "none", "network.direct_path": False, "network.context_units": 0},
    ],
)
def test_network_options_give_the_probabilities_of_keras(overrides):
    from sedlm_keras.exporters.stage_graphs import convert_stages

    settings = ResolvedSettings.from_settings(apply_overrides(Run(FORMAT_1 / "order").read_settings(), overrides))
    rng = np.random.default_rng(0)
    network = build_network(settings, 3)
    for weight in network.trainable_weights:
        weight.assign(rng.normal(0, 0.3, weight.shape))
    portable_network = build_network(settings, 3, portable=True)
    portable_network.set_arrays(network.get_arrays())
    predictor = OnnxPredictor(convert_stages(portable_network, settings), network.layout, thread_count=2)
    features = rng.lognormal(size=(2500, 16)).astype("float32")
    features[300:420] = 0
    expected = create_predictor(network, settings).predict_array([features])
    np.testing.assert_allclose(predictor.predict_array([features]), expected, atol=1e-4)


def test_graph_that_differs_from_keras_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr("sedlm_keras.exporters.onnx_layers.BATCH_NORM_EPSILON", 1)
    with pytest.raises(sedlm_keras.SedlmError, match="differs from the Keras network"):
        load_with_onnx("live", tmp_path)
