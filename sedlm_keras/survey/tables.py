"""The two tables of a survey: one with a row per event, and beside it one with a row per recording.

`start_time` is ISO 8601 text in every format, because a Parquet timestamp column cannot hold both local times and
times with different UTC offsets. An unknown value is an empty cell, or null in Parquet. `channel` counts from 1, and
is unknown for the mix of all channels. `site` is "." for a recording that is not in a subdirectory of the given one.
"""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow

EVENT_COLUMNS = (
    "filename", "site", "channel", "onset", "offset", "event_label", "confidence", "low_hz", "high_hz", "start_time",
)  # fmt: skip
RECORDING_COLUMNS = ("filename", "site", "start_time", "duration", "status")
ERROR_COLUMN = "error"  # follows `RECORDING_COLUMNS`, and is optional for readers
PARQUET_TYPES = {
    **dict.fromkeys(("filename", "site", "event_label", "start_time", "status", ERROR_COLUMN), "string"),
    **dict.fromkeys(("onset", "offset", "confidence", "low_hz", "high_hz", "duration"), "float64"),
    "channel": "int32",
}


class RecordingStatus(StrEnum):
    """Only a recording whose status is `OK` has events and a duration, and counts as effort."""

    OK = "ok"
    FAILED = "failed"


def get_recordings_path(survey_path: Path) -> Path:
    """The path of the table of recordings: NAME.recordings.EXT for NAME.EXT."""
    return survey_path.with_name(f"{survey_path.stem}.recordings{survey_path.suffix}")


def create_parquet_schema(columns: Sequence[str]) -> "pyarrow.Schema":
    """The schema of the `columns` of either table."""
    import pyarrow

    return pyarrow.schema([(name, pyarrow.type_for_alias(PARQUET_TYPES[name])) for name in columns])
