"""An NMF run, which trains in seconds, and a working directory with a copy of it."""

import shutil

import pytest

import sedlm_keras


@pytest.fixture(scope="session")
def nmf_run_directory(scenes, tmp_path_factory):
    run_directory = tmp_path_factory.mktemp("nmf") / "run"
    sedlm_keras.train(scenes / "test.tsv", out=run_directory, settings="nmf")
    return run_directory


@pytest.fixture
def project(nmf_run_directory, scenes, tmp_path, monkeypatch):
    """The current directory, with `run/`, `test.tsv` and two recordings in `test/`."""
    shutil.copytree(nmf_run_directory, tmp_path / "run")
    shutil.copytree(scenes / "test", tmp_path / "test")
    shutil.copy(scenes / "test.tsv", tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path
