"""Consistency checks for the files of a run. `command` is the flat mapping of settings that its manifest records."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sedlm_keras.errors import SedlmError, format_list
from sedlm_keras.settings.loading import FIELDS, flatten_settings
from sedlm_keras.settings.yaml_files import parse_yaml

RESOLVED_SECTIONS = ("features.", "network.")  # inference needs every value that training had in these


def check_settings_complete(text: str, command: Mapping[str, Any], path: Path) -> None:
    """Raises if `text`, the content of a run's settings file, lacks a key of `command` or ends inside a value."""
    content = parse_yaml(text, path)
    values = flatten_settings(content) if isinstance(content, dict) else {}
    missing_keys = [
        key
        for key in FIELDS
        if key in command
        and (
            key not in values
            or (key.startswith(RESOLVED_SECTIONS) and values[key] is None and command[key] is not None)
        )
    ]
    if missing_keys:
        raise SedlmError(f"{path}: is truncated or incomplete: it has no value for {format_list(missing_keys)}")
    if values and not text.endswith("\n"):
        key, value = list(values.items())[-1]
        original_value = str(command.get(key))
        if key in command and original_value != str(value) and original_value.startswith(str(value or "")):
            raise SedlmError(f"{path}: is truncated: {key} is {value}, but the run was started with {original_value}")


def check_hop_seconds(hop_seconds_by_file: Mapping[str, float | None], run_directory: Path) -> None:
    """Raises if the files of a run disagree on the frame hop, which scales every event time. None is not compared."""
    values = {name: value for name, value in hop_seconds_by_file.items() if value is not None}
    if values and not math.isclose(min(values.values()), max(values.values()), rel_tol=1e-9):
        details = ", ".join(f"{value} in {name}" for name, value in values.items())
        raise SedlmError(f"{run_directory}: hop_seconds differs between the run's files: {details}")


def check_weights_finite(arrays: Mapping[str, np.ndarray], path: Path) -> None:
    invalid_names = [name for name, array in arrays.items() if array.dtype.kind == "f" and not np.isfinite(array).all()]
    if invalid_names:
        raise SedlmError(f"{path}: has NaN or infinite values in {format_list(invalid_names)}")
