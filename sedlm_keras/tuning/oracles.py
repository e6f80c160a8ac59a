"""KerasTuner's oracles, with an atomic state file, a baseline trial, a deadline, and retries after a worker failure."""

import math
import time
import warnings
from pathlib import Path
from typing import Any

import keras_tuner
from keras_tuner.engine.trial import Trial, TrialStatus

from sedlm_keras.files import read_json, write_json
from sedlm_keras.metrics.names import is_lower_better
from sedlm_keras.tuning.plan import HYPERBAND_MAX_EPOCHS
from sedlm_keras.tuning.spaces import SearchSpace

HEARTBEAT_TIMEOUT_SECONDS = 45  # after this long without a call, a worker is considered dead


class ResumableOracleMixin(keras_tuner.Oracle):
    """Must precede one of KerasTuner's oracles in a class's bases."""

    def open_state(self, path: Path, max_trials: int | None, last_start_time: float) -> None:
        """Restores the state from `path`, if it exists. No trial starts after `last_start_time`, a Unix timestamp."""
        self.state_path = path
        self.max_trials = max_trials
        self.last_start_time = last_start_time
        self.verbose = 0
        self.heartbeat_times: dict[str, float] = {}
        if path.exists():
            stored = read_json(path)
            self.trials = {state["trial_id"]: Trial.from_state(state) for state in stored["trials"]}
            self.set_state(stored["oracle"])
            self.ongoing_trials: dict[str, Trial] = {}
            self._retry_queue = [
                trial_id for trial_id, trial in self.trials.items() if trial.status == TrialStatus.RUNNING
            ]

    def save(self) -> None:
        trial_states = [trial.get_state() for trial in self.trials.values()]
        write_json(self.state_path, {"oracle": self.get_state(), "trials": trial_states})

    def _save_trial(self, trial: Trial) -> None:
        """Does nothing: `save` writes the trials and the oracle to one file, so that they are always consistent."""

    def populate_space(self, trial_id: str) -> dict[str, Any]:
        if not self.trials:  # the baseline trial runs its full schedule, outside Hyperband's brackets
            return {"status": TrialStatus.RUNNING, "values": dict(self.hyperparameters.values)}
        if time.time() > self.last_start_time:
            return {"status": TrialStatus.STOPPED}
        with warnings.catch_warnings(action="ignore"):  # scikit-learn warns about a Gaussian process on few points
            return dict(super().populate_space(trial_id))

    @keras_tuner.synchronized
    def create_trial(self, tuner_id: str) -> Trial:
        """Returns the current trial of a busy worker, so workers also call this method as a heartbeat."""
        self.heartbeat_times[tuner_id] = time.monotonic()
        trial = super().create_trial(tuner_id)
        if trial.status == TrialStatus.STOPPED and self.ongoing_trials:
            trial.status = TrialStatus.IDLE  # an ongoing trial may still be requeued
        return trial

    @keras_tuner.synchronized
    def end_trial(self, trial: Trial) -> None:
        if trial.trial_id in self._retry_queue:  # its worker timed out, but has completed it
            self._retry_queue.remove(trial.trial_id)
        if self.trials[trial.trial_id].status == TrialStatus.RUNNING:
            super().end_trial(trial)

    @keras_tuner.synchronized
    def requeue_trials(self, dead_workers: list[str]) -> list[str]:
        """Requeues the trials of `dead_workers` and of workers whose heartbeat timed out, and returns the trial IDs."""
        cutoff_time = time.monotonic() - HEARTBEAT_TIMEOUT_SECONDS
        failed_workers = [
            name for name in self.ongoing_trials if name in dead_workers or self.heartbeat_times[name] < cutoff_time
        ]
        trial_ids = [self.ongoing_trials.pop(name).trial_id for name in failed_workers]
        self._retry_queue += trial_ids
        return trial_ids


class _RandomOracle(ResumableOracleMixin, keras_tuner.oracles.RandomSearchOracle):
    pass


class _BayesianOracle(ResumableOracleMixin, keras_tuner.oracles.BayesianOptimizationOracle):
    pass


class _HyperbandOracle(ResumableOracleMixin, keras_tuner.oracles.HyperbandOracle):
    pass


def create_oracle(tuner: str, objective: str, space: SearchSpace, seed: int) -> ResumableOracleMixin:
    """`tuner` is "bayesian", "random" or "hyperband". Call `open_state` on the result before the first trial."""
    hyperparameters = keras_tuner.HyperParameters()
    space.declare_hyperparameters(hyperparameters)
    arguments = {
        "objective": keras_tuner.Objective(objective, "min" if is_lower_better(objective) else "max"),
        "hyperparameters": hyperparameters,
        "seed": seed + 1,  # KerasTuner treats 0 as no seed
        "max_consecutive_failed_trials": math.inf,
    }
    if tuner == "hyperband":
        return _HyperbandOracle(max_epochs=HYPERBAND_MAX_EPOCHS, factor=3, hyperband_iterations=1_000_000, **arguments)
    if tuner == "bayesian":
        # By default it would sample three random trials per dimension before using its model.
        return _BayesianOracle(num_initial_points=4, **arguments)
    return _RandomOracle(**arguments)
