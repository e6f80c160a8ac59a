"""Timing of subprocesses and Markdown tables, for the benchmark scripts."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

import numpy as np

BYTES_PER_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Measurement(NamedTuple):
    seconds: float
    peak_gigabytes: float  # of the largest process
    output: str


def measure_python(*arguments: object) -> Measurement:
    """Runs this Python with `arguments`, and returns its wall time, peak resident memory and standard output."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start_time = time.perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start_time
        output.seek(0)
        errors.seek(0)
        if status:
            sys.exit(f"{arguments} failed:\n{errors.read()}")
        return Measurement(seconds, usage.ru_maxrss * BYTES_PER_MAXRSS_UNIT / 1e9, output.read())


def measure_sedlm(*arguments: object, overrides: dict[str, object] | None = None) -> Measurement:
    flags = [flag for key, value in (overrides or {}).items() for flag in ("--set", f"{key}={value}")]
    return measure_python("-m", "sedlm_keras", *arguments, *flags)


def format_ratios(ratios: np.ndarray) -> str:
    return f"{np.median(ratios):.1f}x ({ratios.min():.1f} to {ratios.max():.1f})"


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print_row(*["---"] * len(cells))
