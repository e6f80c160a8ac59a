import math

import pytest
from keras_tuner.engine.trial import Trial

from sedlm_keras import load_settings
from sedlm_keras.files import write_json
from sedlm_keras.tuning.oracles import create_oracle
from sedlm_keras.tuning.plan import SearchDirectory
from sedlm_keras.tuning.results import ResultsWriter
from sedlm_keras.tuning.spaces import SearchSpace
from tests.support import MINIMAL_SETTINGS


@pytest.mark.parametrize(("objective", "expected_order"), [("event_f1", [2, 0, 3, 1]), ("val_loss", [3, 0, 2, 1])])
def test_trials_are_ranked_by_objective_and_the_best_is_copied(tmp_path, space_path, objective, expected_order):
    directory = SearchDirectory(tmp_path)
    settings = load_settings("default", MINIMAL_SETTINGS)
    space = SearchSpace(space_path, settings)
    oracle = create_oracle("random", objective, space, 0)
    oracle.open_state(directory.oracle_path, None, math.inf)
    for score in (0.4, None, 0.7, 0.0):
        trial = oracle.create_trial("worker")
        trial_directory = directory.get_trial_directory(trial.trial_id)
        trial_directory.mkdir(parents=True)
        directory.get_trial_log_directory(trial.trial_id).mkdir(parents=True)
        write_json(trial_directory / "run.json", {"format_version": 1})
        (trial_directory / "trial_id.txt").write_text(trial.trial_id)
        result = {"failure": "diverged"} if score is None else {"scores": {objective: score}}
        write_json(directory.get_result_path(trial.trial_id), result)
        if score is not None:
            oracle.update_trial(trial.trial_id, {objective: score})
        oracle.end_trial(Trial(trial.hyperparameters, trial.trial_id, "FAILED" if score is None else "COMPLETED"))

    rows = ResultsWriter(oracle, directory, space, settings).write_results()

    assert [row["trial"] for row in rows] == expected_order
    assert int((tmp_path / "best/trial_id.txt").read_text()) == expected_order[0]
    assert load_settings(tmp_path / "best.yaml").training.learning_rate == rows[0]["training.learning_rate"]
