import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import sedlm_keras
from sedlm_keras import SedlmError
from sedlm_keras.inference import graph_cache
from sedlm_keras.runs.graphs import compute_graph_digest, write_graphs
from sedlm_keras.runs.run import Run
from tests.support import ROOT, run_python

GRAPHS = {"step": 100 * b"graph"}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
    return Run(shutil.copytree(ROOT / "tests/stored_runs/format_1/order", tmp_path / "run"))


@pytest.fixture
def conversions(monkeypatch):
    """Replaces the converter, and lists the digests that it is called with."""
    digests = []

    def derive_graphs(run, digest):
        digests.append(digest)
        time.sleep(0.05)
        return GRAPHS

    monkeypatch.setattr(graph_cache, "_derive_graphs", derive_graphs)
    return digests


def compute_run_digest(run):
    return compute_graph_digest(run.read_settings(), run.read_weights(), 3)


def test_first_use_stores_the_graphs_without_importing_keras(run):
    code = "import sys, sedlm_keras; sedlm_keras.load(sys.argv[1]).detect([0.1] * 8000); print(*sys.modules)"
    modules = run_python(code, run.directory, KERAS_BACKEND="", CUDA_VISIBLE_DEVICES="-1").split()
    assert not {"keras", "tensorflow"} & set(modules)
    assert run.graphs_path.exists()


def test_concurrent_loads_convert_once(run, conversions):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(graph_cache.load_graphs, [run] * 4, "aaaa")) == [GRAPHS] * 4
    assert conversions == ["a"]


def test_stale_graphs_are_replaced(run, conversions):
    write_graphs(run.graphs_path, {"step": b"old"}, "old")
    assert graph_cache.load_graphs(run, "new") == GRAPHS


def test_no_damaged_byte_gives_other_graphs(run):
    write_graphs(run.graphs_path, GRAPHS, "a")
    content = run.graphs_path.read_bytes()
    for index, byte in enumerate(content):
        run.graphs_path.write_bytes(content[:index] + bytes([byte ^ 0x11]) + content[index + 1 :])
        assert graph_cache.read_graphs(run.graphs_path, "a") in (None, GRAPHS)


def test_graph_with_external_data_is_replaced(run, conversions):
    import onnx

    tensor = onnx.helper.make_tensor("x", onnx.TensorProto.UINT8, [1], b"0", raw=True)
    onnx.external_data_helper.set_external_data(tensor, "weights.npz")
    model = onnx.helper.make_model(onnx.helper.make_graph([], "graph", [], [], [tensor]))
    write_graphs(run.graphs_path, {"step": model.SerializeToString()}, "a")
    assert graph_cache.load_graphs(run, "a") == GRAPHS


def test_unwritable_run_uses_the_users_cache(run, conversions):
    (run.directory / ".graphs.npz.lock").mkdir()  # unlike a file mode, this also stops the superuser
    for _ in range(2):
        assert graph_cache.load_graphs(run, "a") == GRAPHS
    assert conversions == ["a"]
    assert not run.graphs_path.exists()


def test_graphs_that_onnx_runtime_cannot_load_are_refused_by_name(run, conversions):
    with pytest.raises(SedlmError, match=r"graphs\.npz: ONNX Runtime cannot load it"):
        sedlm_keras.load(run.directory, backend="onnx")


def test_digest_depends_on_the_weights(run):
    weights = run.read_weights()
    weights["scale/mean"][0] += 1e-3
    assert compute_graph_digest(run.read_settings(), weights, 3) != compute_run_digest(run)


def test_digest_depends_on_the_network_settings(run):
    digest = compute_run_digest(run)
    run.settings_path.write_text(run.settings_path.read_text().replace("feedback: hard", "feedback: soft"))
    assert compute_run_digest(run) != digest


@pytest.mark.parametrize("arguments", [{"backend": "caffe"}, {"thread_count": 0}, {"thread_count": 1.5}])
def test_load_names_an_invalid_argument(run, arguments):
    with pytest.raises(SedlmError, match=f"`{next(iter(arguments))}` must be"):
        sedlm_keras.load(run.directory, **arguments)
