"""The feature files of the original SEDLM: `.npy` arrays, and pickles that hold lists of arrays."""

import codecs
import pickle
from pathlib import Path
from typing import Any

import numpy as np
from numpy._core import multiarray, numeric

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.errors import SedlmError
from sedlm_keras.events import frames_to_events

_ALLOWED_GLOBALS = {
    ("numpy", "ndarray"): np.ndarray,
    ("numpy", "dtype"): np.dtype,
    ("numpy.core.multiarray", "_reconstruct"): multiarray._reconstruct,  # type: ignore[attr-defined]
    ("numpy.core.numeric", "_frombuffer"): numeric._frombuffer,  # type: ignore[attr-defined]
    ("_codecs", "encode"): lambda text, _: codecs.encode(text, "latin1"),  # protocol 2's encoding of bytes
}


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if allowed := _ALLOWED_GLOBALS.get((module.replace("numpy._core", "numpy.core"), name)):
            return allowed
        raise pickle.UnpicklingError(f"it references {module}.{name}")


def read_array_list(path: Path) -> list[np.ndarray]:
    """Reads one (frames, columns) array per recording or sequence. A pickle may contain no other objects."""
    try:
        if path.suffix.lower() == ".npy":
            arrays = list(np.load(path, mmap_mode="r"))
        else:
            with path.open("rb") as file:
                arrays = _ArrayUnpickler(file, encoding="latin1").load()
    except OSError as error:
        raise SedlmError(f"{path}: {error.strerror}") from error
    except (pickle.UnpicklingError, EOFError, ValueError, TypeError, AttributeError, LookupError) as error:
        raise SedlmError(f"{path}: refused, since it may hold only a list of arrays: {error}") from error
    if not (isinstance(arrays, list | tuple) and arrays and all(map(_is_numeric_matrix, arrays))):
        raise SedlmError(f"{path}: refused, since it may hold only a list of arrays, each frames x columns")
    if not all(np.isfinite(array).all() for array in arrays):
        raise SedlmError(f"{path}: holds NaN or infinite values")
    if len({array.shape[1] for array in arrays}) > 1:
        raise SedlmError(f"{path}: its arrays differ in their number of columns")
    return list(arrays)


def _is_numeric_matrix(array: object) -> bool:
    return isinstance(array, np.ndarray) and array.ndim == 2 and array.size > 0 and array.dtype.kind in "biuf"


def read_features(
    features_path: Path, targets_path: Path, class_count: int | None, hop_seconds: float
) -> list[Recording]:
    """The files store no class names, so each label is derived from its column index in `targets_path`."""
    features = read_array_list(features_path)
    targets = read_array_list(targets_path)
    if [len(array) for array in features] != [len(array) for array in targets]:
        raise SedlmError(f"{targets_path}: its recordings or their lengths differ from those of {features_path}")
    column_count = targets[0].shape[1]
    if class_count and column_count != class_count:
        raise SedlmError(f"{targets_path}: has {column_count} classes, but nb_classes is {class_count}")
    digit_count = len(str(column_count - 1))
    labels = [f"class {column:0{digit_count}}" for column in range(column_count)]
    return [
        Recording(
            f"{features_path}[{index}]",
            frames_to_events(target_array, labels, hop_seconds),
            len(feature_array) * hop_seconds,
            features=feature_array,
        )
        for index, (feature_array, target_array) in enumerate(zip(features, targets, strict=True))
    ]
