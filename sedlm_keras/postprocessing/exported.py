"""Post-processing for the output of an exported model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sedlm_keras.errors import SedlmError
from sedlm_keras.events import Event
from sedlm_keras.files import read_json
from sedlm_keras.postprocessing.loading import parse_postprocessor


def events_from_probabilities(
    probabilities: Any, metadata: str | Path | Mapping[str, Any], *, seconds: float = np.inf, sensitivity: float = 0.5
) -> list[Event]:
    """Converts an exported model's output to the events that `detect` returns.

    Args:
        probabilities: The model output for one recording, of shape (frame_count, column_count).
        metadata: The export's `metadata.json`, as a path or parsed.
        seconds: The audio duration, to which events are clipped. By default the last may end up to one frame later.
        sensitivity: From 0 to 1. Values above the default of 0.5 raise recall and lower precision.
    """
    content = metadata if isinstance(metadata, Mapping) else read_json(Path(metadata))
    postprocessor = parse_postprocessor(content.get("decoder"), "metadata.json")
    probabilities = np.asarray(probabilities, "float32")
    column_count = len(postprocessor.columns)
    if probabilities.ndim != 2 or probabilities.shape[1] != column_count:
        raise SedlmError(f"probabilities must be (frames, {column_count}); received {probabilities.shape}")
    return postprocessor.with_sensitivity(sensitivity).decode(probabilities, seconds)
