import numpy as np
import pytest
from scipy.stats import binomtest

from sedlm_keras.metrics.curves import PrecisionRecallCurve
from sedlm_keras.metrics.operating_points import choose_operating_point, list_threshold_warnings


def create_curve(thresholds, detected_counts, true_positive_counts):
    return PrecisionRecallCurve(*map(np.array, (thresholds, detected_counts, true_positive_counts)), 100, 1.0)


def test_the_lowest_threshold_is_chosen_even_after_a_dip_in_precision():
    point = choose_operating_point(create_curve([0.9, 0.8, 0.7, 0.6], [1, 2, 30, 40], [1, 1, 27, 28]), 0.9)
    assert (point["min_confidence"], point["precision"], point["status"]) == (0.7, 0.9, "reached")


def test_the_lower_bound_is_the_exact_binomial_one():
    point = choose_operating_point(create_curve([0.9], [12], [11]), 0.9)
    expected = binomtest(11, 12, alternative="greater").proportion_ci().low
    assert point["precision_lower_bound"] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("max_confidence", [0.9, 1.0])
def test_an_unreachable_target_excludes_the_class(max_confidence):
    point = choose_operating_point(create_curve([max_confidence], [2], [1]), 0.9)
    assert point["min_confidence"] >= 1
    assert point["min_confidence"] > max_confidence


def test_warnings_name_each_class_without_a_reliable_threshold():
    curves = {
        "good": create_curve([0.9], [30], [30]),
        "bad": create_curve([0.9], [30], [3]),
        "absent": create_curve([], [], []),
        "rare": create_curve([0.9], [3], [3]),
    }
    messages = list_threshold_warnings({label: choose_operating_point(curves[label], 0.9) for label in curves}, 0.9)
    assert [[label for label in curves if label in message] for message in messages] == [["bad"], ["absent"], ["rare"]]
