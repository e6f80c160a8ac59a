"""The file of a run's ONNX graphs, which a digest ties to the weights and settings that they were derived from."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from sedlm_keras.errors import SedlmError
from sedlm_keras.files import compute_digest, read_arrays, write_arrays
from sedlm_keras.settings import ResolvedSettings

GRAPH_VERSION = 1  # increment it when the graphs' inputs, outputs or results change
# ONNX stores the path of a tensor's external data under this key, so a graph without it reads no other file.
EXTERNAL_DATA_KEY = b"location"

Graphs = dict[str, bytes]  # serialized ONNX models by name


def compute_graph_digest(settings: ResolvedSettings, weights: Mapping[str, np.ndarray], class_count: int) -> str:
    used_settings = {
        "method": True,
        "features": {"bands", "level", "ready_made"},
        "network": True,
        "training": {"sequence_frames"},
    }
    hashes = {name: (array.shape, hashlib.sha256(array.tobytes()).hexdigest()) for name, array in weights.items()}
    values = settings.model_dump(include=used_settings)  # type: ignore[arg-type]
    return compute_digest([GRAPH_VERSION, values, hashes, class_count])


def write_graphs(path: Path, graphs: Graphs, digest: str) -> None:
    contents = graphs | {"digest": digest.encode()}
    write_arrays(path, {name: np.frombuffer(content, "uint8") for name, content in contents.items()})


def read_graphs(path: Path, digest: str) -> Graphs | None:
    """Returns None if the file is absent, fails its checksums, has another `digest`, or refers to other files."""
    try:
        graphs = {name: array.tobytes() for name, array in read_arrays(path).items()}
    except (SedlmError, AttributeError, NotImplementedError, RuntimeError):  # zipfile's errors for a damaged header
        return None
    if graphs.pop("digest", None) != digest.encode() or any(EXTERNAL_DATA_KEY in graph for graph in graphs.values()):
        return None
    return graphs
