"""The backbone under a bidirectional LSTM: CBRNN (Jung, Park and Lee, 2019) and CTC (Wang and Metze, 2017)."""

from collections.abc import Sequence

import keras
import numpy as np
from keras import ops

from sedlm_keras import backend
from sedlm_keras.layers.base import Tensor
from sedlm_keras.models.backbone import BackboneNetwork
from sedlm_keras.settings import ResolvedSettings


class BiLSTMNetwork(BackboneNetwork):
    def __init__(self, settings: ResolvedSettings, output_count: int, *, portable: bool = False) -> None:
        super().__init__(settings, portable=portable)
        units = settings.network.rnn_units
        self.lstms = [
            keras.layers.LSTM(
                units,
                return_sequences=True,
                go_backwards=name == "backward",
                # XLA and the exports cannot use cuDNN. On torch, "auto" also selects a faster loop on a CPU.
                use_cudnn=False if portable or backend.uses_xla() else "auto",
                dtype=self.dtype_policy,
                name=name,
            )
            for name in ("forward", "backward")
        ]
        self.dense = keras.layers.Dense(output_count, dtype=self.dtype_policy, name=f"{settings.method}_head")
        for lstm in self.lstms:
            lstm.build((None, None, self.backbone.output_width))
        self.dense.build((None, None, 2 * units))
        self.built = True

    @property
    def head_weights(self) -> list[keras.Variable]:
        return list(self.dense.weights)

    def add_context(self, embeddings: Tensor, training: bool = False) -> Tensor:
        """Returns the concatenated forward and backward outputs: (batch, frames, 2 * `network.rnn_units`)."""
        forward, backward = (lstm(embeddings, training=training) for lstm in self.lstms)
        return ops.concatenate([forward, ops.flip(backward, 1)], -1)

    def compute_logits(self, embeddings: Tensor) -> Tensor:
        return self.dense(self.add_context(embeddings))

    def call(self, inputs: Sequence[Tensor], training: bool = False) -> Tensor:
        return self.dense(self.encode(inputs[0], training))


class CTCNetwork(BiLSTMNetwork):
    """Outputs a distribution over the blank, and a start and an end token for each class."""

    def __init__(self, settings: ResolvedSettings, class_count: int, *, portable: bool = False) -> None:
        super().__init__(settings, 1 + 2 * class_count, portable=portable)

    def compute_prior_logits(self, targets: np.ndarray) -> np.ndarray:
        token_counts = np.bincount(targets[..., 0].astype(int).ravel(), minlength=self.dense.units) + 1
        return np.log(token_counts / token_counts.sum())

    def apply_activation(self, logits: Tensor) -> Tensor:
        return ops.softmax(logits)
