"""JAMS files, such as Scaper's."""

import logging
import math
from pathlib import Path

from sedlm_keras.annotations.fields import create_event
from sedlm_keras.annotations.records import AnnotationFile, Origin, RecordingAnnotation, translate_parse_errors
from sedlm_keras.annotations.row_status import confidence_to_status
from sedlm_keras.files import read_json

log = logging.getLogger(__name__)


def read_jams(path: Path) -> AnnotationFile:
    """Reads the first annotation, without Scaper's background. Time outside its range is unannotated."""
    result = RecordingAnnotation()
    with translate_parse_errors(path, "JAMS file"):
        annotations = read_json(path)["annotations"]
        if len(annotations) > 1:
            log.info("Reading the first of several JAMS annotations, %r.", annotations[0]["namespace"])
        annotation = annotations[0] if annotations else {"data": []}
        for number, observation in enumerate(annotation["data"], 1):
            value = observation["value"] if isinstance(observation["value"], dict) else {"label": observation["value"]}
            if value.get("role") == "background":
                continue
            label = "" if value["label"] is None else str(value["label"])
            onset = observation["time"]
            event = create_event(f"{path}, entry {number}", onset, onset + observation["duration"], label)
            # The schema allows a confidence of any type, and 0 is a common placeholder.
            confidence = observation.get("confidence")
            is_probability = isinstance(confidence, float) and confidence > 0
            result.add_event(event, confidence_to_status(confidence if is_probability else None, Origin.MANUAL))
        start = float(annotation.get("time") or 0)
        result.unannotated_spans.append((0, start))
        if duration := annotation.get("duration"):
            result.unannotated_spans.append((start + duration, math.inf))
    return AnnotationFile(path, {"": result})
