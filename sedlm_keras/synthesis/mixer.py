"""Mixing sounds into a background, and writing the resulting scenes."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from sedlm_keras.annotations.writers import OutputFormat, format_events
from sedlm_keras.events import Event, sort_events
from sedlm_keras.files import write_atomically, write_text

MAX_PEAK_AMPLITUDE = 0.95


class ForegroundSound(NamedTuple):
    label: str
    start_index: int
    samples: np.ndarray


class Scene(NamedTuple):
    samples: np.ndarray
    events: list[Event]


def mix_scene(background: np.ndarray, sounds: Iterable[ForegroundSound], sample_rate: int) -> Scene:
    """Adds `sounds` to `background`. A mixture above `MAX_PEAK_AMPLITUDE` is attenuated by a constant gain."""
    mixture = background.copy()
    events = []
    for label, start_index, samples in sounds:
        end_index = start_index + len(samples)
        mixture[start_index:end_index] += samples
        events.append(Event(start_index / sample_rate, end_index / sample_rate, label))
    gain = MAX_PEAK_AMPLITUDE / max(np.abs(mixture).max(), MAX_PEAK_AMPLITUDE)
    return Scene(mixture * gain, sort_events(events))


def write_scenes(scenes: Iterable[Scene], sample_rate: int, directory: Path) -> Path:
    """Writes a WAV file per scene into `directory`, and returns the path of their table, `directory`.tsv."""
    events_by_filename = {}
    for index, scene in enumerate(scenes):
        filename = f"{directory.name}/scene_{index:02}.wav"
        events_by_filename[filename] = scene.events
        with write_atomically(directory.parent / filename) as temporary_path:
            soundfile.write(temporary_path, scene.samples, sample_rate)
    table_path = directory.with_suffix(".tsv")
    write_text(table_path, format_events(events_by_filename, OutputFormat.DCASE))
    return table_path
