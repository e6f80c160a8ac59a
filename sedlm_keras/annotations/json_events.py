"""The JSON format that `detect` writes."""

import json
from dataclasses import asdict
from pathlib import Path

from sedlm_keras.annotations.fields import create_event
from sedlm_keras.annotations.records import (
    AnnotationFile,
    Annotations,
    Origin,
    RecordingAnnotation,
    UnknownFormatError,
    translate_parse_errors,
)
from sedlm_keras.annotations.row_status import confidence_to_status
from sedlm_keras.files import read_json


def read_json_events(path: Path) -> AnnotationFile:
    document = read_json(path)
    if not isinstance(document, dict) or "recordings" not in document:
        raise UnknownFormatError(f'{path}: not a valid file of events: it has no key "recordings"')
    recordings: dict[str, RecordingAnnotation] = {}
    with translate_parse_errors(path, "file of events"):
        for recording in document["recordings"]:
            annotation = recordings.setdefault(recording["filename"], RecordingAnnotation())
            for number, fields in enumerate(recording["events"], 1):
                event = create_event(f"{path}, event {number} of {recording['filename']}", **fields)
                annotation.add_event(event, confidence_to_status(event.confidence, Origin.OWN_DETECTOR))
    return AnnotationFile(path, recordings, Origin.OWN_DETECTOR)


def format_json_events(annotations: Annotations) -> str:
    recordings = [{"filename": name, "events": list(map(asdict, events))} for name, events in annotations.items()]
    return json.dumps({"recordings": recordings}, indent=1, ensure_ascii=False) + "\n"
