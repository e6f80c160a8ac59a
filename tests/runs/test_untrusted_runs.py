import shutil

import numpy as np
import pytest

import sedlm_keras
from sedlm_keras import SedlmError
from tests.support import ROOT


@pytest.fixture
def run_directory(tmp_path):
    return shutil.copytree(ROOT / "tests/stored_runs/format_1/nmf", tmp_path / "run")


def test_pickled_weights_are_refused(run_directory):
    np.savez(run_directory / "weights.npz", code=np.array([print], object))
    with pytest.raises(SedlmError, match="not a file of plain arrays"):
        sedlm_keras.load(run_directory)


def test_newer_format_version_is_refused(run_directory):
    (run_directory / "run.json").write_text('{"format_version": 99}')
    with pytest.raises(SedlmError, match="format version 99 is newer"):
        sedlm_keras.load(run_directory)
