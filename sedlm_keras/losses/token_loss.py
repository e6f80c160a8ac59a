"""The CTC loss as a Keras loss."""

import keras
from keras import ops

from sedlm_keras.layers.base import Tensor
from sedlm_keras.losses.ctc_loss import ctc_loss


class TokenLoss(keras.losses.Loss):
    """Each sequence's CTC loss, divided evenly among its valid frames.

    Targets are (batch, frames, 4). Row i holds the i-th token or 0, the first and the last frame in which it may be
    emitted, and whether frame i is valid. No sequence has more than `max_token_count` tokens.
    """

    def __init__(self, max_token_count: int) -> None:
        super().__init__(reduction="mean_with_sample_weight", dtype="float32")
        self.max_token_count = max_token_count

    def call(self, targets: Tensor, logits: Tensor) -> Tensor:
        rows = ops.cast(targets[:, : self.max_token_count, :3], "int32")
        valid = targets[..., 3]
        loss = ctc_loss(logits, rows[..., 0], rows[..., 1:], valid)
        return valid * (loss / ops.maximum(ops.sum(valid, 1), 1))[:, None]
