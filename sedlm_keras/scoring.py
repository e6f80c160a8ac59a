"""Scoring of a file of detections against a file of annotations."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sedlm_keras.datasets.detections import read_reference_and_detections
from sedlm_keras.datasets.pairing import pair_names
from sedlm_keras.datasets.recording import Recording, collect_labels
from sedlm_keras.errors import SedlmError, format_list
from sedlm_keras.events import Event
from sedlm_keras.metrics.names import Scores
from sedlm_keras.metrics.scores import score_recordings
from sedlm_keras.settings.schema import DataSettings, ScoringSettings

logger = logging.getLogger(__name__)


def score_files(
    reference_path: Path, detected_path: Path, data_settings: DataSettings, scoring_settings: ScoringSettings
) -> Scores:
    """Scores any system's output. A recording that `detected_path` does not list has no detections."""
    recordings, outputs = read_reference_and_detections(reference_path, detected_path, data_settings)
    if len(outputs) == 1 == len(recordings) and "" in (*outputs, recordings[0].name):
        recording_names = dict.fromkeys(outputs, recordings[0].name)
    else:
        recording_names = pair_names((recording.name for recording in recordings), outputs)
    if unmatched_names := [name or "(no filename)" for name in outputs if name not in recording_names]:
        raise SedlmError(f"{detected_path}: has recordings that {reference_path} lacks: {format_list(unmatched_names)}")

    events_by_recording = {recording_names[name]: events for name, events in outputs.items()}
    detections = [events_by_recording.get(recording.name, []) for recording in recordings]
    detected_labels = {event.label for events in detections for event in events}
    if unknown_labels := sorted(detected_labels - set(collect_labels(recordings))):
        logger.info("Detected labels that the reference lacks: %s.", format_list(unknown_labels))
    return score_recordings(list(map(_extend_duration, recordings, detections)), detections, scoring_settings)


def _extend_duration(recording: Recording, detected: Sequence[Event]) -> Recording:
    """A recording without audio has an unknown duration, which must include all `detected` events."""
    if recording.path:
        return recording
    return replace(recording, seconds=max([recording.seconds, *(event.offset for event in detected)]))
