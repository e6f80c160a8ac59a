import pytest

from sedlm_keras.training.callbacks.progress import ProgressCallback
from sedlm_keras.training.context import TrainingContext
from sedlm_keras.training.progress import TrainingProgress
from tests.fakes import create_settings

pytestmark = pytest.mark.any_backend


@pytest.mark.parametrize(
    ("monitor", "scores", "expected_flags"),
    [
        ("val_average_precision", [0.8, 0.795, 0.78], [True, True, False]),
        ("val_average_precision", [0.999, 0.9985, 0.995], [True, True, False]),
        ("val_error_rate", [0.3, 0.305, 0.32], [True, True, False]),
        ("val_error_rate", [0.002, 0.003, 0.006], [True, True, False]),
    ],
)
def test_later_epoch_is_best_within_the_tolerance_and_twice_the_best_error(monitor, scores, expected_flags):
    progress = TrainingProgress()
    callback = ProgressCallback(progress, create_settings({"training.monitor": monitor}).training, TrainingContext())
    for epoch, score in enumerate(scores):
        callback.on_epoch_end(epoch, {monitor: score})
    assert [entry["best"] for entry in progress.history] == expected_flags
