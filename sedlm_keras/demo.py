"""The demo: generated scenes whose labels follow a Markov chain, and a detector trained on them."""

from pathlib import Path

import numpy as np

from sedlm_keras.api.evaluation import evaluate
from sedlm_keras.api.training import train
from sedlm_keras.errors import SedlmError
from sedlm_keras.metrics.names import Scores
from sedlm_keras.runs.run import Run
from sedlm_keras.synthesis import mixer
from sedlm_keras.synthesis.mixer import ForegroundSound, Scene, mix_scene
from sedlm_keras.temporary import create_temporary_directory

SAMPLE_RATE = 16_000
LABEL_CYCLE = ("knock", "bell", "chirp", "hum", "hiss")
NEXT_LABEL_PROBABILITY = 0.85
NOISE_RMS = 0.01
TRAINING_OVERRIDES = {"training.epochs": 10, "training.steps_per_epoch": 50}
SCENE_COUNTS = {"train": 16, "validation": 4, "test": 6}
DEFAULT_MAX_MINUTES = 2


def _generate_sound(label: str, rng: np.random.Generator) -> np.ndarray:
    """A waveform of unit variance and 0.3 to 0.9 s, with fades of 10 ms."""
    time = np.arange(int(rng.uniform(0.3, 0.9) * SAMPLE_RATE)) / SAMPLE_RATE
    phase = 2 * np.pi * rng.uniform(0.9, 1.1) * time
    match label:
        case "knock":
            waveform = np.sin(300 * phase) * np.exp(-40 * (time % 0.1))
        case "bell":
            waveform = (np.sin(1200 * phase) + 0.6 * np.sin(2900 * phase)) * np.exp(-2 * time)
        case "chirp":
            waveform = np.sin(phase * (3000 + 1500 * time / time[-1]))
        case "hum":
            waveform = np.sum([np.sin(150 * harmonic * phase) / harmonic for harmonic in range(1, 9)], 0)
        case _:
            waveform = np.diff(rng.standard_normal(len(time) + 1))
    return waveform / waveform.std() * np.minimum(1, 100 * np.minimum(time, time[::-1]))


def generate_scene(rng: np.random.Generator, seconds: float = 15) -> Scene:
    """Sounds in white noise, which may overlap. They follow `LABEL_CYCLE` with `NEXT_LABEL_PROBABILITY`."""
    noise = NOISE_RMS * rng.standard_normal(int(seconds * SAMPLE_RATE))
    label_index = int(rng.integers(len(LABEL_CYCLE)))
    start = int(rng.uniform(0.1, 0.6) * SAMPLE_RATE)
    sounds = []
    while start + len(waveform := _generate_sound(LABEL_CYCLE[label_index], rng)) < len(noise):
        samples = waveform * NOISE_RMS * 10 ** rng.uniform(0, 0.8)
        sounds.append(ForegroundSound(LABEL_CYCLE[label_index], start, samples))
        start += len(waveform) + int(rng.uniform(-0.15, 0.6) * SAMPLE_RATE)
        step = 1 if rng.random() < NEXT_LABEL_PROBABILITY else int(rng.integers(2, len(LABEL_CYCLE)))
        label_index = (label_index + step) % len(LABEL_CYCLE)
    return mix_scene(noise, sounds, SAMPLE_RATE)


def write_scenes(directory: Path, name: str, scene_count: int, rng: np.random.Generator, seconds: float = 15) -> Path:
    """Writes `scene_count` scenes of `seconds` into `directory/name`, and returns the path of their table."""
    return mixer.write_scenes((generate_scene(rng, seconds) for _ in range(scene_count)), SAMPLE_RATE, directory / name)


def run_demo(output_directory: Path, max_minutes: float | None, overwrite: bool) -> tuple[Scores, Path]:
    """Returns the test scores and the directory of the test scenes, which is inside `output_directory`."""
    if Run(output_directory).is_finished and not overwrite:
        raise SedlmError(f"{output_directory}: holds a finished run; replace it with `overwrite=True`, or change `out`")
    rng = np.random.default_rng(0)
    with create_temporary_directory() as temporary_directory:
        train_table = write_scenes(temporary_directory, "train", SCENE_COUNTS["train"], rng)
        validation_table = write_scenes(temporary_directory, "validation", SCENE_COUNTS["validation"], rng)
        detector = train(
            train_table,
            validation_table,
            out=output_directory,
            overrides=TRAINING_OVERRIDES,
            max_minutes=max_minutes or DEFAULT_MAX_MINUTES,
            overwrite=overwrite,
        )
    test_table = write_scenes(output_directory / "scenes", "test", SCENE_COUNTS["test"], rng)
    scores = evaluate(detector, test_table, report=output_directory / "evaluation.html")
    (output_directory / "evaluation.html").replace(output_directory / "report.html")
    return scores, test_table.with_suffix("")
