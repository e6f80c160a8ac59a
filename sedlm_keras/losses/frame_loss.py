"""The loss for frame-level (strong) labels."""

import keras
from keras import ops

from sedlm_keras.layers.base import Tensor

MASKED_LOGIT = -30.0
EDGE_SPANS_PER_SEQUENCE = 10
SOFTPLUS_TEMPERATURE = 0.01
PROBABILITY_EPSILON = 1e-3


class FrameLoss(keras.losses.Loss):
    """Frame-level binary cross-entropy (BCE), with optional sequence-level and event boundary terms.

    For targets y, logits z and frame weights w, with t over the frames of the batch and c over the classes:

        loss     = frame + presence_weight * presence + edge_weight * edge
        frame    = sum_t w[t] sum_c BCE(y[t, c], z[t, c]) / sum_t w[t]
        presence = mean over sequences of sum_c BCE(max_t y[t, c], max_t z[t, c]), over the frames with w[t] > 0
        edge     = sum_t w[t] w[t + s] sum_c (-|dy| log(r + eps) - (1 - |dy|) log(1 - |dp| + eps)) / max(sum_t w[t], 1)

    Here s is a tenth of the sequence length, rounded up; dy and dp are the changes in y and in sigmoid(z) from frame t
    to frame t + s; r = 0.01 softplus(sign(dy) dp / 0.01); and eps = 0.001. Classes are summed and not averaged, so
    that the gradient per class does not shrink with their number.

    Args:
        presence_weight: Weight of the sequence-level term, in which a short event or a short false positive counts as
            much as a long one. Defaults to 0.
        edge_weight: Weight of the boundary term, which penalizes a misplaced onset or offset beyond the few frames
            that it affects. Defaults to 0.

    Call arguments:
        targets: (batch, frames, classes), in [0, 1].
        logits: (batch, frames, classes).
        sample_weight: (batch, frames). A frame of weight 0 contributes to no term.

    Example:
        >>> loss = FrameLoss(presence_weight=0.2)(targets, logits, frame_weights)
    """

    def __init__(self, presence_weight: float = 0, edge_weight: float = 0) -> None:
        super().__init__(reduction="mean_with_sample_weight", dtype="float32")
        self.presence_weight = presence_weight
        self.edge_weight = edge_weight

    def call(self, targets: Tensor, logits: Tensor) -> Tensor:
        return ops.sum(ops.softplus(logits) - targets * logits, -1)

    def __call__(self, targets: Tensor, logits: Tensor, sample_weight: Tensor) -> Tensor:
        loss = super().__call__(targets, logits, sample_weight)
        logits = ops.cast(logits, "float32")
        if self.presence_weight:
            loss += self.presence_weight * self._compute_presence_loss(targets, logits, sample_weight)
        if self.edge_weight:
            loss += self.edge_weight * _compute_edge_loss(targets, logits, sample_weight)
        return loss

    def _compute_presence_loss(self, targets: Tensor, logits: Tensor, weights: Tensor) -> Tensor:
        mask = weights[..., None] > 0
        max_logits = ops.max(ops.where(mask, logits, MASKED_LOGIT), 1)
        max_targets = ops.max(ops.where(mask, targets, 0), 1)
        return ops.mean(self.call(max_targets, max_logits))


def _compute_edge_loss(targets: Tensor, logits: Tensor, weights: Tensor) -> Tensor:
    span = -(-logits.shape[1] // EDGE_SPANS_PER_SEQUENCE)
    probabilities = ops.sigmoid(logits)
    target_change = targets[:, span:] - targets[:, :-span]
    predicted_change = probabilities[:, span:] - probabilities[:, :-span]
    # Softplus instead of ReLU, so that a probability that changes in the wrong direction still has a gradient.
    signed_change = ops.sign(target_change) * predicted_change
    edge_probability = SOFTPLUS_TEMPERATURE * ops.softplus(signed_change / SOFTPLUS_TEMPERATURE)
    is_edge = ops.abs(target_change)
    edge_term = -is_edge * ops.log(edge_probability + PROBABILITY_EPSILON)
    cross_entropy = edge_term - (1 - is_edge) * ops.log(1 - ops.abs(predicted_change) + PROBABILITY_EPSILON)
    total = ops.sum(ops.sum(cross_entropy, -1) * weights[:, span:] * weights[:, :-span])
    return total / ops.maximum(ops.sum(weights), 1)
