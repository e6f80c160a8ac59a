"""The output formats of events."""

from enum import StrEnum

from sedlm_keras.annotations import dcase
from sedlm_keras.annotations.audacity import format_audacity
from sedlm_keras.annotations.json_events import format_json_events
from sedlm_keras.annotations.raven import format_raven
from sedlm_keras.annotations.records import Annotations


class OutputFormat(StrEnum):
    DCASE = "dcase"
    AUDACITY = "audacity"
    RAVEN = "raven"
    JSON = "json"

    @property
    def suffix_per_recording(self) -> str | None:
        """The filename suffix of a format that needs a file for each recording, and None for the others."""
        return {OutputFormat.AUDACITY: ".txt", OutputFormat.RAVEN: ".Table.1.selections.txt"}.get(self)


def format_events(
    annotations: Annotations,
    output_format: OutputFormat,
    *,
    band_hz: tuple[float, float] = (0, 0),
    separator: str = "\t",
) -> str:
    """Formats `annotations`. `separator` delimits a DCASE table.

    `band_hz` bounds the Raven selection of an event that has no frequency bounds.
    """
    match output_format:
        case OutputFormat.DCASE:
            return dcase.format_dcase(annotations, separator)
        case OutputFormat.AUDACITY:
            return format_audacity(event for events in annotations.values() for event in events)
        case OutputFormat.RAVEN:
            return format_raven(annotations, band_hz)
        case OutputFormat.JSON:
            return format_json_events(annotations)
