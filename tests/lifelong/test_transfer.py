import numpy as np
import pytest

from sedlm_keras.lifelong.transfer import RepetitionResult, compute_transfer_curves, summarize_transfer

NAN = np.nan
# Two tasks of 50 test clips. Task "a" is learned first in one repetition, and second in the other.
RESULTS = [
    RepetitionResult(np.array([0, 1]), np.array([0.4, 0.3]), np.array([[0.4, 0.2], [NAN, 0.1]]), np.full(2, 50)),
    RepetitionResult(np.array([1, 0]), np.array([0.5, 0.2]), np.array([[0.5, 0.3], [NAN, 0.1]]), np.full(2, 50)),
]


def test_summary_divides_mean_errors_by_task_across_training_orders():
    summary = summarize_transfer(["a", "b"], RESULTS)
    # The mean errors alone, on arrival and at the end: 0.3, 0.25 and 0.15 for "a"; 0.4, 0.3 and 0.2 for "b".
    assert summary["forward_transfer"] == pytest.approx([6 / 5, 4 / 3])
    assert summary["backward_transfer"] == pytest.approx([5 / 3, 3 / 2])
    assert summary["transfer_efficiency"] == pytest.approx([2, 2])
    assert summary["final_accuracies"] == pytest.approx([0.85, 0.8])


def test_curves_divide_mean_errors_by_position_in_the_training_order():
    curves = compute_transfer_curves(RESULTS)
    np.testing.assert_allclose(curves["Accuracy"], [[0.55, 0.75], [NAN, 0.9]])
    np.testing.assert_allclose(curves["Forward transfer"], [[1, NAN], [NAN, 2.5]])
    np.testing.assert_allclose(curves["Backward transfer"], [[1, 1.8], [NAN, 1]])
    np.testing.assert_allclose(curves["Transfer efficiency"], [[1, 1.8], [NAN, 2.5]])


def test_zero_error_counts_as_half_a_misclassified_clip():
    stage_errors = np.array([[0.4, 0.2, 0.1], [NAN, 0, 0], [NAN, NAN, 0]])
    result = RepetitionResult(np.array([2, 0, 1]), np.array([0.4, 0, 0.2]), stage_errors, np.full(3, 10))
    summary = summarize_transfer(["a", "b", "c"], [result])
    assert summary["forward_transfer"] == [1, 4, 1]
    assert summary["backward_transfer"] == [1, 1, 4]
    assert summary["transfer_efficiency"] == [1, 4, 4]
    assert summary["single_task_accuracy"] == 0.8
