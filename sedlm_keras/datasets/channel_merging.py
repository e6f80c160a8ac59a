"""Training and scoring use the mix of the channels, in which a sound that several channels hold occurs once."""

from collections.abc import Sequence
from dataclasses import replace

from sedlm_keras.events import Event, group_by_label

MIN_OVERLAP = 0.5  # intersection over union, in time
MERGE_WARNING = "Rows that repeat an event of another channel, counted once since the channels are mixed: %d, in %s."


def merge_channels(events: Sequence[Event]) -> list[Event]:
    """Of events of one label that coincide in different channels, keeps the earliest, without its channel."""
    if len({event.channel for event in events}) < 2:
        return list(events)
    groups: list[list[Event]] = []
    for label_events in group_by_label(events).values():
        open_groups: list[list[Event]] = []
        for event in label_events:
            open_groups = [group for group in open_groups if group[0].offset >= event.onset]
            if matching_group := next((group for group in open_groups if _repeats_group(event, group)), None):
                matching_group.append(event)
            else:
                groups.append([event])
                open_groups.append(groups[-1])
    return [group[0] if len(group) == 1 else replace(group[0], channel=None) for group in groups]


def _repeats_group(event: Event, group: list[Event]) -> bool:
    intersection = min(event.offset, group[0].offset) - event.onset
    union = max(event.offset, group[0].offset) - group[0].onset
    return intersection >= MIN_OVERLAP * union and all(event.channel != member.channel for member in group)
