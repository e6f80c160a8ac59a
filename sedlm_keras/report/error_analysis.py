"""Error analysis of an evaluation: the kind of each error, the confusion matrix and label bigrams."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

from sedlm_keras.evaluation import Evaluation
from sedlm_keras.events import Event, sort_events
from sedlm_keras.metrics.matching import Matching, match_events
from sedlm_keras.metrics.names import Scores
from sedlm_keras.metrics.unannotated import select_scored_events

LabelPairCounts = Counter[tuple[str, str]]
MIN_COVERED_FRACTION = 0.5


class ErrorKind(StrEnum):
    """Each unmatched reference event has one of the kinds before `FALSE`. The glossary defines them."""

    MISSED = "missed"
    MERGED = "merged"
    SPLIT = "split"
    MISTIMED = "mistimed"
    CONFUSED = "confused"
    FALSE = "false"


@dataclass(frozen=True)
class ErrorCase:
    """One error. `reference` is None for a false detection, and `detected` is empty for a missed event."""

    recording_index: int
    kind: ErrorKind
    reference: Event | None
    detected: Sequence[Event] = ()

    @property
    def event(self) -> Event:
        return self.reference or self.detected[0]

    @property
    def labels(self) -> tuple[str, str]:
        """The reference and the detected label, with "" for an absent event."""
        return self.reference.label if self.reference else "", self.detected[0].label if self.detected else ""

    @property
    def confidence(self) -> float | None:
        return max((event.confidence for event in self.detected if event.confidence is not None), default=None)

    @property
    def severity(self) -> float:
        """The event's duration in seconds, times the detection's confidence if there is one."""
        return self.event.seconds * (1 if self.confidence is None else self.confidence)


def analyze_errors(evaluation: Evaluation) -> tuple[LabelPairCounts, list[ErrorCase]]:
    """Returns the counts of (reference label, detected label), with "" for no event, and all errors."""
    confusion_counts: LabelPairCounts = Counter()
    errors: list[ErrorCase] = []
    for index, (recording, events) in enumerate(zip(evaluation.recordings, evaluation.detections, strict=True)):
        reference = select_scored_events(recording.events, recording.unannotated_spans)
        detected = select_scored_events(events, recording.unannotated_spans)
        matching = match_events(reference, detected, evaluation.scores["collar"])
        confusion_counts.update((pair[0].label,) * 2 for pair in matching.pairs if pair[0].label == pair[1].label)
        errors += _ErrorClassifier(reference, detected, matching).list_errors(index)
    confusion_counts.update(error.labels for error in errors)
    return confusion_counts, errors


class _ErrorClassifier:
    """Assigns a kind to the unmatched events of one recording."""

    def __init__(self, reference: Sequence[Event], detected: Sequence[Event], matching: Matching) -> None:
        substitutions = [pair for pair in matching.pairs if pair[0].label != pair[1].label]
        self._substitutes = dict(substitutions)
        self._false_negatives = sort_events([*matching.false_negatives, *(pair[0] for pair in substitutions)])
        self._false_positives = sort_events([*matching.false_positives, *(pair[1] for pair in substitutions)])
        self._unmatched_detections = set(self._false_positives)
        self._overlapping_detections = defaultdict[Event, list[Event]](list)
        self._covered_counts = Counter[Event]()  # by detection, of the reference events of its class
        for event, detection in _iterate_overlaps(reference, detected):
            self._overlapping_detections[event].append(detection)
            self._covered_counts[detection] += event.label == detection.label and _is_covered(event, detection)

    def list_errors(self, recording_index: int) -> list[ErrorCase]:
        errors = []
        for event in self._false_negatives:
            kind, detected = self._classify_event(event)
            errors.append(ErrorCase(recording_index, kind, event, detected))
        explained_detections = {detection for error in errors for detection in error.detected}
        return errors + [
            ErrorCase(recording_index, ErrorKind.FALSE, None, [detection])
            for detection in self._false_positives
            if detection not in explained_detections
        ]

    def _classify_event(self, event: Event) -> tuple[ErrorKind, list[Event]]:
        overlapping = self._overlapping_detections[event]
        covering = [detection for detection in overlapping if _is_covered(event, detection)]
        same_class = [detection for detection in covering if detection.label == event.label]
        if merging := [detection for detection in same_class if self._covered_counts[detection] > 1]:
            return ErrorKind.MERGED, merging
        if len(same_class) > 1:
            return ErrorKind.SPLIT, same_class
        if same_class:
            return ErrorKind.MISTIMED, same_class
        if shifted := [other for other in overlapping if other.label == event.label and self._is_unassigned(other)]:
            return ErrorKind.MISTIMED, shifted
        substitutes = [self._substitutes[event]] if event in self._substitutes else []
        if other_class := list(filter(self._is_unassigned, [*substitutes, *covering])):
            return ErrorKind.CONFUSED, other_class[:1]
        return ErrorKind.MISSED, []

    def _is_unassigned(self, detection: Event) -> bool:
        """Whether `detection` neither matches nor covers a reference event of its class."""
        return detection in self._unmatched_detections and not self._covered_counts[detection]


def _is_covered(event: Event, detection: Event) -> bool:
    """Whether the overlap is at least `MIN_COVERED_FRACTION` of the shorter of the two."""
    overlap_seconds = min(event.offset, detection.offset) - max(event.onset, detection.onset)
    return overlap_seconds >= MIN_COVERED_FRACTION * min(event.seconds, detection.seconds)


def _iterate_overlaps(reference: Sequence[Event], detected: Sequence[Event]) -> Iterator[tuple[Event, Event]]:
    """Yields the overlapping (reference, detected) pairs of any labels, in one sweep over the onsets."""
    sides = [(event, side) for side, events in enumerate((reference, detected)) for event in events]
    active_events: list[list[Event]] = [[], []]
    for event, side in sorted(sides, key=lambda item: item[0].onset):
        active_events[1 - side] = [other for other in active_events[1 - side] if other.offset > event.onset]
        yield from ((other, event) if side else (event, other) for other in active_events[1 - side])
        active_events[side].append(event)


def count_outcomes(
    class_scores: Mapping[str, Scores], errors: Iterable[ErrorCase]
) -> tuple[dict[str, int], dict[str, dict[str, int]]]:
    """Returns the number of "correct" events and of each kind of error: in total, and by label."""
    names = ["correct", *ErrorKind]
    counts = {label: dict.fromkeys(names, 0) | {"correct": scores["events"]} for label, scores in class_scores.items()}
    for error in errors:
        counts[error.event.label][error.kind] += 1
        counts[error.event.label]["correct"] -= error.reference is not None
    return {name: sum(class_counts[name] for class_counts in counts.values()) for name in names}, counts


def select_examples(errors: Sequence[ErrorCase], max_count: int) -> list[ErrorCase]:
    """Selects round-robin over the kinds, and within a kind by severity, with each label once before any repeats."""

    def interleave(cases: Iterable[ErrorCase], keys: Iterable[object]) -> list[ErrorCase]:
        occurrence_counts = Counter[object]()
        rounds = defaultdict[int, list[ErrorCase]](list)
        for case, key in zip(cases, keys, strict=True):
            occurrence_counts[key] += 1
            rounds[occurrence_counts[key]].append(case)
        return [case for cases_of_round in rounds.values() for case in cases_of_round]

    by_severity = sorted(errors, key=lambda error: -error.severity)
    by_label = interleave(by_severity, ((error.kind, error.event.label) for error in by_severity))
    selected = interleave(by_label, (error.kind for error in by_label))[:max_count]
    return sorted(selected, key=lambda error: list(ErrorKind).index(error.kind))


def count_label_bigrams(event_lists: Iterable[Sequence[Event]]) -> LabelPairCounts:
    """Counts the (label, next label) pairs within each of `event_lists`."""
    return Counter(
        (event.label, next_event.label) for events in event_lists for event, next_event in pairwise(sort_events(events))
    )
