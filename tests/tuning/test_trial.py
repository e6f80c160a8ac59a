import json
import time

import pytest

from sedlm_keras import load_settings
from sedlm_keras.files import write_json
from sedlm_keras.tuning.plan import SearchDirectory, SearchPlan
from sedlm_keras.tuning.trial import run_trial
from tests.support import MINIMAL_SETTINGS


@pytest.mark.any_backend
@pytest.mark.usefixtures("no_report", "space_path")
def test_promoted_trial_resumes_its_weights_and_schedules(scenes, tmp_path):
    directory = SearchDirectory(tmp_path)
    plan = SearchPlan(
        train=scenes / "test.tsv",
        validation=None,
        settings=load_settings("default", MINIMAL_SETTINGS | {"training.epochs": 9}),
        objective="psds1",
        trial_minutes=None,
        deadline=None,
    )
    write_json(directory.plan_path, plan.model_dump(mode="json"))
    values_by_trial = {
        "1": {"tuner/epochs": 3},
        "2": {"tuner/epochs": 9, "tuner/initial_epoch": 3, "tuner/trial_id": "1"},
        "3": {},
    }
    step_counts = [
        run_trial(directory, trial_id, {"network.channels": "[6]"} | values, time.monotonic())["steps"]
        for trial_id, values in values_by_trial.items()
    ]
    promoted_history = json.loads((directory.get_trial_directory("2") / "history.json").read_text())
    expected_history = json.loads((directory.get_trial_directory("3") / "history.json").read_text())
    assert step_counts == [15, 45, 45]
    for name in ("loss", "teacher_ratio", "learning_rate"):
        expected = [epoch[name] for epoch in expected_history]
        assert [epoch[name] for epoch in promoted_history] == pytest.approx(expected, 1e-4)
    # The trials share one cache file for the training features and one for the validation features.
    assert len(list(directory.cache_directory.glob("*.f32"))) == 2
