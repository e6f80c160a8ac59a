"""Compares the published network in `sedlm train` and `sedlm detect` with a baseline in eager PyTorch.

    python scripts/speed.py BASELINE.py [--backends tensorflow jax torch] [--channels 256 32] [--rounds 3]

BASELINE.py takes --channels and prints JSON with `train_step_s` and `inference_s`, for 8 x 1,024 frames and
6 classes. It has no start-up, audio or validation, so ours are excluded or kept small:

- A training step is the median time between epochs after the first, divided by their steps. That includes sampling
  the batches, the callbacks, validation on one sequence, logs and checkpoints.
- An inference batch is the extra time that `detect` takes for a long file over a short one, per 8,192 frames. That
  includes decoding, features, the windows' margins and post-processing. The audio has 64 samples per frame.

A machine's speed drifts, so the two alternate. Each round gives a ratio, and the table has their median and range.
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from measuring import format_ratios, measure_python, measure_sedlm, print_header, print_row

SAMPLE_RATE = 8000
HOP_SAMPLES = 64
FRAMES_PER_BATCH = 8 * 1024
EPOCH_SECONDS = 10
INFERENCE_STEP_SECONDS = 50  # the long file has as many batches as training makes steps in this time


class Result(NamedTuple):
    step_seconds: float
    batch_seconds: float
    peak_gigabytes: float


def write_recording(path: Path, frame_count: int) -> Path:
    """Writes noise that is louder during each event, and the annotations beside it."""
    one_second = np.random.default_rng(0).normal(0, 0.01, SAMPLE_RATE) * np.repeat([1, 9, 1, 1], SAMPLE_RATE // 4)
    sample_count = frame_count * HOP_SAMPLES
    # In blocks, because a child's peak memory is never reported as less than this process's.
    with soundfile.SoundFile(path, "w", SAMPLE_RATE, 1) as file:
        for start in range(0, sample_count, SAMPLE_RATE):
            file.write(one_second[: sample_count - start])
    rows = (f"{second + 0.25}\t{second + 0.5}\t{second % 6}\n" for second in range(sample_count // SAMPLE_RATE))
    path.with_suffix(".txt").write_text("".join(rows))
    return path


def measure_backend(directory: Path, backend: str, channel_count: int, expected_step_seconds: float) -> Result:
    steps_per_epoch = max(6, round(EPOCH_SECONDS / expected_step_seconds))
    batch_count = round(INFERENCE_STEP_SECONDS / expected_step_seconds)
    overrides = {
        "features.hop_seconds": HOP_SAMPLES / SAMPLE_RATE,
        "network.channels": [channel_count] * 3,
        "network.rnn_units": channel_count,
        "training.epochs": 4,
        "training.steps_per_epoch": steps_per_epoch,
    }
    train = write_recording(directory / "train.wav", 40_000).with_suffix(".txt")
    validation = write_recording(directory / "validation.wav", 1000).with_suffix(".txt")
    run = directory / "run"
    flags = "--validation", validation, "--out", run, "--settings", "paper", "--backend", backend
    training = measure_sedlm("train", train, *flags, overrides=overrides)
    epoch_ends = [epoch["seconds"] for epoch in json.loads((run / "history.json").read_text())]
    short, long = (
        measure_sedlm(
            "detect", run, write_recording(directory / "test.wav", count * FRAMES_PER_BATCH), "--backend", backend
        )
        for count in (2, 2 + batch_count)
    )
    step_seconds = statistics.median(np.diff(epoch_ends)) / steps_per_epoch
    return Result(step_seconds, (long.seconds - short.seconds) / batch_count, training.peak_gigabytes)


def measure_baseline(script: Path, channel_count: int) -> Result:
    measurement = measure_python(script, "--channels", channel_count)
    times = json.loads(measurement.output)
    return Result(times["train_step_s"], times["inference_s"], measurement.peak_gigabytes)


def compare_backends(script: Path, backends: list[str], channel_count: int, round_count: int) -> None:
    results: dict[str, list[Result]] = {name: [] for name in ("baseline", *backends)}
    for _ in range(round_count):
        baseline = measure_baseline(script, channel_count)
        results["baseline"].append(baseline)
        for backend in backends:
            expected_step_seconds = baseline.step_seconds / (2 if backend == "torch" else 5)
            with tempfile.TemporaryDirectory() as directory:
                results[backend].append(measure_backend(Path(directory), backend, channel_count, expected_step_seconds))
    for name, rounds in results.items():
        step_seconds, batch_seconds, peak_gigabytes = np.array(rounds).T
        cells = [f"{np.median(seconds):.3g} s" for seconds in (step_seconds, batch_seconds)]
        if name != "baseline":
            speedups = (np.array(results["baseline"]) / rounds).T
            cells = [f"{cell}, {format_ratios(ratios)}" for cell, ratios in zip(cells, speedups, strict=False)]
        print_row(channel_count, name, *cells, f"{peak_gigabytes.max():.1f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("baseline", type=Path)
    parser.add_argument("--backends", nargs="+", default=["tensorflow", "jax", "torch"])
    parser.add_argument("--channels", type=int, nargs="+", default=[256, 32], help="later ones use the first backend")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print_header("channels", "", "training step", "inference batch", "peak memory")
    for index, channels in enumerate(options.channels):
        compare_backends(
            options.baseline, options.backends[:1] if index else options.backends, channels, options.rounds
        )
