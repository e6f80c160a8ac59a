import shutil

import numpy as np
import pytest

import sedlm_keras
from sedlm_keras import SedlmError, load_settings
from sedlm_keras.models import build_network
from sedlm_keras.runs.run import Run
from sedlm_keras.training.fine_tuning import inherit_settings, inherit_weights
from sedlm_keras.tuning.spaces import SearchSpace
from tests.fakes import create_settings
from tests.support import ROOT

pytestmark = pytest.mark.any_backend
STORED_RUNS = ROOT / "tests/stored_runs/format_1"
LABELS = ["high", "low", "middle"]
BACKBONE = {"block_0", "block_1", "squeeze"}
LSTMS = {"forward", "backward"}


def build_fine_tuned_arrays(source_name, preset, labels=LABELS, **overrides):
    source = STORED_RUNS / source_name
    settings = inherit_settings(load_settings(preset, overrides | {"training.start_from": str(source)}))
    network = build_network(create_settings(preset=settings), len(labels))
    inherit_weights(network, Run(source), labels)
    return network.get_arrays()


def find_inherited_layers(arrays, source_name):
    source_arrays = Run(STORED_RUNS / source_name).read_weights()
    kernels = [path for path in arrays.keys() & source_arrays.keys() if path.endswith("/kernel")]
    return {path.split("/")[0] for path in kernels if np.array_equal(arrays[path], source_arrays[path])}


@pytest.mark.usefixtures("no_report")
def test_train_inherits_the_front_end_and_the_weights(sedlm, scenes, tmp_path, monkeypatch):
    monkeypatch.setattr("sedlm_keras.training.loop._fit", lambda *_: [])  # keeps the initial weights
    source = STORED_RUNS / "cbrnn"
    assert sedlm("train", scenes / "test.tsv", "--out", tmp_path, "--settings", "cbrnn", "--from", source)[0] == 0
    assert Run(tmp_path).read_settings().features.max_hz == Run(source).read_settings().features.max_hz
    assert find_inherited_layers(Run(tmp_path).read_weights(), "cbrnn") == BACKBONE | LSTMS


def test_search_space_omits_the_inherited_architecture():
    settings = inherit_settings(load_settings("cbrnn", {"training.start_from": str(STORED_RUNS / "cbrnn")}))
    assert not {"network.channels", "network.rnn_units"} & SearchSpace(None, settings).dimensions.keys()


@pytest.mark.parametrize(("preset", "head"), [("cbrnn", LSTMS | {"cbrnn_head"}), ("ctc", LSTMS), ("default", set())])
def test_each_method_inherits_the_layers_that_it_shares(preset, head):
    assert find_inherited_layers(build_fine_tuned_arrays("cbrnn", preset), "cbrnn") == BACKBONE | head


@pytest.mark.parametrize("source_name", ["order", "run"])
def test_other_classes_get_a_new_head(source_name):
    arrays = build_fine_tuned_arrays(source_name, "default", ["x", "y"])
    assert find_inherited_layers(arrays, source_name) == BACKBONE | {"context_0", "context_1", "loop"}


@pytest.mark.parametrize(("overrides", "member_count"), [({}, 2), ({"network.members": 1}, 1)])
def test_ensemble_passes_on_the_requested_members(overrides, member_count):
    arrays = build_fine_tuned_arrays("ensemble", "default", **overrides)
    source_arrays = Run(STORED_RUNS / "ensemble").read_weights()
    assert len(arrays) == member_count * len(source_arrays) // 2
    np.testing.assert_equal(arrays, {path: source_arrays[path] for path in arrays})


@pytest.mark.parametrize(
    ("preset", "overrides", "cause"),
    [
        ("cbrnn", {"features.sample_rate": 16_000}, r"features\.sample_rate is 8000, not 16000"),
        ("paper", {}, r"features\.bands is 16, not 40"),
        ("cbrnn", {"network.rnn_units": 16}, r"network\.rnn_units is 8, not 16"),
        ("nmf", {}, "nmf has no network"),
    ],
)
def test_incompatible_settings_are_refused_by_name(scenes, tmp_path, preset, overrides, cause):
    source = STORED_RUNS / "cbrnn"
    with pytest.raises(SedlmError, match=cause):
        sedlm_keras.train(scenes / "test.tsv", out=tmp_path, settings=preset, overrides=overrides, start_from=source)


def test_run_is_not_replaced_by_its_own_fine_tuning(scenes, tmp_path):
    source = shutil.copytree(STORED_RUNS / "cbrnn", tmp_path / "run")
    with pytest.raises(SedlmError, match="also the run to start from"):
        sedlm_keras.train(scenes / "test.tsv", out=source, start_from=source, overwrite=True)
