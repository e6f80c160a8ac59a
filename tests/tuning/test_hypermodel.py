import keras_tuner
import pytest

from sedlm_keras import SEDLMHyperModel, load_settings
from tests.support import MINIMAL_SETTINGS

pytestmark = pytest.mark.any_backend


def test_keras_tuner_completes_the_stable_trial_and_fails_the_diverging_one(scenes, tmp_path):
    space_path = tmp_path / "space.yaml"
    space_path.write_text("training.learning_rate: {choices: [1e30]}")
    settings = load_settings("default", MINIMAL_SETTINGS)
    hypermodel = SEDLMHyperModel(scenes / "test.tsv", space=space_path, settings=settings)
    objective = keras_tuner.Objective("event_f1", "max")
    tuner = keras_tuner.RandomSearch(hypermodel, objective, max_trials=2, seed=1, directory=tmp_path)
    tuner.search(epochs=1, verbose=0)
    stable_trial, diverged_trial = tuner.oracle.get_best_trials(2)
    assert (stable_trial.status, diverged_trial.status) == ("COMPLETED", "FAILED")
    assert "diverged" in diverged_trial.message
    assert hypermodel.settings(stable_trial.hyperparameters).training.learning_rate == 0.01
    assert tuner.get_best_models()[0].rnn.cell.classes == len(hypermodel.data.labels)


@pytest.mark.parametrize("epoch_count", [None, 2])
def test_hyperband_trial_longer_than_the_schedule_is_rejected(scenes, space_path, epoch_count):
    settings = load_settings("default", MINIMAL_SETTINGS | {"training.epochs": epoch_count})
    hypermodel = SEDLMHyperModel(scenes / "test.tsv", space=space_path, settings=settings)
    hyperparameters = keras_tuner.HyperParameters()
    hyperparameters.values["tuner/epochs"] = 3
    with pytest.raises(keras_tuner.errors.FatalValueError, match=f"training.epochs={epoch_count}, and a trial of 3"):
        hypermodel.fit(hyperparameters, model=None, epochs=3)
