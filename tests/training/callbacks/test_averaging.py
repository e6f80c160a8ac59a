import keras
import numpy as np
import pytest

from sedlm_keras.training.callbacks.averaging import WeightAveraging
from sedlm_keras.training.progress import TrainingProgress


# Weights proportional to step ** (1 / fraction - 1) put the mean of a ramp at 1 / (1 + fraction) of its end.
@pytest.mark.parametrize(("step_count", "expected_mean"), [(2000, 2000 / 1.15), (8000, 8000 - 400)])
def test_average_covers_the_last_fraction_of_the_steps_up_to_a_limit(step_count, expected_mean):
    model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1, use_bias=False)])
    progress = TrainingProgress()
    averaging = WeightAveraging(0.15, progress)
    averaging.set_model(model)
    for progress.step in range(8, step_count + 1, 8):
        model.set_weights([np.full((1, 1), progress.step)])
        averaging.on_train_batch_end(0)
    with averaging.swap_in():
        assert model.get_weights()[0].item() == pytest.approx(expected_mean, rel=0.01)
    assert model.get_weights()[0].item() == step_count
