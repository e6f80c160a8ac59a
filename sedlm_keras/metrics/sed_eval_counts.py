"""Segment-based and event-based counts, computed by sed_eval.

sed_eval receives class indices as labels, because dcase_util alters some labels: it turns "none" into None.
"""

import importlib
import sys
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from sedlm_keras.events import Event
from sedlm_keras.metrics.matching import OFFSET_TOLERANCE_FRACTION, EventPair

# Keyed by (level, count name, label). The label is empty for counts over all classes.
Counts = Counter[tuple[str, str, str]]
CLASS_COUNT_KEYS = {"true_positives": "Ntp", "reference": "Nref", "detected": "Nsys"}
ERROR_COUNT_KEYS = {"segment": ("S", "D", "I"), "event": ("Nsubs", "Nfn", "Nfp")}
PAIRS_PER_CALL = 8
RUN_LENGTH_RADIX = 16


@cache
def import_sed_eval() -> Any:
    """Imports and returns `sed_eval.sound_event`.

    Its dependency dcase_util imports pkg_resources, which current setuptools lacks and scoring never calls. An empty
    module replaces a missing pkg_resources for the duration of the import.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "pkg_resources is deprecated")
        placeholder = ModuleType("pkg_resources")
        try:
            importlib.import_module("pkg_resources")
        except ImportError:
            sys.modules["pkg_resources"] = placeholder
        try:
            return importlib.import_module("sed_eval.sound_event")
        finally:
            if sys.modules["pkg_resources"] is placeholder:
                del sys.modules["pkg_resources"]


def count_events(pairs: Sequence[EventPair], collar: float) -> Counts:
    """Returns the event-based counts of matched and unmatched events. `collar` is in seconds.

    sed_eval takes quadratic time in the number of events. Small batches that split no pair give the same counts.
    """
    counts: Counts = Counter()
    for batch_start in range(0, len(pairs), PAIRS_PER_CALL):
        batch = pairs[batch_start : batch_start + PAIRS_PER_CALL]
        reference = [event for event, _ in batch if event]
        detected = [event for _, event in batch if event]
        class_ids = _assign_class_ids([*reference, *detected])
        metrics = import_sed_eval().EventBasedMetrics(
            list(class_ids.values()), t_collar=collar, percentage_of_length=OFFSET_TOLERANCE_FRACTION
        )
        metrics.evaluate(_events_to_records(reference, class_ids), _events_to_records(detected, class_ids))
        counts.update(_read_counts("event", metrics, class_ids))
    return counts


def count_segments(reference: Sequence[Event], detected: Sequence[Event]) -> Counts:
    """Returns the segment-based counts of events whose onsets and offsets are segment indices.

    sed_eval takes time and memory for every segment, but all segments between two consecutive event boundaries are
    identical. So each call covers one digit of those runs' lengths, and its counts are multiplied by the digit's
    weight. The cost is then logarithmic in the durations.
    """
    events = [*reference, *detected]
    onsets = np.sort([event.onset for event in events])
    offsets = np.sort([event.offset for event in events])
    edges = np.union1d(onsets, offsets)
    has_event = np.searchsorted(onsets, edges[:-1], "right") > np.searchsorted(offsets, edges[:-1], "right")
    run_lengths = np.diff(edges) * has_event
    class_ids = _assign_class_ids(events)
    counts: Counts = Counter()
    weight = 1
    while run_lengths.any():
        run_lengths, digits = np.divmod(run_lengths, RUN_LENGTH_RADIX)
        new_edges = dict(zip(edges.tolist(), [0.0, *np.cumsum(digits).tolist()], strict=True))
        metrics = import_sed_eval().SegmentBasedMetrics(list(class_ids.values()), time_resolution=1.0)
        if digits.any():
            metrics.evaluate(
                _events_to_records(_remap_times(reference, new_edges), class_ids),
                _events_to_records(_remap_times(detected, new_edges), class_ids),
                evaluated_length_seconds=digits.sum(),
            )
        counts.update({key: weight * count for key, count in _read_counts("segment", metrics, class_ids).items()})
        weight *= RUN_LENGTH_RADIX
    return counts


def _remap_times(events: Iterable[Event], new_times: dict[float, float]) -> list[Event]:
    remapped = (Event(new_times[event.onset], new_times[event.offset], event.label) for event in events)
    return [event for event in remapped if event.offset > event.onset]


def _assign_class_ids(events: Iterable[Event]) -> dict[str, str]:
    return {label: str(index) for index, label in enumerate(sorted({event.label for event in events}))}


def _events_to_records(events: Iterable[Event], class_ids: dict[str, str]) -> list[dict[str, Any]]:
    return [{"onset": event.onset, "offset": event.offset, "event_label": class_ids[event.label]} for event in events]


def _read_counts(level: str, metrics: Any, class_ids: dict[str, str]) -> Counts:
    counts: Counts = Counter()
    for label, class_id in class_ids.items():
        for name, key in CLASS_COUNT_KEYS.items():
            counts[level, name, label] = int(metrics.class_wise[class_id][key])
    counts[level, "errors", ""] = int(sum(metrics.overall[key] for key in ERROR_COUNT_KEYS[level]))
    return counts
