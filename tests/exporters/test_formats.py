"""Runs the examples of docs/export.md on each export, without this package."""

import json
import shutil
from functools import cache

import numpy as np
import pytest

import sedlm_keras
from tests.stored_runs import inputs
from tests.support import ROOT, run_python

FORMAT_1 = ROOT / "tests/stored_runs/format_1"
EXPECTED_RESULTS = json.loads((FORMAT_1 / "expected_results.json").read_text())
EXAMPLES_BY_HEADING = {
    section.split("\n")[0]: section.split("```python\n")[1].split("```")[0]
    for section in (ROOT / "docs/export.md").read_text().split("\n## ")
    if "```python" in section
}
BLOCK_EXAMPLE = EXAMPLES_BY_HEADING["Blocks and streams"]
EXAMPLES_BY_FORMAT = {
    "savedmodel": EXAMPLES_BY_HEADING["SavedModel"],
    "onnx": EXAMPLES_BY_HEADING["ONNX"],
    "litert": EXAMPLES_BY_HEADING["LiteRT"] + BLOCK_EXAMPLE,
}
STREAM_RUNNERS = {
    "savedmodel": """
import tensorflow as tf
model = tf.saved_model.load("exported")
run = lambda **inputs: model.signatures["stream"](**tf.nest.map_structure(tf.constant, inputs))
""",
    "onnx": """
import onnxruntime
session = onnxruntime.InferenceSession("exported/stream.onnx")
run = lambda **inputs: dict(zip([output.name for output in session.get_outputs()], session.run(None, inputs)))
""",
}


@pytest.fixture(scope="module")
def export_run(tmp_path_factory):
    """Returns a directory with a stored run in `run`, and its export in `exported`."""
    from sedlm_keras.exporters.formats import write_export
    from sedlm_keras.runs.run import Run

    @cache
    def export_once(name, format_name):
        directory = tmp_path_factory.mktemp(name)
        run = Run(shutil.copytree(FORMAT_1 / name.replace("sliding", "order"), directory / "run"))
        if name == "sliding":
            run.settings_path.write_text(run.settings_path.read_text().replace("level: relative", "level: sliding"))
        if (name, format_name) == ("sliding", "onnx"):
            sedlm_keras.export(run.directory, directory / "exported", format=format_name)
        else:  # saves the start of a subprocess
            write_export(run, directory / "exported", format_name)
        return directory

    return export_once


def run_example(example, directory, waveform):
    np.save(directory / "waveform.npy", waveform.astype("float32"))
    prologue = "import sys, numpy as np\nwaveform = np.load('waveform.npy')\n"
    epilogue = "\nassert 'sedlm_keras' not in sys.modules\nnp.save('probabilities.npy', probabilities)"
    run_python(prologue + example + epilogue, cwd=directory)
    return np.load(directory / "probabilities.npy")


def assert_stored_probabilities(probabilities, name):
    np.testing.assert_allclose(probabilities[::8], EXPECTED_RESULTS[name]["probabilities"], atol=2e-3)


@pytest.mark.parametrize(
    ("name", "format_name"), [("ensemble", "savedmodel"), ("ctc", "onnx"), ("live", "onnx"), ("live", "litert")]
)
def test_export_gives_the_stored_probabilities(export_run, name, format_name):
    directory = export_run(name, format_name)
    assert_stored_probabilities(run_example(EXAMPLES_BY_FORMAT[format_name], directory, inputs.generate_probe()), name)


@pytest.mark.parametrize("format_name", STREAM_RUNNERS)
def test_stream_gives_the_stored_probabilities(export_run, format_name):
    example = STREAM_RUNNERS[format_name] + BLOCK_EXAMPLE
    assert_stored_probabilities(run_example(example, export_run("live", format_name), inputs.generate_probe()), "live")


@pytest.mark.parametrize("format_name", ["onnx", "litert"])
def test_export_follows_a_sliding_level_through_a_change_of_gain(export_run, format_name):
    directory = export_run("sliding", format_name)
    waveform = np.concatenate([inputs.generate_probe(), 0.1 * inputs.generate_probe()[:-1234]])
    expected = sedlm_keras.load(export_run("sliding", "onnx") / "exported").probabilities(waveform)
    np.testing.assert_allclose(run_example(EXAMPLES_BY_FORMAT[format_name], directory, waveform), expected, atol=1e-3)


def test_saved_model_takes_any_batch_size_and_length(export_run):
    import tensorflow as tf

    model = tf.saved_model.load(str(export_run("ensemble", "savedmodel") / "exported"))
    assert model.signatures["serving_default"](waveform=tf.zeros((3, 5)))["probabilities"].shape == (3, 1, 3)


def test_onnx_model_predicts_the_recordings_of_a_batch_independently(export_run):
    import onnxruntime

    session = onnxruntime.InferenceSession(export_run("sliding", "onnx") / "exported/model.onnx")
    waveform = inputs.generate_probe().astype("float32")
    (together,) = session.run(None, {"waveform": np.stack([waveform[::-1], waveform])})
    (alone,) = session.run(None, {"waveform": waveform[None]})
    np.testing.assert_allclose(together[1], alone[0], atol=1e-4)


def test_metadata_decodes_to_the_stored_events(export_run):
    directory = export_run("live", "onnx")
    probabilities = run_example(EXAMPLES_BY_FORMAT["onnx"], directory, inputs.generate_probe())
    events = sedlm_keras.events_from_probabilities(probabilities, directory / "exported/metadata.json")
    expected = [pytest.approx(row[:3], abs=2e-3) for row in EXPECTED_RESULTS["live"]["events"]]
    assert [[event.onset, event.offset, event.label] for event in events] == expected


def test_onnx_export_opens_as_a_run_without_keras(export_run):
    example = """
import sys, numpy as np, sedlm_keras
from tests.stored_runs.inputs import generate_probe
np.save("loaded.npy", sedlm_keras.load("exported").probabilities(generate_probe()))
assert not {"keras", "tensorflow", "onnx"} & sys.modules.keys()
"""
    directory = export_run("ctc", "onnx")
    run_python(example, cwd=directory)
    assert_stored_probabilities(np.load(directory / "loaded.npy"), "ctc")


def test_nmf_run_is_refused(tmp_path):
    with pytest.raises(sedlm_keras.SedlmError, match="nmf has no network"):
        sedlm_keras.export(FORMAT_1 / "nmf", tmp_path)
