"""Measures the time and peak memory of whole commands, on small, many and long inputs made from generated scenes.

    python scripts/scale.py [commands] [files] [detections] [long] [training] [--run RUN] [--data TABLE]

commands    each command on 2,000 short files, and `score` on 10,000 and 100,000 events
files       `detect` on 2,000 and 20,000 files of 1 s
detections  `detect` and `summarize` with 100,000 and 1,000,000 detections
long        `detect` on 10 hours in one file, an hour at 192 kHz and 3 hours of MP3
training    `train` and `evaluate` on the table --data, and on ten copies of its recordings

--run is a run that was trained on such scenes, as by `sedlm demo`. By default one is trained first.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import soundfile
import soxr
from measuring import Measurement, measure_python, measure_sedlm, print_header, print_row

from sedlm_keras.annotations import read_annotations
from sedlm_keras.annotations.writers import OutputFormat, format_events
from sedlm_keras.datasets.dataset import read_dataset
from sedlm_keras.demo import SAMPLE_RATE, generate_scene, write_scenes
from sedlm_keras.events import Event
from sedlm_keras.settings.schema import DataSettings

SHORT_TRAINING = {"training.epochs": 1, "training.steps_per_epoch": 100}
REPEATED_CALLS = """
import sedlm_keras, sys, timeit
detector = sedlm_keras.load(sys.argv[1])
print(round(10 * timeit.timeit(lambda: detector.detect(sys.argv[2]), number=100)))
"""
rng = np.random.default_rng(0)


def print_measurement(description: str, measurement: Measurement, note: str = "") -> None:
    print_row(description, f"{measurement.seconds:.1f} s", f"{measurement.peak_gigabytes:.2f} GB", note)


def copy_recording(source: Path, directory: Path, copy_count: int) -> Path:
    directory.mkdir()
    for index in range(copy_count):
        shutil.copy(source, directory / f"{index:05}{source.suffix}")
    return directory


def write_dense_table(path: Path, event_count: int) -> Path:
    onsets = 0.1 * np.arange(event_count) + rng.uniform(0, 0.03, event_count)
    events = [
        Event(onset, onset + 0.06, "abcde"[int(10 * onset + rng.uniform(0, 0.1)) % 5]) for onset in onsets.tolist()
    ]
    path.write_text(format_events({"one.wav": events}, OutputFormat.DCASE))
    return path


def measure_commands(directory: Path, run: Path) -> None:
    annotations = {}
    for index in range(2000):
        samples, annotations[f"{index}.wav"] = generate_scene(rng, 5 if index == 0 else rng.uniform(0.5, 6))
        soundfile.write(directory / f"{index}.wav", samples, SAMPLE_RATE)
    table = directory / "events.tsv"
    table.write_text(format_events(annotations, OutputFormat.DCASE))
    print_measurement("`--help`", measure_sedlm("--help"))
    print_measurement("`inspect`, 2,000 files of 0.5 to 6 s", measure_sedlm("inspect", table))
    print_measurement("`detect`, the same", measure_sedlm("detect", run, directory))
    print_measurement("`evaluate --json`, the same", measure_sedlm("evaluate", run, table, "--json"))
    training = measure_sedlm("train", table, "--out", directory / "run", overrides=SHORT_TRAINING)
    print_measurement("`train` for 100 steps, the same", training)
    print_measurement("`export`", measure_sedlm("export", run, "--out", directory / "exported"))
    calls = measure_python("-c", REPEATED_CALLS, run, directory / "0.wav")
    print_measurement("Python: `load`, then 100 calls of `detect` on 5 s", calls, f"{calls.output.strip()} ms per call")
    for event_count in (10_000, 100_000):
        tables = [write_dense_table(directory / name, event_count) for name in ("reference.tsv", "detected.tsv")]
        print_measurement(f"`score`, {event_count:,} events in one recording", measure_sedlm("score", *tables))


def measure_file_counts(directory: Path, run: Path) -> None:
    soundfile.write(directory / "scene.wav", generate_scene(rng, 1).samples, SAMPLE_RATE)
    for file_count in (2000, 20_000):
        audio = copy_recording(directory / "scene.wav", directory / str(file_count), file_count)
        measurement = measure_sedlm(
            "detect", run, audio, "--format", "survey", "--out", directory / f"{file_count}.csv"
        )
        print_measurement(f"`detect`, {file_count:,} files of 1 s", measurement)


def measure_detection_counts(directory: Path, run: Path) -> None:
    """Scenes are overlaid, and the run's post-processing is reset, so that little audio gives many detections."""
    dense_run = shutil.copytree(run, directory / "run")
    content = json.loads((run / "decoder.json").read_text())
    content["rules"] = [{"threshold": 0.01}] * len(content["labels"])
    (dense_run / "decoder.json").write_text(json.dumps(content))
    scene = directory / "scene.wav"
    soundfile.write(scene, np.mean([generate_scene(rng, 600).samples for _ in range(3)], 0), SAMPLE_RATE)
    events_per_file = measure_sedlm("detect", dense_run, scene).output.count("\n") - 1
    for detection_count in (100_000, 1_000_000):
        audio = copy_recording(scene, directory / str(detection_count), round(detection_count / events_per_file))
        survey = directory / f"{detection_count}.parquet"
        hours = f"{detection_count / events_per_file / 6:.0f} h of audio"
        print_measurement(
            f"`detect`, {detection_count:,} detections",
            measure_sedlm("detect", dense_run, audio, "--out", survey),
            hours,
        )
        print_measurement("`summarize`, the same", measure_sedlm("summarize", survey, "--out", directory / "summary"))
        shutil.rmtree(audio)


def measure_long_files(directory: Path, run: Path) -> None:
    samples, events = generate_scene(rng, 60)
    for suffix, sample_rate, hour_count in (("wav", SAMPLE_RATE, 10), ("wav", 192_000, 1), ("mp3", SAMPLE_RATE, 3)):
        path = directory / f"long.{suffix}"
        one_minute = soxr.resample(samples, SAMPLE_RATE, sample_rate)
        fastest_encoding = {"compression_level": 0.8, "bitrate_mode": "VARIABLE"} if suffix == "mp3" else {}
        with soundfile.SoundFile(path, "w", sample_rate, 1, **fastest_encoding) as file:
            for _ in range(60 * hour_count):
                file.write(one_minute)
        measurement = measure_sedlm("detect", run, path, "--out", directory / "long.tsv")
        (detections,) = read_annotations(directory / "long.tsv").values()
        onset_error = detections[-1].onset - (3600 * hour_count - 60 + events[-1].onset)
        description = f"`detect`, {hour_count} h of {suffix.upper()} at {sample_rate // 1000} kHz"
        print_measurement(description, measurement, f"the last onset is off by {1000 * onset_error:.0f} ms")
        path.unlink()


def measure_training(directory: Path, source_table: Path) -> None:
    recordings = read_dataset(source_table, DataSettings())
    annotations = {}
    for copy_count in range(1, 11):
        for index, recording in enumerate(recordings):
            name = f"{copy_count}_{index}{recording.path.suffix}"
            shutil.copy(recording.path, directory / name)
            annotations[name] = recording.events
        if copy_count in (1, 10):
            table = directory / f"{copy_count}.tsv"
            run = directory / f"run_{copy_count}"
            table.write_text(format_events(annotations, OutputFormat.DCASE))
            training = measure_sedlm("train", table, "--out", run, overrides=SHORT_TRAINING)
            print_measurement(f"`train` for 100 steps, {copy_count}x the data", training)
            print_measurement(f"`evaluate`, {copy_count}x the data", measure_sedlm("evaluate", run, table))


def train_scene_run(directory: Path) -> Path:
    table = write_scenes(directory, "train", 16, rng)
    measurement = measure_sedlm(
        "train", table, "--out", directory / "run", overrides=SHORT_TRAINING | {"training.epochs": 3}
    )
    print_measurement("`train` for 300 steps, 4 min of audio", measurement)
    return directory / "run"


PARTS = {
    "commands": measure_commands,
    "files": measure_file_counts,
    "detections": measure_detection_counts,
    "long": measure_long_files,
    "training": measure_training,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--run", type=Path)
    parser.add_argument("--data", type=Path)
    options = parser.parse_args()
    print_header("", "time", "peak memory", "")
    with tempfile.TemporaryDirectory() as root:
        scene_run = options.run or train_scene_run(Path(root))
        for part in options.parts:
            with tempfile.TemporaryDirectory() as part_directory:
                PARTS[part](Path(part_directory), options.data if part == "training" else scene_run)
