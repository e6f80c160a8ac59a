"""Event counts and recording effort of a survey, by site and clock hour."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar

from sedlm_keras.annotations.fields import clean_label
from sedlm_keras.annotations.thresholds import ConfidenceFilter
from sedlm_keras.errors import SedlmError, format_list
from sedlm_keras.survey.effort import (
    MAX_DURATION_SECONDS,
    SECONDS_PER_HOUR,
    ClockHour,
    SurveyRecording,
    parse_text,
    read_recordings,
)
from sedlm_keras.survey.reading import format_location, iterate_rows, parse_number
from sedlm_keras.survey.tables import get_recordings_path

logger = logging.getLogger(__name__)

COUNTED_COLUMNS = ("filename", "site", "onset", "event_label", "confidence")
Key = TypeVar("Key", bound=Hashable)


@dataclass(slots=True)
class Activity:
    """The effort and the events of one group."""

    seconds: float = 0
    event_counts: Counter[str] = field(default_factory=Counter)

    @property
    def hours(self) -> float:
        return self.seconds / SECONDS_PER_HOUR

    def add_activity(self, other: "Activity") -> None:
        self.seconds += other.seconds
        self.event_counts.update(other.event_counts)

    def compute_rate(self, label: str | None = None) -> float:
        """Events per hour, of `label` or of all classes. Without effort there are no events, and the rate is 0."""
        count = self.event_counts.total() if label is None else self.event_counts[label]
        return count / self.hours if count else 0.0


@dataclass(frozen=True)
class SurveySummary:
    """`labels` are those of the table, before `confidence_filter`. Every entry of `activity` has effort."""

    recordings: list[SurveyRecording]
    labels: list[str]
    activity: dict[tuple[str, ClockHour], Activity]
    confidence_filter: ConfidenceFilter
    dropped_event_count: int

    @property
    def recording_count(self) -> int:
        """The number of recordings with effort."""
        return len(self.recordings) - len(self.failed_filenames)

    @property
    def failed_filenames(self) -> list[str]:
        return [recording.filename for recording in self.recordings if not recording.seconds]

    @property
    def undated_filenames(self) -> list[str]:
        return [recording.filename for recording in self.recordings if recording.seconds and not recording.start_time]

    def group_activity(self, get_key: Callable[[str, ClockHour], Key]) -> dict[Key, Activity]:
        """Sums the activity of the sites and clock hours to which `get_key` gives the same key."""
        groups = defaultdict[Key, Activity](Activity)
        for (site, clock_hour), activity in self.activity.items():
            groups[get_key(site, clock_hour)].add_activity(activity)
        return dict(groups)

    @cached_property
    def total(self) -> Activity:
        return self.group_activity(lambda *_: None).get(None, Activity())

    def list_warnings(self) -> list[str]:
        """Returns a sentence on each property of the inputs that affects the interpretation of the rates."""
        messages = []
        if filenames := self.failed_filenames:
            messages.append(
                f"Recordings that failed or are empty, and count as neither effort nor events ({len(filenames)}): "
                f"{format_list(filenames, 10)}."
            )
        if filenames := self.undated_filenames:
            messages.append(
                f'Recordings without a clock time, whose date and hour are "unknown" ({len(filenames)}): '
                f"{format_list(filenames, 10)}."
            )
        times = (recording.start_time for recording in self.recordings if recording.seconds)
        zones = sorted({time.tzname() or "none stated" for time in times if time})
        if len(zones) > 1:
            messages.append(f"The recordings have different UTC offsets ({format_list(zones)}); no time is converted.")
        thresholds = self.confidence_filter.thresholds
        if thresholds and (labels := [label for label in self.labels if label not in thresholds]):
            messages.append(f"The thresholds have no entry for {format_list(labels, 20)}.")
        if labels := [label for label, value in thresholds.items() if value >= 1]:
            messages.append(
                f"The threshold is 1 or more for {format_list(labels, 20)}, so a count of 0 does not show absence."
            )
        return messages


def summarize_survey(path: Path, confidence_filter: ConfidenceFilter) -> SurveySummary:
    """Reads the survey table at `path` and its table of recordings. An event counts in the clock hour of its onset."""
    if not path.is_file():
        raise SedlmError(f"{path}: not a file; give the table that detect writes with `format='survey'`")
    if path.stem.endswith(".recordings") and not get_recordings_path(path).exists():
        raise SedlmError(f"{path}: is a table of recordings; give the table of events beside it")
    recordings = read_recordings(get_recordings_path(path))
    activity = defaultdict[tuple[str, ClockHour], Activity](Activity)
    for recording in recordings:
        for clock_hour, seconds in recording.split_effort() if recording.seconds else ():
            activity[recording.site, clock_hour].seconds += seconds

    find_recording = cache(_RecordingIndex(recordings, get_recordings_path(path)).find_recording)
    parse_label = cache(_parse_label)
    get_threshold = cache(confidence_filter.get_threshold)
    labels = set()
    dropped_event_count = 0
    for row_number, (filename, site, onset, label_cell, confidence) in iterate_rows(path, COUNTED_COLUMNS):
        if not (label_cell or (site and onset)):  # a recording without events, a comment or a total
            continue
        try:
            recording = find_recording(filename, site)
            clock_hour = recording.find_clock_hour(parse_number(onset, "onset", MAX_DURATION_SECONDS))
            label = parse_label(label_cell)
            # As in `ConfidenceFilter.accepts`, a row without a confidence is an annotation.
            is_accepted = not confidence or parse_number(confidence, "confidence", 1) >= get_threshold(label)
        except ValueError as error:
            raise SedlmError(f"{format_location(path, row_number)}: {error}") from error
        labels.add(label)
        if recording.seconds and is_accepted:
            activity[recording.site, clock_hour].event_counts[label] += 1
        elif recording.seconds:
            dropped_event_count += 1
    return SurveySummary(recordings, sorted(labels), dict(activity), confidence_filter, dropped_event_count)


class _RecordingIndex:
    """Finds an event's recording by filename, and by site too if several recordings have that filename."""

    def __init__(self, recordings: Iterable[SurveyRecording], path: Path) -> None:
        self._path = path
        self._mismatched_sites: set[str] = set()
        self._recordings = defaultdict[str, dict[str, SurveyRecording]](dict)
        for recording in recordings:
            self._recordings[recording.filename][recording.site] = recording

    def find_recording(self, filename_cell: str, site_cell: str) -> SurveyRecording:
        filename = parse_text(filename_cell)
        site = parse_text(site_cell)
        recordings_by_site = self._recordings[filename]
        if site in recordings_by_site:
            return recordings_by_site[site]
        if len(recordings_by_site) != 1:
            raise ValueError(f"{self._path.name} does not list {filename!r} at site {site!r}, so its effort is unknown")
        (recording,) = recordings_by_site.values()
        if site not in self._mismatched_sites:
            self._mismatched_sites.add(site)
            logger.warning("Events at site %r are counted at site %r, as in %s.", site, recording.site, self._path)
        return recording


def _parse_label(cell: str) -> str:
    label = clean_label(parse_text(cell))
    if not label:
        raise ValueError("the event_label is empty")
    if label != label.encode(errors="replace").decode():
        raise ValueError("the event_label is not Unicode text; save the table as UTF-8")
    return label
