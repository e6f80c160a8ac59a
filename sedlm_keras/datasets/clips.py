"""Isolated clips: a directory with a subdirectory for each label."""

from pathlib import Path

import numpy as np

from sedlm_keras.annotations import SUFFIXES, WORKBOOK_SUFFIXES, read_annotations
from sedlm_keras.annotations.fields import clean_label
from sedlm_keras.annotations.records import UnknownFormatError
from sedlm_keras.audio.discovery import find_audio_files, is_audio
from sedlm_keras.datasets.pairing import AudioFileResolver, list_annotation_directories, list_entries
from sedlm_keras.directories import list_files
from sedlm_keras.errors import SedlmError, format_list
from sedlm_keras.files import read_text

Clips = dict[str, list[Path]]
SILENCE_THRESHOLD_DB = 30
LEVEL_WINDOW_SECONDS = 0.01
# Files with these extensions may be notes, credits or metadata, so their content decides.
_AMBIGUOUS_SUFFIXES = {".txt", ".json"}
_UNSUPPORTED_ANNOTATION_SUFFIXES = WORKBOOK_SUFFIXES | {".mat", ".svl", ".rttm", ".phn", ".wrd"}


def read_clips(*directories: Path) -> Clips:
    """The audio files of each label. Subdirectories of the same name in several `directories` are one label."""
    clips: Clips = {}
    for directory in directories:
        if not directory.is_dir():
            raise SedlmError(f"{directory}: no such directory; clips need a directory with a subdirectory per label")
        paths = find_audio_files(directory)
        if unlabeled_names := [path.name for path in paths if path.parent == directory]:
            raise SedlmError(
                f"{directory}: clips belong in a subdirectory per label, unlike {format_list(unlabeled_names)}"
            )
        for path in paths:
            clips.setdefault(clean_label(path.relative_to(directory).parts[0]), []).append(path)
    return {label: list({path.resolve(): path for path in clips[label]}.values()) for label in sorted(clips)}


def is_clip_directory(path: Path) -> bool:
    """Whether `path` is a directory with audio only in subdirectories, and without annotation files."""
    paths = list_files(path) if path.is_dir() else []
    audio_paths = list(filter(is_audio, paths))
    if not audio_paths or any(audio_path.parent == path for audio_path in audio_paths):
        return False
    for directory in list_annotation_directories(path):
        paths += list_entries(directory)
    if any(map(_is_annotation_file, paths)):
        return False
    resolver = AudioFileResolver()
    matches = (match for audio_path in audio_paths for match in resolver.find_annotations(audio_path))
    return not any(match.suffix.startswith(".") for match in matches)


def _is_annotation_file(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix not in _AMBIGUOUS_SUFFIXES:
        return suffix in SUFFIXES | _UNSUPPORTED_ANNOTATION_SUFFIXES
    try:
        read_text(path)
    except SedlmError:
        return False
    try:
        return any(read_annotations(path).values())
    except UnknownFormatError:
        return False
    except SedlmError:
        return suffix == ".txt"  # A malformed or ambiguous table.


def trim_silence(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """Trims both ends of mono `samples` where the level is `SILENCE_THRESHOLD_DB` below the peak.

    The result is empty for silent `samples`.
    """
    window_size = max(1, round(LEVEL_WINDOW_SECONDS * sample_rate))
    power = np.pad(samples, (0, -len(samples) % window_size), "edge").reshape(-1, window_size).var(1)
    active_indices = np.flatnonzero(power > max(power.max() * 10 ** (-SILENCE_THRESHOLD_DB / 10), 1e-14))
    if not len(active_indices):
        return samples[:0]
    return np.trim_zeros(samples[active_indices[0] * window_size : (active_indices[-1] + 1) * window_size])
