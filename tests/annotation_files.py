"""Helpers that write annotation files and audio, and read them back as plain tuples."""

import numpy as np
import soundfile

from sedlm_keras import Event
from sedlm_keras.annotations import read_annotations
from sedlm_keras.datasets.dataset import read_dataset
from sedlm_keras.settings.schema import DataSettings

AUDIO_SECONDS = 10
SAMPLE_RATE = 1000
DCASE_HEADER = "filename\tonset\toffset\tevent_label\n"
RAVEN_HEADER = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)"
EVENTS = [Event(0.5, 1.25, "dog bark"), Event(2.0, 3.0, "NA")]


def write_file(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def write_audio(directory, *names):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        with (directory / name).open("wb") as file:
            soundfile.write(file, np.full(AUDIO_SECONDS * SAMPLE_RATE, 0.1), SAMPLE_RATE, format="WAV")


def format_raven_table(extra_columns, *rows):
    """Each row is the begin time, the end time, and a value for each of `extra_columns`."""
    lines = ["\t".join([RAVEN_HEADER, *extra_columns])]
    for number, (onset, offset, *values) in enumerate(rows, 1):
        lines.append("\t".join(map(str, [number, "Spectrogram 1", 1, onset, offset, 0, 500, *values])))
    return "\n".join(lines) + "\n"


def read_text_events(directory, text, name="table.txt", encoding="utf-8", **options):
    (directory / name).write_bytes(text.encode(encoding))
    return read_annotations(directory / name, **options)


def parse_text(*arguments, **options):
    """As `read_text_events`, without the frequency bounds and channels."""
    return {
        name: [Event(*event.span, event.label, event.confidence) for event in events]
        for name, events in read_text_events(*arguments, **options).items()
    }


def read_recordings(path, **settings):
    return read_dataset(path, DataSettings(**settings))


def read_events(path, **settings):
    """Maps the filename of each recording's audio to its (onset, offset, label) tuples."""
    return {
        recording.path.name: [(event.onset, event.offset, event.label) for event in recording.events]
        for recording in read_recordings(path, **settings)
    }
