"""The recordings of a survey, and the clock hours that each one covers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from sedlm_keras.annotations.fields import unescape_formula
from sedlm_keras.errors import SedlmError
from sedlm_keras.survey.reading import format_location, iterate_rows, parse_number
from sedlm_keras.survey.stated_times import parse_start_times
from sedlm_keras.survey.tables import RECORDING_COLUMNS, RecordingStatus

SECONDS_PER_HOUR = 3600
HOURS_PER_DAY = 24
MAX_DURATION_SECONDS = 366 * HOURS_PER_DAY * SECONDS_PER_HOUR
# A clock hour as stated, without time zone: 24 * the date's ordinal + the hour. None stands for an unknown time.
ClockHour = int | None


@dataclass(frozen=True)
class SurveyRecording:
    """`seconds` is the effort, which is 0 for a recording that was not analysed."""

    filename: str
    site: str
    start_time: datetime | None
    seconds: float

    @cached_property
    def _first_hour(self) -> ClockHour:
        return HOURS_PER_DAY * self.start_time.toordinal() + self.start_time.hour if self.start_time else None

    @cached_property
    def _start_seconds(self) -> float:
        """From the start of the first clock hour."""
        time = self.start_time
        return 60 * time.minute + time.second + time.microsecond / 1e6 if time else 0

    @cached_property
    def _hour_count(self) -> int:
        return max(1, math.ceil(round(self._start_seconds + self.seconds, 6) / SECONDS_PER_HOUR))

    def split_effort(self) -> Iterator[tuple[ClockHour, float]]:
        """Yields each clock hour that the recording covers, and its recorded seconds."""
        if self._first_hour is None:
            yield None, self.seconds
            return
        for index in range(self._hour_count):
            hour_onset = index * SECONDS_PER_HOUR - self._start_seconds
            yield self._first_hour + index, min(hour_onset + SECONDS_PER_HOUR, self.seconds) - max(hour_onset, 0)

    def find_clock_hour(self, onset: float) -> ClockHour:
        """The clock hour of `onset`, in seconds. An onset at the recording's end belongs to its last hour."""
        if self._first_hour is None:
            return None
        return self._first_hour + min(int((self._start_seconds + onset) // SECONDS_PER_HOUR), self._hour_count - 1)


def parse_text(cell: str) -> str:
    return unescape_formula(cell.strip())


def read_recordings(path: Path) -> list[SurveyRecording]:
    """Reads a table of recordings. A recording counts once, however many rows repeat it or list failed attempts."""
    if not path.exists():
        raise SedlmError(
            f"{path}: not found; this table gives the recorded hours, and detect writes it with `format='survey'`"
        )
    rows = [
        (format_location(path, row_number), list(map(parse_text, cells)))
        for row_number, cells in iterate_rows(path, RECORDING_COLUMNS)
    ]
    start_times = parse_start_times({time: location for location, (_, _, time, _, _) in reversed(rows)})
    recordings: dict[tuple[str, str], SurveyRecording] = {}
    for location, (filename, site, time, duration, status) in rows:
        if not (site or time or status):  # a comment or a total
            continue
        if not status:
            raise SedlmError(f"{location}: the status is empty; expected {' or '.join(RecordingStatus)}")
        try:
            is_analysed = status.casefold() == RecordingStatus.OK
            seconds = parse_number(duration, "duration", MAX_DURATION_SECONDS) if is_analysed else 0
        except ValueError as error:
            raise SedlmError(f"{location}: {error}") from error
        recording = SurveyRecording(filename, site, start_times[time], seconds)
        previous = recordings.setdefault((filename, site), recording)
        if seconds and previous.seconds and previous != recording:
            raise SedlmError(f"{location}: {filename} is listed twice, with different start times or durations")
        if seconds:
            recordings[filename, site] = recording
    return list(recordings.values())
