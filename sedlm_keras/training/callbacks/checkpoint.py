"""The best weights, and a checkpoint from which training resumes exactly."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np

from sedlm_keras.files import read_arrays, write_arrays
from sedlm_keras.runs.run import History
from sedlm_keras.training.callbacks.averaging import WeightAveraging
from sedlm_keras.training.progress import TrainingProgress


def _list_variables(model: keras.Model) -> list[keras.Variable]:
    """Unlike `weights`, `variables` includes the states of the seed generators."""
    return [*model.variables, *model.optimizer.variables]


class CheckpointCallback(keras.callbacks.Callback):
    """Replaces the checkpoint at `path` each epoch. `save_best` is called while the model has its best weights."""

    def __init__(
        self, path: Path, progress: TrainingProgress, averaging: WeightAveraging, save_best: Callable[[History], None]
    ) -> None:
        super().__init__()
        self.path = path
        self.progress = progress
        self.averaging = averaging
        self.save_best = save_best
        self.best_weights: list[np.ndarray] = []

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        progress = self.progress
        if progress.history[-1]["best"]:
            with self.averaging.swap_in():
                self.best_weights = self.model.get_weights()
                self.save_best(progress.history)
        groups = {
            "now": [variable.numpy() for variable in _list_variables(self.model)],
            "best": self.best_weights,
            "average": self.averaging.weights,
        }
        state = {
            "step": progress.step,
            "progress": progress.fraction,
            "last_step": progress.early_stop_step,
            "history": progress.history,
        }
        arrays = {f"{name}/{index}": array for name, group in groups.items() for index, array in enumerate(group)}
        write_arrays(self.path, arrays | {"state": np.array(json.dumps(state))})

    def restore(self, model: keras.Model) -> None:
        """Loads the checkpoint into the compiled `model`, the progress and the average, before training starts."""
        arrays = read_arrays(self.path)

        def get_group(name: str) -> list[np.ndarray]:
            return [array for key, array in arrays.items() if key.startswith(f"{name}/")]

        for variable, value in zip(_list_variables(model), get_group("now"), strict=True):
            variable.assign(value)
        self.best_weights = get_group("best")
        self.averaging.weights = get_group("average")
        state = json.loads(str(arrays["state"]))
        self.progress.step = state["step"]
        self.progress.fraction = state["progress"]
        self.progress.early_stop_step = state["last_step"]
        self.progress.history = state["history"]
