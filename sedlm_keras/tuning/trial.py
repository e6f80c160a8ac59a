"""Runs one trial in its own process, so that a memory leak or an out-of-memory kill affects no other trial.

Usage: python -m <this module> SEARCH_DIRECTORY TRIAL_ID VALUES_AS_JSON MONOTONIC_START_TIME
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

from tensorboard.plugins.hparams import summary_v2 as hparams

from sedlm_keras.backend import configure_process
from sedlm_keras.errors import SedlmError, TrainingError, format_list
from sedlm_keras.evaluation import Evaluation
from sedlm_keras.files import write_json
from sedlm_keras.inference.detector import Detector
from sedlm_keras.metrics.names import PSDS_NAMES, get_levels
from sedlm_keras.runs.run import Run
from sedlm_keras.settings import apply_overrides
from sedlm_keras.subprocesses import exit_with_parent
from sedlm_keras.training.auto_settings import resolve_settings
from sedlm_keras.training.context import TrainingContext
from sedlm_keras.training.event_file import EventFileWriter
from sedlm_keras.training.inputs import read_training_data
from sedlm_keras.training.pipeline import train_run
from sedlm_keras.tuning.plan import (
    F1_METRIC_NAMES,
    HYPERBAND_MAX_EPOCHS,
    OBJECTIVES,
    SearchDirectory,
    SearchPlan,
    compute_mean_f1,
    is_baseline_trial,
)
from sedlm_keras.tuning.spaces import SearchSpace


def collect_trial_scores(detector: Detector, evaluation: Evaluation) -> dict[str, float]:
    """Returns each available objective, measured on the validation data without teacher forcing."""
    best_epoch = [epoch for epoch in detector.run.read_history() if epoch["best"]][-1]
    scores = best_epoch | evaluation.scores
    if get_levels(evaluation.scores):
        scores["mean_f1"] = compute_mean_f1(evaluation.scores)
    return {name: scores[name] for name in OBJECTIVES if name in scores}


def _compute_schedule_minutes(plan: SearchPlan, start_time: float, schedule_fraction: float) -> float | None:
    """Returns the full schedule's duration, shortened so that `schedule_fraction` of it ends by the plan's deadline."""
    if plan.deadline is None:
        return plan.trial_minutes
    available_seconds = max(plan.deadline - time.time() + time.monotonic() - start_time, 1)
    max_minutes = available_seconds / 60 / schedule_fraction
    return max_minutes if plan.trial_minutes is None else min(plan.trial_minutes, max_minutes)


def run_trial(directory: SearchDirectory, trial_id: str, values: dict[str, Any], start_time: float) -> dict[str, Any]:
    """Trains with the hyperparameter `values`, and returns the "scores" and the number of training "steps".

    `start_time` is the `time.monotonic()` from which the trial's time limit is counted.
    """
    plan = SearchPlan.read(directory.plan_path)
    data = read_training_data(plan.train, plan.validation, plan.settings, plan.negatives)
    space = SearchSpace(directory.space_path, resolve_settings(plan.settings, data.train))
    overrides = {} if is_baseline_trial(trial_id) else space.decode_overrides(values)
    try:
        settings = resolve_settings(apply_overrides(plan.settings, overrides), data.train)
    except SedlmError as error:
        raise TrainingError(str(error)) from error
    trial_directory = directory.get_trial_directory(trial_id)
    log_directory = directory.get_trial_log_directory(trial_id)
    event_file = EventFileWriter(log_directory)
    event_file.write_summary(hparams.hparams_pb(values, trial_id=trial_directory.name))
    parent_id = values.get("tuner/trial_id")  # the trial that Hyperband promoted to this one
    start_fraction = values.get("tuner/initial_epoch", 0) / HYPERBAND_MAX_EPOCHS
    end_fraction = values.get("tuner/epochs", HYPERBAND_MAX_EPOCHS) / HYPERBAND_MAX_EPOCHS
    context = TrainingContext(
        resume_from=directory.get_trial_directory(parent_id) if parent_id else None,
        cache_directory=directory.cache_directory,
        log_directory=log_directory,
        computes_psds=plan.objective in PSDS_NAMES,
        max_minutes=_compute_schedule_minutes(plan, start_time, end_fraction - start_fraction),
        start_time=start_time,
        stop_fraction=end_fraction,
    )
    is_finished = Run(trial_directory).is_finished  # if an earlier process was killed before it wrote its result
    detector, evaluation = train_run(data, settings, trial_directory, context, overwrite=is_finished)
    scores = collect_trial_scores(detector, evaluation)
    if plan.objective not in scores:
        raise SedlmError(
            f"this method and data give no {plan.objective}; set `objective` to one of {format_list(scores, 30)}"
        )
    step_count = detector.run.read_history()[-1]["step"]
    scalars = {f"trial/{name}": scores[name] for name in (plan.objective, *F1_METRIC_NAMES) if name in scores}
    event_file.write_scalars(scalars, int(step_count))
    return {"scores": scores, "steps": step_count}


def main(search_directory: str, trial_id: str, values_json: str, start_time: str) -> None:
    exit_with_parent()
    configure_process()
    directory = SearchDirectory(Path(search_directory))
    try:
        result = run_trial(directory, trial_id, json.loads(values_json), float(start_time))
    except TrainingError as error:
        result = {"failure": str(error)}
    except (SedlmError, OSError) as error:  # independent of the hyperparameters, such as changed data or a full disk
        result = {"fatal": str(error)}
    write_json(directory.get_result_path(trial_id), result)


if __name__ == "__main__":
    main(*sys.argv[1:])
