"""Finding the audio files among a user's files and directories."""

import logging
from collections.abc import Sequence
from pathlib import Path

from sedlm_keras.directories import list_files
from sedlm_keras.errors import SedlmError, format_list

log = logging.getLogger(__name__)
AUDIO_SUFFIXES = {
    *(".wav", ".wave", ".bwf", ".w64", ".rf64", ".aif", ".aiff", ".aifc", ".caf", ".au"),
    *(".flac", ".ogg", ".oga", ".opus", ".mp3", ".m4a", ".aac"),
}
UNSUPPORTED_SUFFIXES = {
    *(".w4v", ".wac", ".zc", ".sud", ".dtg", ".x3"),  # proprietary formats of wildlife recorders
    *(".wma", ".wv", ".ape", ".amr", ".3gp", ".ac3", ".mp2", ".mka", ".webm", ".mp4", ".dss", ".ds2", ".sph"),
}


def is_audio(path: Path) -> bool:
    """Whether `path` has the name of a visible audio file in a supported format."""
    return path.suffix.lower() in AUDIO_SUFFIXES and not path.name.startswith(".")


def find_audio_files(directory: Path) -> list[Path]:
    """The audio files in `directory` and its subdirectories, sorted. Files in unsupported formats are logged."""
    files = list_files(directory)
    audio_paths = [path for path in files if is_audio(path)]
    unsupported = [path.relative_to(directory) for path in files if path.suffix.lower() in UNSUPPORTED_SUFFIXES]
    advice = f"cannot be decoded (convert it to WAV or FLAC): {format_list(unsupported)}"
    if not audio_paths and unsupported:
        raise SedlmError(f"{directory}: holds only audio that {advice}")
    if not audio_paths:
        raise SedlmError(f"{directory}: no audio files (WAV, FLAC, Ogg, MP3 or M4A) in this directory")
    if unsupported:
        log.warning("%s: skipped audio that %s.", directory, advice)
    return audio_paths


def expand_audio_paths(paths: Sequence[Path]) -> list[Path]:
    """The files in `paths` and the audio files in its directories, without duplicates."""
    if missing := [path for path in paths if not path.exists()]:
        raise SedlmError(f"{missing[0]}: no such file or directory")
    files = [file for path in paths for file in (find_audio_files(path) if path.is_dir() else [path])]
    real_directories = {directory: directory.resolve() for directory in {file.parent for file in files}}
    return list({real_directories[file.parent] / file.name: file for file in files}.values())
