"""Fixtures that several packages' tests share. Markers select the backends of a test: see scripts/test.sh."""

import gc
import logging
import os
import signal
import subprocess
import sys
import time
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
from filelock import FileLock
from hypothesis import settings

import sedlm_keras
from sedlm_keras.demo import write_scenes
from tests.support import LSTM_XLA_FLAGS, TINY_SETTINGS, build_command, build_environment, format_set_flags

# The networks are tiny, so optimizing their machine code would take longer than running it.
os.environ.setdefault(
    "XLA_FLAGS", "--xla_backend_optimization_level=0 --xla_backend_extra_options=xla_cpu_disable_new_fusion_emitters"
)
# A GPU would multiply with 10 bits of precision, too few to compare two implementations of a layer.
os.environ.update(NVIDIA_TF32_OVERRIDE="0", JAX_DEFAULT_MATMUL_PRECISION="highest")
gc.set_threshold(50_000)  # as the command line does
sedlm_keras.configure_process()
settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture
def sedlm(monkeypatch, capsys):
    """Runs the command line in this process, and returns its exit status, standard output and standard error."""
    from sedlm_keras.cli import main

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["sedlm", *map(str, arguments)])
        monkeypatch.setattr(signal, "signal", lambda *_: None)
        monkeypatch.setattr("sedlm_keras.cli.options.START_TIME", time.monotonic())  # as in a new process
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit_info:
            main()
        return exit_info.value.code, *capsys.readouterr()

    yield run_command
    logger = logging.getLogger("sedlm_keras")
    logger.handlers = []
    logger.propagate = True


@pytest.fixture(autouse=True)
def no_graph_conversion(monkeypatch):
    """Converting takes longer than training a tiny run, and `load` derives the graphs on first use."""
    monkeypatch.setattr("sedlm_keras.training.pipeline.write_run_graphs", lambda _: None)


@pytest.fixture
def no_report(monkeypatch):
    """The report takes a third of a tiny run's time."""
    monkeypatch.setattr("sedlm_keras.training.pipeline.write_report", lambda *_: None)


@pytest.fixture
def fake_clock(monkeypatch):
    """Makes training's clock advance by 0.25 s each time it is read, from 1 s. Returns that clock."""
    clock = SimpleNamespace(monotonic=count(1, 0.25).__next__)
    for module in ("progress", "time_budget"):
        monkeypatch.setattr(f"sedlm_keras.training.{module}.time", clock)
    return clock


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    """A directory with the tables train.tsv, validation.tsv and test.tsv."""
    directory = tmp_path_factory.mktemp("scenes")
    rng = np.random.default_rng(1)
    for split, scene_count in (("train", 8), ("validation", 2), ("test", 2)):
        write_scenes(directory, split, scene_count, rng, seconds=10)
    return directory


def create_run_fixture(preset, overrides, xla_flags=None):
    """Returns a fixture of a detector that xdist's workers train only once. Other `xla_flags` need a subprocess."""

    @pytest.fixture(scope="session")
    def load_detector(scenes, tmp_path_factory, worker_id):
        worker_directory = tmp_path_factory.getbasetemp()
        run_directory = (worker_directory if worker_id == "master" else worker_directory.parent) / preset
        train = scenes / "train.tsv"
        validation = scenes / "validation.tsv"
        with FileLock(run_directory.with_suffix(".lock")):
            if xla_flags and not run_directory.exists():
                flags = "--validation", validation, "--out", run_directory, "--settings", preset
                command = build_command("train", train, *flags, *format_set_flags(overrides))
                subprocess.run(command, check=True, env=build_environment(XLA_FLAGS=xla_flags))
            elif not run_directory.exists():
                sedlm_keras.train(train, validation, out=run_directory, settings=preset, overrides=overrides)
        return sedlm_keras.load(run_directory)

    return load_detector


detector = create_run_fixture("default", TINY_SETTINGS)
live = create_run_fixture("live", TINY_SETTINGS | {"network.members": 2})  # covers ensembles in streams and exports
cbrnn = create_run_fixture("cbrnn", TINY_SETTINGS, LSTM_XLA_FLAGS)
ctc = create_run_fixture("ctc", TINY_SETTINGS | {"training.epochs": 5}, LSTM_XLA_FLAGS)
nmf = create_run_fixture("nmf", {})
