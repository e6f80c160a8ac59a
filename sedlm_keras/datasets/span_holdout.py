"""Holds out a time span of each recording, for data sets in which no whole recording can be held out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from sedlm_keras.datasets.recording import Recording, collect_labels
from sedlm_keras.errors import SedlmError, format_list
from sedlm_keras.events import Event, Span, invert_spans, sort_events

Split = tuple[list[Recording], list[Recording]]

POINT_EVENT_SECONDS = 1e-6
MAX_SPAN_RATIO = 1.5  # of the target duration
MIN_PADDING_RATIO = 0.25  # of the target duration


@dataclass
class EventCluster:
    """Events that are connected by overlaps, so that any cut from `onset` to `offset` would divide one."""

    onset: float
    offset: float
    label_counts: Counter[str]


def hold_out_spans(recordings: Sequence[Recording], fraction: float) -> Split:
    """Returns training and validation parts of `recordings`. Every label keeps an event in training."""
    for split_recordings in (_split_in_pauses, _split_with_guard_interval):
        train, validation = split_recordings(recordings, fraction)
        if collect_labels(validation) and collect_labels(train) == collect_labels(recordings):
            return train, validation
    raise SedlmError(
        f"{format_list(recording.name for recording in recordings)}: "
        "no event can be held out for validation while every "
        "label keeps one for training; annotate more events, or pass `validation`"
    )


def _split_in_pauses(recordings: Sequence[Recording], fraction: float) -> Split:
    """Holds out about `fraction` of each recording's time and events, and at most half of any label's events."""
    event_counts = Counter(event.label for recording in recordings for event in recording.events)
    available_counts = Counter({label: event_count // 2 for label, event_count in event_counts.items()})
    train = []
    validation = []
    for recording in recordings:
        span = _select_span(recording, fraction, available_counts)
        if span:
            validation.append(recording.slice_segment(*span))
            available_counts.subtract(event.label for event in validation[-1].events)
        train += _extract_remainder(recording, [span] if span else [])
    return train, validation


def _select_span(recording: Recording, fraction: float, available_counts: Counter[str]) -> Span | None:
    target_seconds = fraction * recording.seconds
    clusters = _cluster_events(event for event in recording.events if event.onset < recording.seconds)
    if not clusters:
        return recording.seconds - target_seconds, recording.seconds
    target_count = max(1, round(fraction * len(clusters)))
    indices = _select_clusters(clusters, target_count, MAX_SPAN_RATIO * target_seconds, available_counts)
    indices = indices or _select_clusters(clusters, 1, recording.seconds / 2, available_counts)
    return _pad_span(clusters, indices, target_seconds, recording.seconds) if indices else None


def _cluster_events(events: Iterable[Event]) -> list[EventCluster]:
    clusters: list[EventCluster] = []
    for event in sort_events(events):
        if not clusters or event.onset >= clusters[-1].offset:
            clusters.append(EventCluster(event.onset, event.onset, Counter()))
        clusters[-1].offset = max(clusters[-1].offset, event.offset, event.onset + POINT_EVENT_SECONDS)
        clusters[-1].label_counts[event.label] += 1
    return clusters


def _select_clusters(
    clusters: Sequence[EventCluster], max_count: int, max_seconds: float, available_counts: Counter[str]
) -> range:
    """Returns the indices of the last of the longest runs of `clusters` that are within all three limits."""
    best_indices = range(0)
    label_counts: Counter[str] = Counter()
    stop = len(clusters)
    for start in reversed(range(len(clusters))):
        label_counts += clusters[start].label_counts
        while stop > start and (
            stop - start > max_count
            or clusters[stop - 1].offset - clusters[start].onset > max_seconds
            or not label_counts <= available_counts
        ):
            stop -= 1
            label_counts -= clusters[stop].label_counts
        best_indices = max(best_indices, range(start, stop), key=len)
    return best_indices


def _pad_span(clusters: Sequence[EventCluster], indices: range, target_seconds: float, total_seconds: float) -> Span:
    """Extends the selected clusters towards `target_seconds`, at most halfway to the neighbouring clusters."""
    onset = clusters[indices[0]].onset
    offset = clusters[indices[-1]].offset
    min_start = (clusters[indices.start - 1].offset + onset) / 2 if indices.start else 0
    max_end = (offset + clusters[indices.stop].onset) / 2 if indices.stop < len(clusters) else total_seconds
    min_padding = MIN_PADDING_RATIO * target_seconds
    padding = max(target_seconds - (offset - onset), min_padding)
    start = max(onset - max(padding / 2, padding - (max_end - offset)), min_start)
    end = min(offset + max(padding / 2, padding - (onset - min_start)), max_end)
    # A remainder that is shorter than `min_padding` and has no event is useless for training.
    if min_start == 0 and start < min_padding:
        start = 0
    if max_end == total_seconds and total_seconds - end < min_padding:
        end = total_seconds
    return start, end


def _split_with_guard_interval(recordings: Sequence[Recording], fraction: float) -> Split:
    """For recordings without pauses: drops the audio through which an event would reach into both splits."""
    train = []
    validation = []
    for recording in recordings:
        for validation_span, excluded_span in _iterate_guarded_spans(recording, fraction):
            remainder = _extract_remainder(recording, [excluded_span])
            if collect_labels(remainder) == collect_labels([recording]):
                validation.append(recording.slice_segment(*validation_span))
                train += remainder
                break
        else:
            train.append(recording)
    return train, validation


def _iterate_guarded_spans(recording: Recording, fraction: float) -> Iterator[tuple[Span, Span]]:
    """Yields, last first, spans with `fraction` of the events, each with the span that includes its guard intervals.

    An event that covers most of its recording is a continuous background, which can only be in both splits.
    """
    events = sort_events(event for event in recording.events if event.seconds <= recording.seconds / 2)
    event_count = max(1, round(fraction * len(events)))
    padding = MIN_PADDING_RATIO * fraction * recording.seconds
    for first_index in range(len(events) - event_count, -1, -event_count):
        start = events[first_index].onset
        end = max(event.offset for event in events[first_index : first_index + event_count]) + POINT_EVENT_SECONDS
        if recording.seconds - end < padding:
            end = recording.seconds
        intersecting = [event for event in events if event.onset < end and event.offset > start]
        guard_start = min([start, *(event.onset for event in intersecting)])
        guard_end = max([end, *(event.offset for event in intersecting)])
        yield (start, end), (guard_start, guard_end)


def _extract_remainder(recording: Recording, excluded_spans: list[Span]) -> list[Recording]:
    return [recording.slice_segment(start, end) for start, end in invert_spans(excluded_spans, recording.seconds)]
