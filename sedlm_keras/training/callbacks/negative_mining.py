"""Hard-negative mining: the network scores each epoch's negatives, and trains more on those that it detects."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np

from sedlm_keras import backend
from sedlm_keras.models.network import Network
from sedlm_keras.postprocessing.base import PostProcessor
from sedlm_keras.training.callbacks.averaging import WeightAveraging
from sedlm_keras.training.sampling.negatives import MINING_DELAY_STEPS, NegativeSampler

FRAMES_PER_BATCH = 4096


class NegativeMiningCallback(keras.callbacks.Callback):
    """Scores with the averaged weights at the start of an epoch, which a checkpoint restores exactly."""

    def __init__(
        self,
        network: Network,
        samplers: Sequence[NegativeSampler],
        postprocessor: PostProcessor,
        averaging: WeightAveraging,
    ) -> None:
        super().__init__()
        self.samplers = [sampler for sampler in samplers if sampler.steps_per_epoch > MINING_DELAY_STEPS]
        self.postprocessor = postprocessor
        self.averaging = averaging
        self.predict = backend.compile_function(network.compute_probabilities, network)

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        step = self.averaging.progress.step
        if step and self.samplers:
            with self.averaging.swap_in():
                for sampler in self.samplers:
                    sampler.set_scores(step, self._score_crops(sampler.get_pool(step)))

    def _score_crops(self, crops: np.ndarray) -> np.ndarray:
        """Returns the highest summed class activity, from 0 to 1, in each of `crops`."""
        batch_size = max(FRAMES_PER_BATCH // crops.shape[1], 1)
        scores = []
        for start in range(0, len(crops), batch_size):
            batch = crops.take(range(start, start + batch_size), 0, mode="wrap")  # one shape, so one compilation
            for probabilities in self.predict(batch):
                activity = np.concatenate(list(self.postprocessor.iterate_class_scores([probabilities])))
                scores.append(min(activity.sum(1).max(), 1))
        return np.nan_to_num(scores[: len(crops)])  # validation reports a divergence
