"""Raven selection tables.

In a file sequence, `Begin Time (s)` counts from the start of the first file, and `File Offset (s)` from the start of
the selection's own file.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import PureWindowsPath

from sedlm_keras.annotations.fields import is_time, parse_time
from sedlm_keras.annotations.records import Annotations, Origin, ReadOptions, RecordingAnnotation
from sedlm_keras.annotations.rows import format_unquoted_table
from sedlm_keras.annotations.table import FILENAME, Table
from sedlm_keras.annotations.times import FILE_OFFSET_KEY
from sedlm_keras.audio.reading import read_audio_info
from sedlm_keras.errors import SedlmError
from sedlm_keras.events import Event

HEADER = (
    "Selection", "View", "Channel", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)", "High Freq (Hz)",
    "Annotation", "Confidence",
)  # fmt: skip
FILE_HEADER = ("Begin Path", "Begin File", "File Offset (s)")
TIME_TOLERANCE_SECONDS = 0.01


def format_raven(annotations: Annotations, band_hz: tuple[float, float]) -> str:
    """The keys of `annotations` are the paths by which Raven finds the audio. `band_hz` is the default bounds."""
    has_paths = all(annotations)
    rows: list[Sequence[object]] = [HEADER + FILE_HEADER if has_paths else HEADER]
    for path, events in annotations.items():
        filename = PureWindowsPath(path).name  # Splits at both kinds of slash.
        for event in events:
            bounds_hz = band_hz if event.low_hz is None else (event.low_hz, event.high_hz)
            channel = 1 if event.channel is None else event.channel
            row = (len(rows), "Spectrogram 1", channel, *event.span, *bounds_hz, event.label, event.confidence)
            rows.append((*row, path, filename, event.onset) if has_paths else row)
    return format_unquoted_table(rows)


def convert_table(table: Table, options: ReadOptions) -> Table:
    """Marks the tables that `format_raven` wrote, also after Raven has reordered their columns."""
    if set(HEADER) <= set(table.names.values()) <= {*HEADER, *FILE_HEADER, "Delta Time (s)", "Delta Freq (Hz)"}:
        return replace(table, origin=Origin.OWN_DETECTOR)
    return table


def check_file_sequence(table: Table, recordings: dict[str, RecordingAnnotation], options: ReadOptions) -> None:
    """Refuses a file sequence that lacks either the file of each selection or its offset in that file."""
    if "selection" not in table.columns or "begintime" not in table.columns:
        return
    if FILE_OFFSET_KEY in table.columns:
        if FILENAME not in table.columns and _count_file_starts(table) > 1:
            raise SedlmError(
                f"{table.path}: the selections lie in several files, but no column names them; "
                "add the measurement 'Begin File' in Raven"
            )
    elif _has_cumulative_times(recordings, options):
        raise SedlmError(
            f"{table.path}: the times appear to count from the start of a file sequence, so the position in each file "
            "is unknown; add the measurement 'File Offset (s)' in Raven"
        )


def split_selections(table: Table, recordings: dict[str, RecordingAnnotation], options: ReadOptions) -> None:
    """Moves the part of a selection that lies past the end of its file to the next file of the sequence."""
    if FILENAME not in table.columns or FILE_OFFSET_KEY not in table.columns:
        return
    starts = {name: start for name, start, _, _ in _iterate_selections(table)}
    end_files = {name: (end, end_name) for name, _, end, end_name in _iterate_selections(table) if end_name}
    for name in sorted(starts, key=starts.__getitem__):
        seconds = _read_duration(name, options)
        annotation = recordings[name]
        if not seconds or all(event.offset <= seconds + TIME_TOLERANCE_SECONDS for event in annotation.all_events):
            continue
        next_start = starts[name] + seconds
        next_names = [other for other, start in starts.items() if abs(start - next_start) <= TIME_TOLERANCE_SECONDS]
        end, end_name = end_files.get(name, (0, ""))
        # A selection can also cover whole files between its first and its last.
        if end_name and end - next_start <= _read_duration(end_name, options) + TIME_TOLERANCE_SECONDS:
            next_names = [end_name]
        if len(next_names) == 1:
            next_annotation = recordings.setdefault(next_names[0], RecordingAnnotation())
            next_annotation.events += _cut_events(annotation.events, seconds)
            next_annotation.uncertain_events += _cut_events(annotation.uncertain_events, seconds)


def _cut_events(events: list[Event], seconds: float) -> list[Event]:
    """Ends the `events` that cross `seconds` there, and returns their remainders with times counted from there."""
    remainders = []
    for index, event in enumerate(events):
        if event.onset < seconds < event.offset - TIME_TOLERANCE_SECONDS:
            events[index] = replace(event, offset=seconds)
            remainders.append(replace(event, onset=0.0, offset=event.offset - seconds))
    return remainders


def _iterate_selections(table: Table) -> Iterator[tuple[str, float, float, str]]:
    """Yields each selection's file, that file's start and its own end in the sequence, and any different last file."""
    keys = (FILENAME, "begintime", "endtime", FILE_OFFSET_KEY, table.find_key("endpath", "endfile"))
    for name, onset, offset, file_offset, end_name in zip(*map(table.get_column, keys), strict=True):
        if is_time(onset) and is_time(offset) and is_time(file_offset):
            filename = PureWindowsPath(name).name
            # `End File` lacks the directory that `Begin Path` has.
            end_path = name.removesuffix(filename) + end_name if end_name and "endpath" not in keys else end_name
            start = parse_time(onset) - parse_time(file_offset)
            yield name, start, parse_time(offset), "" if end_path == name else end_path


def _read_duration(name: str, options: ReadOptions) -> float:
    """In seconds, or 0 if the audio of the recording `name` is absent."""
    audio_path = options.find_audio(name)
    return read_audio_info(audio_path).seconds if audio_path else 0


def _count_file_starts(table: Table) -> int:
    """The number of distinct times in the sequence at which the files of the selections start."""
    starts = sorted(start for _, start, _, _ in _iterate_selections(table))
    return 1 + sum(later - earlier > TIME_TOLERANCE_SECONDS for earlier, later in pairwise(starts))


def _has_cumulative_times(recordings: dict[str, RecordingAnnotation], options: ReadOptions) -> bool:
    """Whether there are several files, and the selections of each start after the end of all the files before it."""
    onsets_by_name = {
        name: [event.onset for event in annotation.all_events]
        for name, annotation in recordings.items()
        if annotation.all_events
    }
    if len(onsets_by_name) < 2:
        return False
    earliest_start = 0.0
    for name, onsets in sorted(onsets_by_name.items(), key=lambda item: min(item[1])):
        if min(onsets) < earliest_start - TIME_TOLERANCE_SECONDS:
            return False
        earliest_start = max(earliest_start + _read_duration(name, options), *onsets)
    return True
