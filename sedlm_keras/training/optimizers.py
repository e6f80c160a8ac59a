"""The optimizer that the settings select."""

import math
from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from sedlm_keras.layers.base import Tensor
from sedlm_keras.settings.schema import TrainingSettings

MUON_UPDATE_RMS = 2 / 3  # relative to the learning rate


class Muon(keras.optimizers.Muon):
    """Keras's Muon, extended to convolutions: a kernel is treated as a matrix with one column per output channel.

    Vectors and `adam_weights` are updated by Adam, without weight decay.
    """

    def __init__(self, adam_weights: Sequence[keras.Variable], **kwargs: Any) -> None:
        super().__init__(rms_rate=None, adam_weight_decay=None, **kwargs)
        self.adam_paths = {weight.path for weight in adam_weights}

    def _should_use_adamw(self, variable: keras.Variable) -> bool:
        return len(variable.shape) < 2 or variable.name == "bias" or variable.path in self.adam_paths

    def zeropower_via_newtonschulz5(self, x: Tensor, steps: int) -> Tensor:
        matrix = ops.reshape(x, (-1, x.shape[-1]))
        orthogonal = super().zeropower_via_newtonschulz5(matrix, steps)
        return ops.reshape(orthogonal, x.shape) * (MUON_UPDATE_RMS * math.sqrt(max(matrix.shape)))


def create_optimizer(settings: TrainingSettings, adam_weights: Sequence[keras.Variable]) -> keras.optimizers.Optimizer:
    """`adam_weights` are the input and output weights, which Muon leaves to Adam."""
    clipping = {"clipvalue": settings.clip_value} if settings.clip_value else {"global_clipnorm": settings.clip_norm}
    options = {"learning_rate": settings.learning_rate, "weight_decay": settings.weight_decay or None, **clipping}
    match settings.optimizer:
        case "muon":
            optimizer = Muon(adam_weights, momentum=settings.momentum, adam_beta_1=settings.momentum, **options)
        case "adam":
            optimizer = keras.optimizers.Adam(beta_1=settings.momentum, **options)
        case "nesterov":
            optimizer = keras.optimizers.SGD(momentum=settings.momentum, nesterov=True, **options)
    optimizer.exclude_from_weight_decay(var_names=["bias", "gamma", "beta"])
    return optimizer
