"""Selects the network size, the augmentation strengths and the loss weights from annotation statistics."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.settings.schema import BASE_CHANNELS, BASE_CONTEXT_UNITS, Recipe
from sedlm_keras.training.auto_settings.frame_timing import collect_event_durations
from sedlm_keras.training.auto_settings.polyphony import measure_overlap_fraction

MIN_CLASSES_FOR_WIDE_NETWORK = 32
SYNTHETIC_NEGATIVE_FRACTION = 0.15
# Between these, synthetic negatives rise from none to that fraction. Few events do not show the range of their class,
# and the network would reject its other variants along with the negatives.
NEGATIVE_EVENT_COUNTS = (100, 400)
OVERLAP_FRACTIONS = (0.15, 0.35)  # of the events; between these, mixing rises from none to its full strength
BASIC_RECIPE_KEYS = (
    "augmentation.stretch",
    "augmentation.shift_bands",
    "augmentation.mix_share",
    "augmentation.equalise_db",
)


def select_network_widths(recordings: Sequence[Recording]) -> dict[str, Any]:
    """Returns settings overrides. Many classes need more filters; few classes gain nothing from them."""
    return _scale_widths(2 if _has_many_classes(recordings) else 1)


def select_augmentation_and_loss(recordings: Sequence[Recording], monophonic: bool, recipe: Recipe) -> dict[str, float]:
    """Returns settings overrides that scale with the median event duration, and with how often events overlap.

    Long sounds tolerate strong augmentation, whereas mixing and masking obscure short calls, unless those often
    overlap anyway. Short monophonic calls are treated as syllables that differ in exact pitch and duration, so only
    their reverberation and noise vary.
    """
    median_duration = np.median(collect_event_durations(recordings))
    duration_weight = float(np.clip(np.log10(median_duration / 0.1), 0, 1))  # 0 up to 0.1 s, and 1 from 1 s
    variation_weight = duration_weight if monophonic else max(duration_weight, 0.25)
    overlap_weight = float(np.interp(measure_overlap_fraction(recordings), OVERLAP_FRACTIONS, (0, 1)))
    mixing_weight = duration_weight if monophonic else max(duration_weight, overlap_weight)
    event_count = sum(len(recording.events) for recording in recordings)
    negative_weight = float(np.interp(event_count, NEGATIVE_EVENT_COUNTS, (0, 1)))
    overrides = {
        "augmentation.stretch": 0.3 * variation_weight,
        "augmentation.shift_bands": 2 * variation_weight,
        "augmentation.mix_share": 0 if monophonic else 0.5 * mixing_weight,
        "augmentation.warp_speed": 0.25 * duration_weight,
        "augmentation.warp_bands": duration_weight,
        "augmentation.equalise_db": 3 * mixing_weight,
        "augmentation.foreground_db": 2.4 * duration_weight,
        "augmentation.elsewhere_share": 0.2 * (1 - duration_weight) if monophonic else 0,
        "augmentation.distractor_share": 0.6 * (1 - duration_weight) if monophonic else 0,
        "augmentation.synthetic_negative_share": SYNTHETIC_NEGATIVE_FRACTION * negative_weight,
        "augmentation.mask_bands": 8 * duration_weight,
        "augmentation.mask_frames": 8 * duration_weight,
        "augmentation.contrast": 0.3 * duration_weight,
        "training.presence_weight": 0.2 * (1 - duration_weight),
        "training.edge_weight": duration_weight,
    }
    enabled_keys = {"full": tuple(overrides), "basic": BASIC_RECIPE_KEYS, "none": ()}[recipe]
    return {key: round(value, 2) if key in enabled_keys else 0 for key, value in overrides.items()}


def _has_many_classes(recordings: Sequence[Recording]) -> bool:
    """A label with a single event does not count, so that one misspelled annotation cannot change the network."""
    event_counts = Counter(event.label for recording in recordings for event in recording.events)
    return sum(event_count > 1 for event_count in event_counts.values()) >= MIN_CLASSES_FOR_WIDE_NETWORK


def _scale_widths(factor: int) -> dict[str, Any]:
    return {
        "network.channels": [factor * channel_count for channel_count in BASE_CHANNELS],
        "network.context_units": factor * BASE_CONTEXT_UNITS,
    }
