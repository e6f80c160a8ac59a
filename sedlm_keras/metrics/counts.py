"""The additive counts of one recording, from which the frame, segment, event and sequence metrics follow."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.events import Event, group_by_label, invert_spans
from sedlm_keras.metrics.matching import EventPair, events_to_times, match_events
from sedlm_keras.metrics.ratios import count_errors
from sedlm_keras.metrics.sed_eval_counts import Counts, count_events, count_segments
from sedlm_keras.metrics.unannotated import (
    clip_to_annotated_time,
    compute_covered_seconds,
    select_scored_events,
    spans_to_array,
)
from sedlm_keras.settings.schema import ScoringSettings

FRAMES_PER_SECOND = 1000


def count_recording(
    recording: Recording, detected: Sequence[Event], settings: ScoringSettings, max_block_count: int = 1
) -> list[Counts]:
    """Returns the counts of up to `max_block_count` consecutive time blocks. Their sum is that of the recording."""
    reference = select_scored_events(recording.events, recording.unannotated_spans)
    detected = select_scored_events(detected, recording.unannotated_spans)
    split_segments = _choose_split_segments([*reference, *detected], settings.segment_seconds, max_block_count)
    split_times = [segment * settings.segment_seconds for segment in split_segments]
    counts_by_level = [
        _count_frames_by_block(recording, reference, detected, split_times),
        _count_segments_by_block(recording, reference, detected, split_segments, settings.segment_seconds),
        _count_events_by_block(reference, detected, split_times, settings.collar),
        _count_edits_by_block(reference, detected, split_times),
    ]
    return [
        Counter({key: count for counts in block_counts for key, count in counts.items()})
        for block_counts in zip(*counts_by_level, strict=True)
    ]


def _choose_split_segments(events: Sequence[Event], segment_seconds: float, max_block_count: int) -> list[float]:
    """Returns the first segment of each block after the first. Blocks hold similar numbers of onsets."""
    onset_segments = sorted(event.onset // segment_seconds for event in events)
    stride = max(1, -(-len(events) // max_block_count))
    return sorted(set(onset_segments[::stride]))[1:]


def _split_into_blocks(events: Sequence[Event], indices: np.ndarray, edges: np.ndarray) -> list[list[Event]]:
    """Clips `events` to each block between consecutive `edges`, with `indices` (event_count, 2) as their times."""
    blocks = []
    for block_start, block_end in pairwise(edges):
        clipped = np.clip(indices, block_start, block_end)
        rows = np.flatnonzero(clipped[:, 1] > clipped[:, 0]).tolist()
        spans = clipped[rows].tolist()
        blocks.append([Event(start, end, events[row].label) for row, (start, end) in zip(rows, spans, strict=True)])
    return blocks


def _count_frames_by_block(
    recording: Recording, reference: Sequence[Event], detected: Sequence[Event], split_times: list[float]
) -> list[Counts]:
    edge_times = np.minimum([0, *split_times, recording.seconds], recording.seconds)
    edges = np.round(edge_times * FRAMES_PER_SECOND)

    def split_events(events: Sequence[Event]) -> list[list[Event]]:
        events = clip_to_annotated_time(events, recording.unannotated_spans)
        return _split_into_blocks(events, np.round(events_to_times(events) * FRAMES_PER_SECOND), edges)

    annotated = spans_to_array(invert_spans(recording.unannotated_spans, recording.seconds))
    frame_counts = np.diff(np.round(compute_covered_seconds(annotated, edge_times) * FRAMES_PER_SECOND))
    return list(map(_count_frames, split_events(reference), split_events(detected), frame_counts))


def _count_frames(reference: Sequence[Event], detected: Sequence[Event], frame_count: float) -> Counts:
    """Event times are frame indices. Frames between two consecutive event boundaries are counted together."""
    edges = np.unique(events_to_times([*reference, *detected]))
    run_lengths = np.diff(edges)

    def compute_activity(events: Sequence[Event]) -> np.ndarray:
        onsets, offsets = np.sort(events_to_times(events), axis=0).T
        return np.searchsorted(onsets, edges[:-1], "right") > np.searchsorted(offsets, edges[:-1], "right")

    reference_by_label = group_by_label(reference)
    detected_by_label = group_by_label(detected)
    false_negative_counts = np.zeros(len(run_lengths))
    false_positive_counts = np.zeros(len(run_lengths))
    counts: Counts = Counter({("frame", "total", ""): int(frame_count)})
    for label in reference_by_label.keys() | detected_by_label.keys():
        in_reference = compute_activity(reference_by_label.get(label, []))
        in_detected = compute_activity(detected_by_label.get(label, []))
        counts["frame", "true_positives", label] = int(run_lengths @ (in_reference & in_detected))
        counts["frame", "reference", label] = int(run_lengths @ in_reference)
        counts["frame", "detected", label] = int(run_lengths @ in_detected)
        false_negative_counts += in_reference & ~in_detected
        false_positive_counts += in_detected & ~in_reference
    error_counts = count_errors(false_negative_counts, false_positive_counts)
    counts["frame", "errors", ""] = int(run_lengths @ error_counts)
    counts["frame", "incorrect", ""] = int(run_lengths @ (error_counts > 0))
    return counts


def _count_segments_by_block(
    recording: Recording,
    reference: Sequence[Event],
    detected: Sequence[Event],
    split_segments: list[float],
    segment_seconds: float,
) -> list[Counts]:
    segment_count = max(np.ceil(recording.seconds / segment_seconds), 1)
    edges = np.minimum([0, *split_segments, segment_count], segment_count)

    def split_events(events: Sequence[Event]) -> list[list[Event]]:
        events = clip_to_annotated_time(events, recording.unannotated_spans)
        onsets, offsets = events_to_times(events).T / segment_seconds
        return _split_into_blocks(events, np.column_stack([np.floor(onsets), np.ceil(offsets)]), edges)

    return list(map(count_segments, split_events(reference), split_events(detected)))


def _count_events_by_block(
    reference: Sequence[Event], detected: Sequence[Event], split_times: list[float], collar: float
) -> list[Counts]:
    matching = match_events(reference, detected, collar)
    blocks: list[list[EventPair]] = [[] for _ in range(len(split_times) + 1)]
    for pair in matching.pairs:
        blocks[bisect_right(split_times, pair[0].onset)].append(pair)
    for event in matching.false_negatives:
        blocks[bisect_right(split_times, event.onset)].append((event, None))
    for event in matching.false_positives:
        blocks[bisect_right(split_times, event.onset)].append((None, event))
    return [count_events(pairs, collar) for pairs in blocks]


def _count_edits_by_block(
    reference: Sequence[Event], detected: Sequence[Event], split_times: list[float]
) -> list[Counts]:
    """Counts the Levenshtein edits between the two label sequences, each in the block of its event."""
    blocks: list[Counts] = [Counter() for _ in range(len(split_times) + 1)]
    reference_labels = [event.label for event in reference]
    detected_labels = [event.label for event in detected]
    for edit in Levenshtein.editops(reference_labels, detected_labels, score_hint=len(reference) // 50 + 1):
        event = detected[edit.dest_pos] if edit.tag == "insert" else reference[edit.src_pos]
        blocks[bisect_right(split_times, event.onset)]["sequence", "errors", ""] += 1
    return blocks
