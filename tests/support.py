"""Settings, generated audio and subprocess helpers that several test modules share."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import soundfile

ROOT = Path(__file__).parents[1]
# With the default test flags, XLA compiles an LSTM step that is five to thirty times slower.
LSTM_XLA_FLAGS = "--xla_backend_optimization_level=1"
TINY_SETTINGS = {
    "features.bands": 32,
    "network.channels": [8, 32],
    "network.pools": [4, 2],
    "network.context_units": 24,
    "network.rnn_units": 16,
    "training.sequence_frames": 48,
    "training.batch_size": 16,
    "training.epochs": 3,
    "training.steps_per_epoch": 60,
    "training.learning_rate": 0.01,
}
# The smallest configuration that trains, for tests that do not depend on accuracy.
MINIMAL_SETTINGS = TINY_SETTINGS | {
    "network.channels": [4],
    "network.pools": [8],
    "network.context_units": 0,
    "training.epochs": 2,
    "training.steps_per_epoch": 5,
}


def format_set_flags(overrides):
    return [argument for key, value in overrides.items() for argument in ("--set", f"{key}={value}")]


def build_command(*arguments):
    return [sys.executable, "-m", "sedlm_keras", *map(str, arguments)]


def build_environment(**variables):
    return {**os.environ, "PYTHONPATH": str(ROOT), **variables}


def run_python(code, *arguments, cwd=None, **variables):
    """Runs `code` in a subprocess, and returns its standard output."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    process = subprocess.run(command, capture_output=True, text=True, env=build_environment(**variables), cwd=cwd)
    assert process.returncode == 0, process.stderr[-3000:]
    return process.stdout


def generate_tone(hz, seconds, sample_rate=8000, amplitude=0.3):
    return amplitude * np.sin(2 * np.pi * hz * np.arange(round(seconds * sample_rate)) / sample_rate)


def write_clips(directory, hz_by_label, clip_count=4, seed=0, sample_rate=8000):
    """Writes a subdirectory of tones for each label, at random levels and padded with silence."""
    rng = np.random.default_rng(seed)
    for label, hz in hz_by_label.items():
        (directory / label).mkdir(parents=True)
        for index in range(clip_count):
            frequency = hz * rng.uniform(0.97, 1.03)
            tone = generate_tone(frequency, rng.uniform(0.3, 0.6), sample_rate, 10 ** rng.uniform(-2, -0.1))
            padded = np.pad(tone, rng.integers(sample_rate // 2, size=2))
            soundfile.write(directory / label / f"{index}.wav", padded, sample_rate)
    return directory
