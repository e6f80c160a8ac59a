"""The choice of each class's confidence threshold for a target precision."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any

import numpy as np
from scipy.special import betaincinv

from sedlm_keras.annotations.thresholds import MAX_THRESHOLD
from sedlm_keras.errors import format_list
from sedlm_keras.metrics.curves import PrecisionRecallCurve

MIN_RELIABLE_DETECTION_COUNT = 20
LOWER_BOUND_QUANTILE = 0.05
MAX_LISTED_LABEL_COUNT = 100


class ThresholdStatus(StrEnum):
    REACHED = "reached"
    FEW_DETECTIONS = "few detections"
    NOT_REACHED = "not reached"
    NO_DETECTIONS = "no detections"


def choose_operating_point(curve: PrecisionRecallCurve, target_precision: float) -> dict[str, Any]:
    """Returns the scores and the `status` of the lowest threshold whose precision reaches `target_precision`.

    If there is none, the threshold is at least 1 and above every confidence on `curve`, so it keeps no detection.
    `precision_lower_bound` is a one-sided 95% Clopper-Pearson bound.
    """
    indices = np.flatnonzero(curve.precision >= target_precision)
    if not len(indices):
        return {
            "min_confidence": MAX_THRESHOLD if curve.thresholds.max(initial=0) >= 1 else 1.0,
            "detections": 0,
            "precision": None,
            "recall": 0.0,
            "false_positives_per_hour": 0.0,
            "precision_lower_bound": None,
            "status": str(ThresholdStatus.NOT_REACHED if len(curve.thresholds) else ThresholdStatus.NO_DETECTIONS),
        }
    index = indices[-1]
    true_positive_count = curve.true_positive_counts[index]
    detected_count = curve.detected_counts[index]
    lower_bound = betaincinv(true_positive_count, detected_count - true_positive_count + 1, LOWER_BOUND_QUANTILE)
    is_reliable = detected_count >= MIN_RELIABLE_DETECTION_COUNT
    return {
        **{name: column[index] for name, column in curve.to_columns().items()},
        "precision_lower_bound": round(float(lower_bound), 6),
        "status": str(ThresholdStatus.REACHED if is_reliable else ThresholdStatus.FEW_DETECTIONS),
    }


def list_threshold_warnings(points: Mapping[str, Mapping[str, Any]], target_precision: float) -> list[str]:
    """Returns a message for each status other than `REACHED` among the operating `points`, which are by label."""
    templates = {
        ThresholdStatus.NOT_REACHED: "A precision of {target:g} cannot be reached for {labels}. {exclusion}",
        ThresholdStatus.NO_DETECTIONS: "No precision can be measured without detections: {labels}. {exclusion}",
        ThresholdStatus.FEW_DETECTIONS: "The threshold rests on too few detections (under {count}) for {labels}. "
        "Cite the lower bound of the precision, or annotate more recordings.",
    }
    exclusion = "The threshold is set to 1, or just above, so that it keeps none of the class's detections."
    messages = []
    for status, template in templates.items():
        if labels := [label for label, point in points.items() if point["status"] == status]:
            names = format_list(labels, MAX_LISTED_LABEL_COUNT)
            count = MIN_RELIABLE_DETECTION_COUNT
            messages.append(template.format(target=target_precision, labels=names, exclusion=exclusion, count=count))
    return messages
