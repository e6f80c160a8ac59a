"""Accuracy and transfer metrics, from the test errors of an experiment's repetitions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np


class RepetitionResult(NamedTuple):
    """The test error rates of one repetition. Axis 0 of each array is the position in the training order."""

    task_order: np.ndarray  # (tasks,), the index of the task at each position
    single_task_errors: np.ndarray  # (tasks,), with only the task's own transformer
    stage_errors: np.ndarray  # (tasks, stages), after each task was added; NaN before the task itself was added
    test_clip_counts: np.ndarray  # (tasks,)


def compute_error_ratio(baseline_errors: np.ndarray, errors: np.ndarray, test_clip_counts: np.ndarray) -> np.ndarray:
    """Returns `baseline_errors / errors`. A rate of zero counts as half a misclassified clip, so 0 / 0 is 1."""
    min_error = 0.5 / test_clip_counts
    return np.maximum(baseline_errors, min_error) / np.maximum(errors, min_error)


def summarize_transfer(task_names: list[str], results: Sequence[RepetitionResult]) -> dict[str, Any]:
    """Returns the metrics per task, in the order of `task_names`, whatever the training order of each repetition."""

    def stack_by_task(result: RepetitionResult) -> np.ndarray:
        stage_errors = result.stage_errors
        rows = [result.single_task_errors, stage_errors.diagonal(), stage_errors[:, -1], result.test_clip_counts]
        return np.array(rows)[:, result.task_order.argsort()]

    tables = [stack_by_task(result) for result in results]
    single_task_errors, initial_errors, final_errors, _ = np.mean(tables, 0)
    test_clip_counts = np.sum(tables, 0)[-1]
    efficiency = compute_error_ratio(single_task_errors, final_errors, test_clip_counts)
    metrics = {
        "single_task_accuracy": 1 - single_task_errors.mean(),
        "final_accuracy": 1 - final_errors.mean(),
        "mean_transfer_efficiency": efficiency.mean(),
        "single_task_accuracies": 1 - single_task_errors,
        "final_accuracies": 1 - final_errors,
        "forward_transfer": compute_error_ratio(single_task_errors, initial_errors, test_clip_counts),
        "backward_transfer": compute_error_ratio(initial_errors, final_errors, test_clip_counts),
        "transfer_efficiency": efficiency,
    }
    return {"tasks": task_names} | {name: np.round(value, 6).tolist() for name, value in metrics.items()}


def compute_transfer_curves(results: Sequence[RepetitionResult]) -> dict[str, np.ndarray]:
    """Maps each plot's title to its values, (position in the training order, stages)."""
    stage_errors = np.mean([result.stage_errors for result in results], 0)
    single_task_errors = np.mean([result.single_task_errors for result in results], 0)[:, None]
    test_clip_counts = np.sum([result.test_clip_counts for result in results], 0)[:, None]
    initial_errors = stage_errors.diagonal()[:, None]
    forward_transfer = compute_error_ratio(single_task_errors, initial_errors, test_clip_counts)
    return {
        "Accuracy": 1 - stage_errors,
        "Forward transfer": np.where(np.eye(len(stage_errors), dtype=bool), forward_transfer, np.nan),
        "Backward transfer": compute_error_ratio(initial_errors, stage_errors, test_clip_counts),
        "Transfer efficiency": compute_error_ratio(single_task_errors, stage_errors, test_clip_counts),
    }
