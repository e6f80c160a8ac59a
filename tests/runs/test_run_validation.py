import json
import shutil

import numpy as np
import pytest

import sedlm_keras
from sedlm_keras import SedlmError
from sedlm_keras.runs.run import Run
from sedlm_keras.runs.validation import check_settings_complete
from tests.support import ROOT


@pytest.fixture
def run_directory(tmp_path):
    return shutil.copytree(ROOT / "tests/stored_runs/format_1/run", tmp_path / "run")


def replace_text(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_settings_truncated_at_any_byte_are_refused(tmp_path):
    text = "method: nmf\nnetwork:\n  pools:\n  - 4\n  - 2\nscoring:\n  collar: 0.25\n  segment_seconds: 0.125\n"
    command = {"method": "nmf", "network.pools": [4, 2], "scoring.collar": 0.25, "scoring.segment_seconds": 0.125}
    for length in range(len(text) - 1):
        with pytest.raises(SedlmError, match=r"settings\.yaml"):
            check_settings_complete(text[:length], command, tmp_path / "settings.yaml")


def test_loading_names_the_truncated_settings_file(run_directory):
    path = run_directory / "settings.yaml"
    path.write_text(path.read_text().partition("scoring:")[0])
    with pytest.raises(SedlmError, match=r"settings\.yaml: is truncated.*scoring\.collar"):
        sedlm_keras.load(run_directory)


def test_edited_settings_without_a_final_newline_are_accepted(run_directory):
    replace_text(run_directory / "settings.yaml", "segment_seconds: 1.0\n", "segment_seconds: 0.5")
    assert Run(run_directory).read_settings().scoring.segment_seconds == 0.5


@pytest.mark.parametrize("name", ["settings.yaml", "decoder.json", "run.json"])
def test_different_hop_seconds_is_refused(run_directory, name):
    replace_text(run_directory / name, "0.024", "0.012")
    with pytest.raises(SedlmError, match=f"hop_seconds differs.*0.012 in {name}"):
        sedlm_keras.load(run_directory)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_non_finite_weight_is_refused(run_directory, value):
    arrays = dict(np.load(run_directory / "weights.npz"))
    arrays["block_0/kernel"].flat[0] = value
    np.savez(run_directory / "weights.npz", **arrays)
    with pytest.raises(SedlmError, match=r"weights\.npz: has NaN or infinite values in block_0/kernel"):
        sedlm_keras.load(run_directory)


def test_manifest_with_an_invalid_command_is_refused(run_directory):
    (run_directory / "run.json").write_text(json.dumps({"format_version": 1, "command": 3}))
    with pytest.raises(SedlmError, match=r"run\.json: the value of 'command'"):
        sedlm_keras.load(run_directory)
