"""Prints the mean scores of runs on a DCASE table's recordings, under simulated changes of recorder and room.

python scripts/robustness.py DATA/field/test.tsv RUN... [--collar 0.2] [--conditions original mp3_64k ...]
"""

import argparse
import json
import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import av
import numpy as np
import soundfile
import soxr
from measuring import measure_sedlm, print_header, print_row
from scipy.signal import fftconvolve

from sedlm_keras.audio.reading import read_audio
from sedlm_keras.datasets.dataset import read_dataset
from sedlm_keras.settings.schema import DataSettings

METRIC_NAMES = ("frame_error", "sequence_error", "segment_f1", "event_f1")

Condition = Callable[[Path, np.ndarray, int, np.random.Generator], None]  # writes the samples to a path's stem


def write_original(path: Path, samples: np.ndarray, sample_rate: int, rng: np.random.Generator) -> None:
    soundfile.write(path, samples, sample_rate, "FLOAT")


def write_with_noise(path: Path, samples: np.ndarray, sample_rate: int, rng: np.random.Generator) -> None:
    """White noise, 10 dB below the background's level."""
    levels = [block.std() for block in np.array_split(samples, max(1, len(samples) // 256))]
    write_original(path, samples + rng.normal(0, 0.3 * np.percentile(levels, 20), len(samples)), sample_rate, rng)


def write_equalized(path: Path, samples: np.ndarray, sample_rate: int, rng: np.random.Generator) -> None:
    """A smooth frequency response with a standard deviation of 5 dB."""
    spectrum = np.fft.rfft(samples)
    positions = np.sqrt(np.linspace(0, 1, len(spectrum)))
    gains_db = sum(rng.normal(0, 3) * np.cos(np.pi * order * positions) for order in range(1, 7))
    write_original(path, np.fft.irfft(spectrum * 10 ** (gains_db / 20), len(samples)), sample_rate, rng)


def write_reverberant(path: Path, samples: np.ndarray, sample_rate: int, rng: np.random.Generator) -> None:
    """Reflections 9 dB below the direct sound, with a reverberation time of 70 ms."""
    seconds = np.arange(sample_rate // 10) / sample_rate
    response = rng.normal(size=len(seconds)) * np.exp(-seconds / 0.01) * (seconds >= 0.001)
    reflections = fftconvolve(samples, response / np.linalg.norm(response))[: len(samples)]
    write_original(path, samples + 0.35 * reflections, sample_rate, rng)


def write_resampled(
    path: Path, samples: np.ndarray, sample_rate: int, rng: np.random.Generator, *, target_rate: int
) -> None:
    soundfile.write(path, soxr.resample(samples, sample_rate, target_rate).clip(-1, 1), target_rate, "PCM_16")


def write_mp3(path: Path, samples: np.ndarray, sample_rate: int, rng: np.random.Generator) -> None:
    with av.open(str(path.with_suffix(".mp3")), "w") as container:
        stream = container.add_stream("libmp3lame", sample_rate, layout="mono", bit_rate=64_000)
        frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
        frame.sample_rate = sample_rate
        container.mux([*stream.encode(frame), *stream.encode(None)])


CONDITIONS: dict[str, Condition] = {
    "original": write_original,
    "noise": write_with_noise,
    "equalizer": write_equalized,
    "reverberation": write_reverberant,
    "32_khz": partial(write_resampled, target_rate=32_000),
    "22_khz": partial(write_resampled, target_rate=22_050),
    "mp3_64k": write_mp3,
}


def score_condition(condition: Condition, table: Path, runs: list[Path], collar: float) -> list[dict[str, float]]:
    """Returns the scores of each run."""
    scores = []
    with tempfile.TemporaryDirectory() as directory:
        for seed, recording in enumerate(read_dataset(table, DataSettings())):
            path = Path(directory, f"{Path(recording.name).stem}.wav")
            samples = read_audio(recording.path, recording.sample_rate)
            condition(path, samples, recording.sample_rate, np.random.default_rng(seed))
        detections = Path(directory, "detections.tsv")
        for run in runs:
            measure_sedlm("detect", run, directory, "--out", detections)
            scores.append(json.loads(measure_sedlm("score", table, detections, "--collar", collar, "--json").output))
    return scores


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", type=Path)
    parser.add_argument("runs", type=Path, nargs="+")
    parser.add_argument("--collar", type=float, default=0.2)
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=list(CONDITIONS))
    options = parser.parse_args()
    print_header("condition", *METRIC_NAMES)
    for name in options.conditions:
        run_scores = score_condition(CONDITIONS[name], options.table, options.runs, options.collar)
        print_row(name, *(f"{statistics.mean(scores[metric] for scores in run_scores):.4f}" for metric in METRIC_NAMES))
