"""Metrics as ratios of counts. The arguments are numbers or arrays that broadcast together."""

import numpy as np

Count = np.ndarray | float


def divide_counts(numerator: Count, denominator: Count) -> np.ndarray:
    """Returns `numerator / denominator`, where a `denominator` of 0 counts as 1."""
    return numerator / np.where(denominator > 0, denominator, 1)


def compute_f1(true_positive_count: Count, reference_count: Count, detected_count: Count) -> np.ndarray:
    """Returns the F1 score, which is 1 where `reference_count` and `detected_count` are both 0."""
    total_count = reference_count + detected_count
    return np.where(total_count > 0, divide_counts(2 * true_positive_count, total_count), 1)


def compute_detection_ratios(
    true_positive_count: Count, reference_count: Count, detected_count: Count
) -> dict[str, np.ndarray]:
    """Returns `f1`, `precision` and `recall`."""
    return {
        "f1": compute_f1(true_positive_count, reference_count, detected_count),
        "precision": divide_counts(true_positive_count, detected_count),
        "recall": divide_counts(true_positive_count, reference_count),
    }


def count_errors(false_negative_count: Count, false_positive_count: Count) -> np.ndarray:
    """Returns substitutions + deletions + insertions of each frame, from its counts summed over the classes."""
    return np.maximum(false_negative_count, false_positive_count)
