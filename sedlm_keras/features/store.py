"""The features of many recordings, memory-mapped so that their size is no limit."""

import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sedlm_keras.audio.stft import Blocks
from sedlm_keras.datasets.recording import Recording


@dataclass(frozen=True)
class FeatureStore:
    """`features` is (frame_count, band_count) for all recordings. Recording i starts at frame `bounds[i]`."""

    recordings: Sequence[Recording]
    features: np.ndarray
    bounds: np.ndarray
    hop_seconds: float

    def get_frames(self, index: int) -> slice:
        return slice(int(self.bounds[index]), int(self.bounds[index + 1]))

    def __getitem__(self, index: int) -> np.ndarray:
        return self.features[self.get_frames(index)]

    def __len__(self) -> int:
        return len(self.recordings)


def build_feature_store(
    recordings: Sequence[Recording], features: Iterable[Blocks], hop_seconds: float, directory: Path | None = None
) -> FeatureStore:
    """Writes each recording's `features` to a temporary file in `directory`.

    The operating system deletes that file once it is unmapped, also after a kill. Windows cannot remove a mapped file.
    """
    bounds = [0]
    with tempfile.TemporaryFile(prefix=".features", dir=directory) as file:
        for blocks in features:
            bounds.append(bounds[-1])
            for block in blocks:
                file.write(np.ascontiguousarray(block, "float32").data)
                bounds[-1] += len(block)
        file.flush()
        mapped_features = np.asarray(np.memmap(file, "float32", "r")).reshape(bounds[-1], -1)
    return FeatureStore(recordings, mapped_features, np.array(bounds), hop_seconds)
