import errno
import shutil
import signal
import subprocess

import numpy as np
import pytest
import soundfile

import sedlm_keras
from sedlm_keras import Event, SedlmError
from sedlm_keras.annotations.writers import OutputFormat, format_events
from sedlm_keras.demo import SAMPLE_RATE
from sedlm_keras.exporters import write_run_graphs
from tests.support import MINIMAL_SETTINGS, TINY_SETTINGS, build_command, build_environment, format_set_flags

pytestmark = pytest.mark.usefixtures("no_report")
RESUME_SETTINGS = MINIMAL_SETTINGS | {
    "training.epochs": 6,
    "training.steps_per_epoch": 12,
    "training.seed": 3,
    "augmentation.synthetic_negative_share": 0.15,  # mining has state to restore
    "network.rnn_dropout": 0.2,
}


@pytest.fixture(scope="module")
def interrupted_run_template(scenes, tmp_path_factory):
    """A run that got Ctrl-C after its first epoch."""
    directory = tmp_path_factory.mktemp("interrupted") / "run"
    command = build_command("train", scenes / "test.tsv", "--out", directory, *format_set_flags(RESUME_SETTINGS))
    with subprocess.Popen(command, env=build_environment(), stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "epoch 1:" in line)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    return directory


@pytest.fixture
def interrupted_run(interrupted_run_template, tmp_path):
    return shutil.copytree(interrupted_run_template, tmp_path / "run")


@pytest.mark.every_backend
def test_trained_detector_finds_the_test_events(detector, scenes):
    assert sedlm_keras.evaluate(detector, scenes / "test.tsv")["event_f1"] > 0.8


@pytest.mark.any_backend
def test_interrupted_run_opens(interrupted_run):
    assert sedlm_keras.load(interrupted_run).labels == ["bell", "chirp", "hiss", "hum", "knock"]


@pytest.mark.any_backend
def test_resuming_with_another_seed_is_refused(interrupted_run, scenes):
    with pytest.raises(SedlmError, match=r"training\.seed is 4, but the run was started with 3"):
        sedlm_keras.train(scenes / "test.tsv", out=interrupted_run, overrides=RESUME_SETTINGS, seed=4)


@pytest.mark.any_backend
def test_full_disk_leaves_the_run_intact(interrupted_run, scenes, monkeypatch):
    def write_until_full(path, **arrays):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(np, "savez", write_until_full)
    with pytest.raises(SedlmError, match="No space left"):
        sedlm_keras.train(scenes / "test.tsv", out=interrupted_run, overrides=RESUME_SETTINGS)
    assert sedlm_keras.load(interrupted_run).labels
    assert not list(interrupted_run.rglob("*.partial*"))


@pytest.mark.every_backend
def test_resumed_run_equals_an_uninterrupted_one(interrupted_run, scenes, tmp_path):
    resumed, uninterrupted = (
        sedlm_keras.train(scenes / "test.tsv", out=directory, overrides=RESUME_SETTINGS).run
        for directory in (interrupted_run, tmp_path / "uninterrupted")
    )
    assert [epoch["loss"] for epoch in resumed.read_history()] == [e["loss"] for e in uninterrupted.read_history()]
    np.testing.assert_equal(resumed.read_weights(), uninterrupted.read_weights())
    assert not resumed.checkpoint_path.parent.exists()


def test_finished_run_needs_overwrite(nmf, scenes):
    with pytest.raises(SedlmError, match=r"finished run.*`overwrite=True`"):
        sedlm_keras.train(scenes / "train.tsv", out=nmf.run.directory, settings="nmf")


def test_directory_with_other_files_is_refused(scenes, tmp_path):
    (tmp_path / "notes.txt").write_text("notes")
    with pytest.raises(SedlmError, match=r"holds other files \(notes\.txt\)"):
        sedlm_keras.train(scenes / "train.tsv", out=tmp_path, settings="nmf", overwrite=True)


def test_nan_audio_is_named_and_corrected_data_needs_no_overwrite(scenes, tmp_path):
    shutil.copytree(scenes / "test", tmp_path / "test")
    table = shutil.copy(scenes / "test.tsv", tmp_path)
    path = tmp_path / "test/scene_01.wav"
    soundfile.write(path, np.r_[soundfile.read(path)[0], np.zeros(SAMPLE_RATE), np.nan], SAMPLE_RATE, "FLOAT")
    with pytest.raises(SedlmError, match=r"scene_01\.wav: .*NaN"):
        sedlm_keras.train(table, out=tmp_path / "run", settings="nmf")
    shutil.copy(scenes / "test/scene_01.wav", path)
    assert sedlm_keras.train(table, out=tmp_path / "run", settings="nmf").run.is_finished


@pytest.mark.any_backend
def test_unusual_recordings_train(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, 3 * SAMPLE_RATE)
    recordings = {
        "whole.flac": (noise, SAMPLE_RATE, "0\t3\tNA"),
        "no events.ogg": (noise / 9, 22_050, ""),
        "low rate.wav": (noise / 9, 8000, ""),
        "silence.wav": (0 * noise, SAMPLE_RATE, ""),
        "short.wav": (noise[:9], SAMPLE_RATE, "0\t0\t01"),
        "stéréo.MP3": (np.c_[noise, noise], SAMPLE_RATE, "1\t1\t1\n1.5\t9\tNA"),
    }
    for name, (samples, sample_rate, annotations) in recordings.items():
        soundfile.write(tmp_path / name, samples, sample_rate)
        (tmp_path / name).with_suffix(".txt").write_text(annotations)
    detector = sedlm_keras.train(tmp_path, out=tmp_path / "run", overrides=MINIMAL_SETTINGS)
    assert detector.labels == ["01", "1", "NA"]
    assert np.isfinite(detector.run.read_history()[-1]["loss"])


def test_normalization_depends_on_the_training_split_only(detector, scenes, tmp_path):
    overrides = TINY_SETTINGS | {"training.epochs": 1, "training.steps_per_epoch": 1, "training.mixed_precision": True}
    other = sedlm_keras.train(scenes / "train.tsv", scenes / "test.tsv", out=tmp_path, overrides=overrides)
    for name in ("scale/mean", "scale/spread", "scale/floor"):
        np.testing.assert_array_equal(other.run.read_weights()[name], detector.run.read_weights()[name])


def test_run_stores_the_frequency_range_of_each_class(detector):
    low_hz, high_hz = detector.run.read_class_ranges()["chirp"]
    assert 2000 < low_hz < 3000
    assert 6000 < high_hz < 7500


def generate_touching_calls(rng, cutoff_hz):
    """Returns samples in which sweeps of two classes and pauses follow each other without a gap, and their events."""
    lengths = rng.integers(900, 1500, 150)
    kinds = rng.integers(0, 3, 150)
    calls = [
        np.sin(np.pi * (0.1 + 0.2 * kind + 0.06 * np.linspace(0, 1, length)) * np.arange(length)) * (kind < 2)
        for length, kind in zip(lengths, kinds, strict=True)
    ]
    spectrum = np.fft.rfft(0.2 * np.concatenate(calls) + rng.normal(0, 0.02, lengths.sum()))
    spectrum[int(len(spectrum) * cutoff_hz / (SAMPLE_RATE / 2)) :] = 0
    edges = np.r_[0, np.cumsum(lengths)] / SAMPLE_RATE
    events = [Event(*edges[index : index + 2], "ab"[kind]) for index, kind in enumerate(kinds) if kind < 2]
    return np.fft.irfft(spectrum), events


def test_low_passed_touching_calls_train_a_monophonic_detector_for_full_band_audio(tmp_path):
    rng = np.random.default_rng(0)
    for index in range(5):
        samples, events = generate_touching_calls(rng, 5000)
        soundfile.write(tmp_path / f"{index}.wav", samples, SAMPLE_RATE)
        (tmp_path / f"{index}.txt").write_text(format_events({"": events}, OutputFormat.AUDACITY))
    overrides = {"network.channels": [16], "network.context_units": 24, "training.steps_per_epoch": 200}
    detector = sedlm_keras.train(tmp_path, out=tmp_path / "run", overrides=MINIMAL_SETTINGS | overrides)
    samples, expected = generate_touching_calls(rng, 8000)
    events = detector.detect(samples)
    assert detector.settings.features.max_hz < 5000
    assert detector.postprocessor.exclusive
    assert [event.label for event in events] == [event.label for event in expected]
    np.testing.assert_allclose([event.span for event in events], [event.span for event in expected], atol=0.005)


def test_finished_run_detects_without_a_conversion(scenes, tmp_path, monkeypatch):
    monkeypatch.setattr("sedlm_keras.training.pipeline.write_run_graphs", write_run_graphs)
    monkeypatch.setattr("sedlm_keras.inference.graph_cache.run_tensorflow_module", pytest.fail)
    trained = sedlm_keras.train(scenes / "test.tsv", out=tmp_path / "run", overrides=MINIMAL_SETTINGS)
    audio = np.random.default_rng(0).normal(0, 0.1, 3 * SAMPLE_RATE)
    probabilities = sedlm_keras.load(tmp_path / "run", backend="onnx").probabilities(audio, SAMPLE_RATE)
    np.testing.assert_allclose(probabilities, trained.probabilities(audio, SAMPLE_RATE), atol=1e-4)


@pytest.mark.any_backend
def test_failed_graph_conversion_keeps_the_run(scenes, tmp_path, monkeypatch, caplog):
    def fail_conversion(run):
        raise SedlmError("the conversion failed")

    monkeypatch.setattr("sedlm_keras.training.pipeline.write_run_graphs", fail_conversion)
    detector = sedlm_keras.train(scenes / "test.tsv", out=tmp_path / "run", overrides=MINIMAL_SETTINGS)
    assert "the conversion failed. The run is complete" in caplog.text
    assert not detector.run.checkpoint_path.exists()
