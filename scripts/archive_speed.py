"""Compares `sedlm detect` with a peer on an hour of 44.1 kHz 16-bit WAV in 60 files, as whole commands.

    python scripts/archive_speed.py PEER.py MODEL RUN=AUDIO_DIRECTORY... [--rounds 3]

Each run gets an hour made of its own AUDIO_DIRECTORY, so that it has realistic numbers of events to post-process.
`PEER.py speed MODEL DIRECTORY` detects in the same hour, and prints JSON with `realtime_factor`. The two alternate.
Each round gives a ratio, and the table has their median and range.
"""

import argparse
import json
import tempfile
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile
from measuring import format_ratios, measure_python, measure_sedlm, print_header, print_row

from sedlm_keras.audio.discovery import find_audio_files
from sedlm_keras.audio.reading import read_audio

SAMPLE_RATE = 44_100
FILE_COUNT = 60
FILE_SECONDS = 60
SHORT_FILE_SECONDS = 5


def write_hour(source_directory: Path, directory: Path) -> None:
    """Concatenates the recordings, in a loop, and cuts them into files."""
    recordings = (read_audio(path, SAMPLE_RATE) for path in cycle(find_audio_files(source_directory)))
    sample_count = FILE_SECONDS * SAMPLE_RATE
    samples = np.zeros(0, "float32")
    directory.mkdir()
    for index in range(FILE_COUNT):
        while len(samples) < sample_count:
            samples = np.concatenate([samples, next(recordings)])
        soundfile.write(directory / f"{index:02}.wav", samples[:sample_count].clip(-1, 1), SAMPLE_RATE, "PCM_16")
        samples = samples[sample_count:]


def compare_run(peer: Path, model: Path, run: Path, source_directory: Path, round_count: int, directory: Path) -> None:
    hour = directory / "hour"
    write_hour(source_directory, hour)
    short_file = directory / "short.wav"
    soundfile.write(short_file, read_audio(hour / "00.wav", SAMPLE_RATE, seconds=SHORT_FILE_SECONDS), SAMPLE_RATE)
    measure_sedlm("detect", run, short_file)  # a run of an earlier release gets its ONNX graphs on first use
    measurements = []
    peer_factors = []
    for _ in range(round_count):
        peer_factors.append(json.loads(measure_python(peer, "speed", model, hour).output)["realtime_factor"])
        measurements.append(measure_sedlm("detect", run, hour, "--format", "survey", "--out", directory / "survey.csv"))
    factors = FILE_COUNT * FILE_SECONDS / np.array([measurement.seconds for measurement in measurements])
    print_row(
        run.name,
        f"{np.median(factors):.0f}x",
        f"{np.median(peer_factors):.0f}x",
        format_ratios(factors / peer_factors),
        f"{1000 * max(measurement.peak_gigabytes for measurement in measurements):.0f} MB",
        f"{measure_sedlm('detect', run, short_file).seconds:.2f} s",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("peer", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("runs", nargs="+", metavar="RUN=AUDIO_DIRECTORY")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print_header("run", "real-time factor", "peer's", "ratio", "peak memory", f"one file of {SHORT_FILE_SECONDS} s")
    for pair in options.runs:
        run_directory, audio_directory = map(Path, pair.split("="))
        with tempfile.TemporaryDirectory() as temporary_directory:
            compare_run(
                options.peer, options.model, run_directory, audio_directory, options.rounds, Path(temporary_directory)
            )
