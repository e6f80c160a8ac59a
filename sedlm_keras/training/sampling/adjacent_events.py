"""Separates adjacent events before they are converted to frame targets, which cannot show a boundary without a gap."""

from collections.abc import Iterable
from dataclasses import replace

from sedlm_keras.events import Event, group_by_label, sort_events
from sedlm_keras.postprocessing.segmentation import MIN_TARGET_GAP_FRAMES

MAX_TRIM_FRACTION = 1 / 3  # of an event, at each of its ends


def separate_adjacent_events(events: Iterable[Event], hop_seconds: float) -> list[Event]:
    """Widens narrow gaps between events of one class to `MIN_TARGET_GAP_FRAMES`, so that frame targets show them."""
    min_gap_seconds = MIN_TARGET_GAP_FRAMES * hop_seconds
    separated_events = []
    for class_events in group_by_label(events).values():
        for index in range(1, len(class_events)):
            earlier = class_events[index - 1]
            later = class_events[index]
            gap_seconds = later.onset - earlier.offset
            trim_seconds = (min_gap_seconds - gap_seconds) / 2
            can_trim = min(earlier.seconds, later.seconds) >= hop_seconds + trim_seconds
            if -hop_seconds < gap_seconds < min_gap_seconds and can_trim:
                class_events[index - 1 : index + 1] = _trim_pair(earlier, later, trim_seconds)
        separated_events += class_events
    return separated_events


def widen_boundaries(events: Iterable[Event], gap_seconds: float, monophonic: bool) -> list[Event]:
    """Widens narrower gaps to `gap_seconds`: between any two events if `monophonic`, and otherwise within a class.

    An annotated boundary between long events is uncertain by many frames. A gap of that width is a target that the
    network can meet, whereas it smooths a narrow one away.
    """
    widened_events = []
    for sequence in [sort_events(events)] if monophonic else group_by_label(events).values():
        for index in range(1, len(sequence)):
            earlier = sequence[index - 1]
            later = sequence[index]
            trim_seconds = (gap_seconds - (later.onset - earlier.offset)) / 2
            if 0 < trim_seconds < min(gap_seconds, MAX_TRIM_FRACTION * min(earlier.seconds, later.seconds)):
                sequence[index - 1 : index + 1] = _trim_pair(earlier, later, trim_seconds)
        widened_events += sequence
    return sort_events(widened_events)


def _trim_pair(earlier: Event, later: Event, seconds: float) -> list[Event]:
    return [replace(earlier, offset=earlier.offset - seconds), replace(later, onset=later.onset + seconds)]
