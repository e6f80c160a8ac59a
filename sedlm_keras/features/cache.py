"""A directory that keeps each recording's features between runs."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from sedlm_keras.audio.stft import Blocks
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.features.extractors import FeatureExtractor
from sedlm_keras.features.sources import extract_recordings
from sedlm_keras.files import compute_digest, get_file_signature, write_atomically

FRAMES_PER_BLOCK = 1 << 16


def describe_source(recording: Recording) -> list[object]:
    """Returns values that change whenever the recording's audio does."""
    if recording.path:
        return [*get_file_signature(recording.path), recording.start, recording.seconds]
    content = recording.features if recording.samples is None else recording.samples
    return [hashlib.sha256(np.ascontiguousarray(content).data).hexdigest(), recording.start, recording.seconds]


def extract_with_cache(
    extractor: FeatureExtractor, recordings: Sequence[Recording], noise_seeds: Sequence[int | None], directory: Path
) -> Iterator[Blocks]:
    """As `extract_recordings`, but computes only the features that `directory` lacks. Processes may share it."""
    parameters = [type(extractor).__name__, extractor.spec.model_dump(exclude={"level"})]
    paths = [
        directory / f"{compute_digest([parameters, describe_source(recording), noise_seed])}.f32"
        for recording, noise_seed in zip(recordings, noise_seeds, strict=True)
    ]
    missing = [index for index, path in enumerate(paths) if not path.exists()]
    features = extract_recordings(extractor, [recordings[i] for i in missing], [noise_seeds[i] for i in missing])
    for index, blocks in zip(missing, features, strict=False):
        with write_atomically(paths[index]) as temporary_path, temporary_path.open("wb") as file:
            file.writelines(block.astype("<f4").tobytes() for block in blocks)
    return (_read_blocks(path, len(extractor.band_centres_hz)) for path in paths)


def _read_blocks(path: Path, band_count: int) -> Iterator[np.ndarray]:
    with path.open("rb") as file:
        while len(values := np.fromfile(file, "<f4", FRAMES_PER_BLOCK * band_count)):
            yield values.reshape(-1, band_count)
