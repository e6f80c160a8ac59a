"""Reads DATA as recordings: a table, one annotation file, or a directory of recordings with their annotations."""

import logging
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from sedlm_keras.annotations.records import NO_TIME
from sedlm_keras.audio.reading import read_audio_info
from sedlm_keras.datasets.channel_merging import MERGE_WARNING, merge_channels
from sedlm_keras.datasets.directory_sources import read_directory_sources
from sedlm_keras.datasets.recording import Recording, collect_labels
from sedlm_keras.datasets.sources import AnnotationReader, Source, read_file_sources
from sedlm_keras.errors import SedlmError, format_list
from sedlm_keras.events import Event, Span, invert_spans, merge_spans, remove_duplicates, sort_events, subtract_spans
from sedlm_keras.settings.schema import DataSettings

log = logging.getLogger(__name__)
MAX_CLASS_COUNT = 2_000
MIN_TIMESTAMP_SECONDS = 1e8  # About three years, which no recording lasts.
MAX_TIME_SECONDS = 1e11
TIME_TOLERANCE_SECONDS = 1e-3
# The counts of rows that were not read as they are, by their keys in the summary.
_ROW_WARNINGS = {
    "duplicate_rows": "Duplicate rows dropped: %d, in %s.",
    "merged_channel_rows": MERGE_WARNING,
    "rejected_rows": "Rows marked as invalid or as noise, which are not events: %d, in %s.",
    "uncertain_rows": "Rows that are unreviewed, unknown or of low confidence, left out of loss and scores: %d, in %s.",
    "clipped_rows": "Annotations clipped to the end of their audio: %d, in %s.",
}


class Dataset(list[Recording]):
    """Recordings, with the `row_counts` of the rows that were dropped or changed while reading them."""

    def __init__(self, recordings: Iterable[Recording], row_counts: dict[str, int]) -> None:
        super().__init__(recordings)
        self.row_counts = row_counts


def read_dataset(path: Path, settings: DataSettings, *, need_audio: bool = True) -> Dataset:
    """Unless `need_audio`, a recording whose audio is absent lasts until the end of its annotations."""
    return load_dataset(path, AnnotationReader(settings), need_audio=need_audio)


def load_dataset(path: Path, reader: AnnotationReader, *, need_audio: bool) -> Dataset:
    if path.is_dir():
        sources = read_directory_sources(path, reader)
    else:
        sources = read_file_sources(path, reader, need_audio=need_audio)
    is_timed = _check_timing(sources)
    row_counts: dict[str, Counter[str]] = {key: Counter() for key in _ROW_WARNINGS}
    recordings = [_create_recording(source, reader.settings, is_timed, row_counts) for source in sources]
    labels = collect_labels(recordings)
    if len(labels) > MAX_CLASS_COUNT:
        raise SedlmError(f"{path}: {len(labels):,} labels, over the limit of {MAX_CLASS_COUNT:,}; check `label_column`")
    for key, counts in row_counts.items():
        if counts.total():
            log.warning(_ROW_WARNINGS[key], counts.total(), format_list(+counts))
    _log_label_problems(sources, labels)
    return Dataset(recordings, {key: counts.total() for key, counts in row_counts.items()})


def _check_timing(sources: list[Source]) -> bool:
    """Returns whether the events have times, and refuses a mix of timed and untimed sources."""
    first_events = [(source.path, source.annotation.events[0]) for source in sources if source.annotation.events]
    untimed_paths = [path for path, event in first_events if event.onset == NO_TIME]
    timed_paths = [path for path, event in first_events if event.onset != NO_TIME]
    if timed_paths and untimed_paths:
        raise SedlmError(
            f"{min(untimed_paths)}: gives no times, unlike {min(timed_paths)}; the two kinds cannot be mixed"
        )
    return not untimed_paths


def _create_recording(
    source: Source, settings: DataSettings, is_timed: bool, row_counts: dict[str, Counter[str]]
) -> Recording:
    """Adds the counts of the rows that it drops or changes to `row_counts`."""
    annotation = source.annotation
    unique_events = remove_duplicates(annotation.events)
    events = merge_channels(unique_events)
    if source.audio_path:
        info = read_audio_info(source.audio_path)
        sample_rate = info.sample_rate
        seconds = info.seconds
    else:
        sample_rate = 0
        seconds = _infer_duration(source)
    if not is_timed:
        events = _spread_evenly(events, seconds)
    if source.audio_path:
        _check_onsets(source, events, seconds)

    name = source.name or source.path.name
    row_counts["duplicate_rows"][name] += len(annotation.events) - len(unique_events)
    row_counts["merged_channel_rows"][name] += len(unique_events) - len(events)
    row_counts["rejected_rows"][name] += annotation.rejected_count
    row_counts["uncertain_rows"][name] += len(annotation.uncertain_events)
    row_counts["clipped_rows"][name] += sum(event.offset > seconds + TIME_TOLERANCE_SECONDS for event in events)

    events = [replace(event, offset=seconds) if event.offset > seconds else event for event in events]
    labeled_events = relabel_events(events, settings)
    ignored = _list_ignored_spans(source, events, labeled_events, seconds, settings)
    return Recording(
        source.name, labeled_events, seconds, ignored, source.audio_path, sample_rate, has_timestamps=is_timed
    )


def _infer_duration(source: Source) -> float:
    """The duration, in seconds, of a recording without audio: the last time that its annotation mentions."""
    times = [event.offset for event in source.annotation.all_events]
    times += [start for start, end in source.annotation.unannotated_spans if end == math.inf]
    seconds = max(times, default=0)
    if seconds > MIN_TIMESTAMP_SECONDS:
        message = (
            "%s: the time %.0f s appears to be a timestamp, but is read as seconds from the start of the recording."
        )
        log.warning(message, source.path, seconds)
    return seconds


def _check_onsets(source: Source, events: list[Event], seconds: float) -> None:
    for event in events:
        if event.onset > seconds or event.offset > event.onset == seconds:
            raise SedlmError(
                f"{source.path}: {event.label!r} starts at {event.onset:g} s, past the end of {source.audio_path} "
                f"({seconds:g} s); times must be seconds from the start of the file. A Raven table of a file sequence "
                "needs the columns 'Begin File' and 'File Offset (s)'"
            )


def _spread_evenly(events: list[Event], seconds: float) -> list[Event]:
    """Assigns placeholder times within `seconds` to `events` of which only the order is known."""
    slot_seconds = seconds / max(len(events), 1)
    return [
        Event((index + 0.25) * slot_seconds, (index + 0.75) * slot_seconds, event.label)
        for index, event in enumerate(sort_events(events))
    ]


def relabel_events(events: Iterable[Event], settings: DataSettings) -> list[Event]:
    """The labeled `events`, sorted, after applying `settings.drop` and `settings.merge`."""
    relabeled_events = (
        replace(event, label=settings.merge[event.label]) if event.label in settings.merge else event
        for event in events
        if event.label not in settings.drop and event.label != settings.annotated_label
    )
    return sort_events(event for event in relabeled_events if event.label)


def _list_ignored_spans(
    source: Source, events: list[Event], labeled_events: list[Event], seconds: float, settings: DataSettings
) -> list[Span]:
    """The unannotated time. `events` are those before relabeling, and `labeled_events` those after."""
    # Without audio the true duration is unknown, and detections may lie after the last annotation.
    end_seconds = seconds if source.audio_path else MAX_TIME_SECONDS
    candidate_spans = source.annotation.unannotated_spans + [event.span for event in source.annotation.uncertain_events]
    clipped_spans = [(max(start, 0), min(end, end_seconds)) for start, end in candidate_spans]
    spans = [(start, end) for start, end in clipped_spans if end - start > TIME_TOLERANCE_SECONDS]
    if spans:
        spans = subtract_spans(spans, (event.span for event in labeled_events))
    if annotated_spans := [event.span for event in events if event.label == settings.annotated_label]:
        spans += invert_spans(annotated_spans, seconds)
    spans += [
        event.span
        for event in events
        if not settings.merge.get(event.label, event.label) and event.label not in settings.drop
    ]
    return merge_spans(spans)


def _log_label_problems(sources: list[Source], labels: list[str]) -> None:
    unlabeled_locations = [
        f"{source.name or source.path} at {event.onset:g} s"
        for source in sources
        for event in source.annotation.events
        if not event.label
    ]
    if unlabeled_locations:
        message = "Selections with no label, left out of loss and scores: %d (%s)."
        log.warning(message, len(unlabeled_locations), format_list(unlabeled_locations))
    if groups := group_similar_labels(labels):
        message = (
            "Labels that differ only in letter case or punctuation are separate classes: %s. `data.merge` joins them."
        )
        log.warning(message, format_list((" / ".join(map(repr, group)) for group in groups), 20))


def group_similar_labels(labels: Iterable[str]) -> list[list[str]]:
    """The groups of `labels` that differ only in letter case, punctuation or whitespace."""
    groups = defaultdict(list)
    for label in labels:
        groups[re.sub(r"[\W_]", "", label.casefold())].append(label)
    return [group for key, group in groups.items() if key and len(group) > 1]


def summarize_dataset(dataset: Dataset) -> dict[str, Any]:
    """The statistics that `inspect` reports."""
    event_counts = Counter(event.label for recording in dataset for event in recording.events)
    labels = sorted(event_counts)
    label_seconds = dict.fromkeys(labels, 0.0)
    for recording in dataset:
        for event in recording.events:
            label_seconds[event.label] += event.seconds * recording.has_timestamps
    ignored_seconds = sum(
        max(min(end, recording.seconds) - start, 0)
        for recording in dataset
        for start, end in recording.unannotated_spans
    )
    return {
        "recordings": len(dataset),
        "events": event_counts.total(),
        "labels": labels,
        "has_times": all(recording.has_timestamps for recording in dataset),
        "recordings_without_audio": sum(recording.path is None for recording in dataset),
        "recordings_without_events": sum(not recording.events for recording in dataset),
        "seconds": round(sum(recording.seconds for recording in dataset), 3),
        "ignored_seconds": round(ignored_seconds, 3),
        "sample_rates": sorted({recording.sample_rate for recording in dataset if recording.path}),
        **dataset.row_counts,
        "similar_labels": group_similar_labels(labels),
        "classes": {
            label: {"events": event_counts[label], "seconds": round(label_seconds[label], 3)} for label in labels
        },
    }
