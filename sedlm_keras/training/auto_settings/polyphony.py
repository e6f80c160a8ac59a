"""Decides whether annotations are monophonic, with tolerance for annotation errors."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.events import Event, sort_events

ROUNDING_SECONDS = 5e-4
BOUNDARY_TOLERANCE = 0.1  # fraction of the shorter event
MAX_OVERLAP_FRACTION = 0.01  # of all events
MAX_CLASS_OVERLAP_FRACTION = 0.2  # of one class's events
MIN_EVENTS_FOR_OUTLIER = 20  # with fewer events, a single overlap is evidence of polyphony


def is_monophonic(recordings: Sequence[Recording]) -> bool:
    """Returns whether events of different classes overlap only rarely, both overall and for each class."""
    event_counts = Counter(event.label for recording in recordings for event in recording.events)
    pairs = [pair for recording in recordings for pair in _find_overlapping_pairs(recording.events)]
    outlier_count = int(event_counts.total() >= MIN_EVENTS_FOR_OUTLIER)
    if len(pairs) > max(MAX_OVERLAP_FRACTION * event_counts.total(), outlier_count):
        return False
    overlap_counts = Counter(event.label for pair in pairs for event in pair)
    return all(
        overlap_count <= max(MAX_CLASS_OVERLAP_FRACTION * event_counts[label], 1)
        for label, overlap_count in overlap_counts.items()
    )


def measure_overlap_fraction(recordings: Sequence[Recording]) -> float:
    """Returns the fraction of events that are in a pair of overlapping events of different classes."""
    pair_count = sum(1 for recording in recordings for _ in _find_overlapping_pairs(recording.events))
    return 2 * pair_count / max(sum(len(recording.events) for recording in recordings), 1)


def _find_overlapping_pairs(events: Iterable[Event]) -> Iterator[tuple[Event, Event]]:
    """Yields disjoint pairs, so that one annotation counts once, however many events it covers."""
    unpaired: list[Event] = []
    for event in sort_events(events):
        unpaired = [earlier for earlier in unpaired if earlier.offset > event.onset]
        partner = next((earlier for earlier in unpaired if _is_class_overlap(earlier, event)), None)
        if partner:
            unpaired.remove(partner)
            yield partner, event
        else:
            unpaired.append(event)


def _is_class_overlap(earlier: Event, later: Event) -> bool:
    tolerance_seconds = max(BOUNDARY_TOLERANCE * min(earlier.seconds, later.seconds), ROUNDING_SECONDS)
    return earlier.label != later.label and earlier.offset - later.onset > tolerance_seconds
