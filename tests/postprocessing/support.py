"""Generated songs and network outputs for the post-processing and calibration tests."""

import numpy as np

from sedlm_keras import Event
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.events import events_to_frames
from sedlm_keras.training.calibration.frame_rules import calibrate_postprocessor
from tests.fakes import create_settings

SONG_HOP_SECONDS = 0.005
SONG_LABELS = ["a", "b", "c", "d"]
SONG_SEQUENCE = "abcd" * 3


def events_to_times(events):
    return np.array([(event.onset, event.offset) for event in events]).reshape(-1, 2)


def join_labels(events):
    return "".join(event.label for event in events)


def generate_song(labels, start=0.2, gap_seconds=0.04, seed=0):
    durations = np.random.default_rng(seed).normal(0.06, 0.003, len(labels))
    onsets = start + np.cumsum(durations + gap_seconds) - durations - gap_seconds
    return [
        Event(onset, onset + seconds, label) for onset, seconds, label in zip(onsets, durations, labels, strict=True)
    ]


def generate_recording(song_count, get_labels=lambda seed: SONG_SEQUENCE, **options):
    songs = [generate_song(get_labels(index), 0.2 + 3 * index, seed=index, **options) for index in range(song_count)]
    return Recording("songs", [event for song in songs for event in song], 3 * song_count)


def simulate_output(events, probabilities_by_index=None, seconds=3):
    """Returns a probability of 1 for each event, unless `probabilities_by_index` gives class probabilities for it."""
    output = np.zeros((round(seconds / SONG_HOP_SECONDS), len(SONG_LABELS)), "float32")
    for index, event in enumerate(events):
        class_probabilities = (probabilities_by_index or {}).get(index, {event.label: 1})
        activity = events_to_frames([event], [event.label], SONG_HOP_SECONDS, len(output))
        output += activity * [class_probabilities.get(label, 0) for label in SONG_LABELS]
    return output


def calibrate_on_songs(train, validation, probabilities_by_index=None, overrides=None):
    overrides = {"features.hop_seconds": SONG_HOP_SECONDS, "decoding.exclusive": True, **(overrides or {})}
    output = simulate_output(validation.events, probabilities_by_index, validation.seconds)
    return calibrate_postprocessor([train], [validation], [output], SONG_LABELS, create_settings(overrides))
