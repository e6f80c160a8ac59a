"""The workers are real processes. An audit hook kills or blocks them when they open certain recordings."""

import logging
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
import soundfile

from sedlm_keras import detect_files
from sedlm_keras.inference import scheduling
from sedlm_keras.inference.predictors.onnx import OnnxPredictor
from tests.stored_runs.inputs import SAMPLE_RATE, generate_song
from tests.support import ROOT, build_command, build_environment

HOOK_CODE = """
import logging, multiprocessing, os, sys, time

def handle_event(name, arguments):
    path = str(arguments[0]) if name == "open" and multiprocessing.parent_process() else ""
    if path.endswith("1.wav"):
        logging.getLogger("sedlm_keras.audio").warning("a warning from a worker")
    if path.endswith("2.wav") and not os.path.exists({marker!r}):
        os.mkdir({marker!r})
        os.kill(os.getpid(), 9)
    if path.endswith("fatal.wav"):
        os.kill(os.getpid(), 9)
    if path.endswith("slow.wav"):
        print("blocked", flush=True)
        time.sleep(100)

sys.addaudithook(handle_event)
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The current directory, with a run, recordings, their survey from one process, and the hook for subprocesses."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "tests/stored_runs/format_1/nmf", "run")
    Path("audio").mkdir()
    for seed in range(6):
        soundfile.write(f"audio/{seed}.wav", generate_song(seed, 60 if seed == 0 else 6)[0], SAMPLE_RATE)
    assert detect_files("run", "audio", "expected.csv", format="survey").event_count > 50
    Path("hook").mkdir()
    Path("hook/sitecustomize.py").write_text(HOOK_CODE.format(marker=str(tmp_path / "killed")))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "hook"))
    return tmp_path


def test_local_workers_survive_a_kill_and_a_fatal_recording(project, caplog):
    shutil.copy("audio/1.wav", "audio/1_fatal.wav")
    summary = detect_files("run", "audio", "survey.csv", format="survey", workers=2)
    assert Path("killed").exists()
    assert list(summary.errors) == [Path("audio/1_fatal.wav")]
    assert Path("survey.csv").read_bytes() == Path("expected.csv").read_bytes()
    assert "a warning from a worker" in caplog.text


def test_dask_cluster_survives_a_killed_worker(project, caplog, monkeypatch):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    with monkeypatch.context() as patch:
        patch.chdir("hook")  # the workers' current directory differs from the client's
        cluster = LocalCluster(n_workers=2, threads_per_worker=1, local_directory=str(project / "dask"), **options)
    with cluster:
        detect_files("run", "audio", "survey.csv", format="survey", scheduler=cluster.scheduler_address)
    assert Path("killed").exists()
    assert Path("survey.csv").read_bytes() == Path("expected.csv").read_bytes()
    assert Path("survey.recordings.csv").read_bytes() == Path("expected.recordings.csv").read_bytes()
    assert "a warning from a worker" in caplog.text


def test_workers_exit_with_a_killed_command_which_resumes(project, caplog):
    Path("killed").mkdir()
    shutil.copy("audio/1.wav", "audio/slow.wav")
    command = build_command("detect", "run", "audio", "--format", "survey", "--out", "survey.csv", "--workers", 1)
    environment = build_environment(PYTHONPATH=str(project / "hook"))
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment) as process:
        assert process.stdout.readline() == b"blocked\n"
        process.kill()
        process.communicate(timeout=30)  # a surviving worker would keep the pipe open
    Path("audio/slow.wav").unlink()
    with caplog.at_level(logging.INFO):
        detect_files("run", "audio", "survey.csv", format="survey")
    assert "Resuming" in caplog.text
    assert Path("survey.csv").read_bytes() == Path("expected.csv").read_bytes()
    assert not list(project.glob(".*"))


@pytest.mark.parametrize(
    ("core_count", "megabytes", "expected_thread_count", "expected_worker_count"),
    [
        (1, [5] * 1000, 1, None),
        (2, [5] * 1000, 1, None),
        (2, [5000, 5], 2, None),
        (4, [5] * 1000, 2, 4),
        (64, [5] * 1000, 2, 8),
        (64, [1] * 10, 2, None),
        (64, [5000], 4, None),
        (2, [], 2, None),
    ],
)
def test_default_parallelism(monkeypatch, core_count, megabytes, expected_thread_count, expected_worker_count):
    monkeypatch.setattr(scheduling, "count_cores", lambda: core_count)
    detector = SimpleNamespace(predictor=OnnxPredictor.__new__(OnnxPredictor))
    byte_counts = [size * 1_000_000 for size in megabytes]
    assert scheduling.choose_thread_count(byte_counts) == expected_thread_count
    assert scheduling.choose_worker_count(detector, byte_counts) == expected_worker_count
