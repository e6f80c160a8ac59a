"""Clips: each detection's sound as a WAV file, in a directory for its label."""

import filecmp
import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import soundfile

from sedlm_keras.audio.reading import read_audio_info, read_blocks
from sedlm_keras.errors import SedlmError
from sedlm_keras.events import Event
from sedlm_keras.files import remove_path
from sedlm_keras.outputs.files import is_unedited_output, write_output
from sedlm_keras.outputs.guard import check_output_files, check_writable, resolve_links
from sedlm_keras.temporary import PARTIAL_PATTERN

CONTEXT_SECONDS = 0.25
MAX_LABEL_BYTES = 200
CLIP_NAME = re.compile(r".*_\d+\.\d{3}s-\d+\.\d{3}s(_channel_\d+)?\.wav", re.DOTALL)
# What Windows forbids in a name, and the first characters that would hide a directory.
UNSAFE_CHARACTER = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^[. $#@]|[. ]$')
RESERVED_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def name_label_directories(labels: Iterable[str]) -> dict[str, str]:
    """Maps `labels` to names that are valid and distinct on every file system, case-insensitive ones included."""
    names = {}
    used_names = set()
    for label in labels:
        shortened = unicodedata.normalize("NFC", label).encode(errors="replace")[:MAX_LABEL_BYTES]
        name = UNSAFE_CHARACTER.sub("_", shortened.decode(errors="ignore"))
        if not name or RESERVED_NAME.fullmatch(name):
            name = f"_{name}"
        while name.casefold() in used_names:
            name += "_"
        used_names.add(name.casefold())
        names[label] = name
    return names


def exclude_clips(audio_paths: Sequence[Path], clip_directory: Path) -> list[Path]:
    """The `audio_paths` that are not clips in `clip_directory`, which may lie in a directory of recordings."""
    clip_roots = {resolve_links(path) for path in (clip_directory, *clip_directory.glob("*/"))}
    resolve_directory = cache(resolve_links)

    def is_clip(path: Path) -> bool:
        target = resolve_links(path) if path.is_symlink() else resolve_directory(path.parent) / path.name
        return bool(CLIP_NAME.fullmatch(target.name)) and not clip_roots.isdisjoint(target.parents)

    recording_paths = [path for path in audio_paths if not is_clip(path)]
    if not recording_paths:
        raise SedlmError(f"{clip_directory}: every input is a clip in this directory; choose another path for `clips`")
    return recording_paths


def check_clip_directory(clip_directory: Path, labels: Iterable[str]) -> None:
    """Applies the output guard to the directories of `labels`. `write_clips` applies it to each existing clip."""
    sample_paths = [clip_directory / name / "clip" for name in name_label_directories(labels).values()]
    check_output_files(sample_paths, [], overwrite=True)
    check_writable(sample_paths)


def remove_partial_clips(clip_directory: Path) -> None:
    """Removes what a killed process left."""
    for path in list(clip_directory.glob(f"*/**/{PARTIAL_PATTERN}.wav")):
        remove_path(path)


def write_clips(
    audio_path: Path, events: Iterable[Event], labels: Iterable[str], directory: Path, stem: Path, *, overwrite: bool
) -> None:
    """Writes `directory`/LABEL/`stem`_ONSET-OFFSET.wav for each event, in mono at the recording's sample rate."""
    label_directories = name_label_directories(labels)
    for event in events:
        channel_suffix = f"_channel_{event.channel}" if event.channel else ""
        name = f"{stem}_{event.onset:09.3f}s-{event.offset:09.3f}s{channel_suffix}.wav"
        path = directory / label_directories[event.label] / name
        if path.is_symlink():  # it could lead to an input
            raise SedlmError(f"{path}: is a symbolic link, so it cannot be replaced by a clip")
        with write_output(path) as temporary_path:
            _write_excerpt(temporary_path, audio_path, event)
            is_protected = not overwrite and path.exists() and not is_unedited_output(path)
            # An identical clip is our own, also where timestamps are too coarse to mark it.
            if is_protected and not filecmp.cmp(path, temporary_path, shallow=False):
                check_output_files([path], [], overwrite=False)


def _write_excerpt(path: Path, audio_path: Path, event: Event) -> None:
    sample_rate = read_audio_info(audio_path).sample_rate
    start = max(0.0, event.onset - CONTEXT_SECONDS)
    seconds = event.offset + CONTEXT_SECONDS - start
    name = os.fsencode(path) if os.name == "posix" else path
    try:
        with soundfile.SoundFile(name, "w", sample_rate, 1, "PCM_24", format="WAV") as file:
            for block in read_blocks(audio_path, sample_rate, start=start, seconds=seconds, channel=event.channel):
                file.write(block)
    except soundfile.LibsndfileError as error:
        raise OSError(0, error.error_string) from error
