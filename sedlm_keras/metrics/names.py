"""The keys of a scores dictionary, and their display titles."""

from typing import Any

Scores = dict[str, Any]
LEVELS = ("frame", "segment", "event")
# The metrics that each level has.
LEVEL_METRIC_TITLES = {
    "f1": "F1",
    "precision": "precision",
    "recall": "recall",
    "er": "error rate",
    "macro_f1": "macro F1",
}
METRIC_NAMES = (
    *(f"{level}_{metric}" for level in LEVELS for metric in LEVEL_METRIC_TITLES),
    "frame_error",
    "sequence_error",
)
PSDS_NAMES = ("psds1", "psds2")
OTHER_METRIC_TITLES = {
    "frame_error": "frame error",
    "sequence_error": "sequence error",
    "token_error_rate": "token error rate",
    "psds1": "PSDS 1",
    "psds2": "PSDS 2",
}
# The scores of a class at the threshold for a target precision.
OPERATING_POINT_TITLES = {
    "min_confidence": "min. confidence",
    "detections": "detections",
    "precision": "precision",
    "precision_lower_bound": "95% lower bound",
    "recall": "recall",
    "false_positives_per_hour": "false positives/h",
    "status": "status",
}


def get_levels(scores: Scores) -> list[str]:
    """Returns the levels in `scores`. The list is empty if the reference has no timestamps."""
    return [level for level in LEVELS if f"{level}_f1" in scores]


def is_lower_better(metric_name: str) -> bool:
    """Returns whether `metric_name` is an error rate or a loss."""
    return metric_name.endswith(("_er", "_error", "_error_rate", "_loss"))
