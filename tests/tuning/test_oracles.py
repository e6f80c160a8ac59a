import math

import pytest
from keras_tuner.engine.trial import Trial

from sedlm_keras import load_settings
from sedlm_keras.tuning import oracles
from sedlm_keras.tuning.spaces import SearchSpace
from tests.support import MINIMAL_SETTINGS


def open_oracle(tuner, space_path, last_start_time=math.inf):
    oracle = oracles.create_oracle(
        tuner, "event_f1", SearchSpace(space_path, load_settings("default", MINIMAL_SETTINGS)), 0
    )
    oracle.open_state(space_path.with_name("oracle.json"), None, last_start_time)
    return oracle


def complete_trial(oracle, trial, score):
    oracle.update_trial(trial.trial_id, {"event_f1": score})
    oracle.end_trial(Trial(trial.hyperparameters, trial.trial_id, "COMPLETED"))


@pytest.mark.parametrize(("tuner", "trial_count"), [("random", 6), ("bayesian", 6), ("hyperband", 12)])
def test_reopened_oracle_reissues_the_interrupted_trial(space_path, tuner, trial_count):
    for trial_number in range(trial_count):
        interrupted_trial = open_oracle(tuner, space_path).create_trial("first_worker")
        oracle = open_oracle(tuner, space_path)
        trial = oracle.create_trial("second_worker")
        assert int(trial.trial_id) == trial_number
        assert trial.hyperparameters.values == interrupted_trial.hyperparameters.values
        complete_trial(oracle, trial, trial_number / 100)
    is_promoted = "tuner/trial_id" in trial.hyperparameters.values
    assert is_promoted == (tuner == "hyperband")


def test_trial_is_requeued_after_the_heartbeat_timeout(space_path, monkeypatch):
    oracle = open_oracle("random", space_path, last_start_time=0)
    trial = oracle.create_trial("unresponsive_worker")
    assert oracle.create_trial("other_worker").status == "IDLE"
    assert oracle.requeue_trials([]) == []
    monkeypatch.setattr(oracles, "HEARTBEAT_TIMEOUT_SECONDS", -1)
    assert oracle.requeue_trials([]) == [trial.trial_id]
    assert oracle.create_trial("other_worker").trial_id == trial.trial_id


def test_only_the_baseline_trial_starts_after_the_last_start_time(space_path):
    oracle = open_oracle("random", space_path, last_start_time=0)
    complete_trial(oracle, oracle.create_trial("worker"), 1)
    assert oracle.create_trial("worker").status == "STOPPED"
