"""Argument handling that the commands share."""

import math
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.errors import SedlmError
from sedlm_keras.outputs.guard import (
    OWNED_PATTERNS,
    check_output_directory,
)
from sedlm_keras.settings import Settings, SettingsSource, load_settings

if TYPE_CHECKING:
    from sedlm_keras.inference.detector import Detector

PathLike = str | Path
Overrides = Mapping[str, Any] | None


def merge_settings(source: SettingsSource, overrides: Overrides, arguments: Mapping[str, Any]) -> Settings:
    """`arguments` are the settings that have a parameter of their own. Unless None, they take precedence."""
    given_arguments = {key: value for key, value in arguments.items() if value is not None}
    return load_settings(source, {**(overrides or {}), **given_arguments})


def start_timer(max_minutes: float | None, started: float | None) -> float:
    if max_minutes is not None and not 0 < max_minutes < math.inf:
        raise SedlmError(f"`max_minutes` must be finite and above 0; received {max_minutes}")
    return started or time.monotonic()


def get_run_directory(run: "PathLike | Detector") -> Path:
    return Path(run) if isinstance(run, PathLike) else run.run.directory


def list_paths(paths: PathLike | Sequence[PathLike]) -> list[Path]:
    return [Path(paths)] if isinstance(paths, PathLike) else [Path(path) for path in paths]


def list_audio_paths(recordings: Sequence[Recording]) -> list[Path]:
    return [recording.path for recording in recordings if recording.path]


def check_directory(out: PathLike, manifest_name: str, *inputs: SettingsSource | None) -> None:
    input_paths = (Path(source) for source in inputs if isinstance(source, PathLike))
    check_output_directory(Path(out), OWNED_PATTERNS[manifest_name], input_paths)
