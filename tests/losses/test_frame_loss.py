import numpy as np
import pytest
from keras import ops
from scipy.special import expit, logit

from sedlm_keras.losses.frame_loss import FrameLoss

pytestmark = pytest.mark.every_backend


def evaluate_loss(loss, targets, logits, weights):
    return float(loss(*(ops.convert_to_tensor(array, "float32") for array in (targets, logits, weights))))


def compute_cross_entropy(targets, logits):
    return -np.log(np.where(targets, expit(logits), expit(-logits))).sum(-1).mean()


def test_presence_term_uses_the_maximum_over_unmasked_frames():
    logits = np.random.default_rng(0).standard_normal((2, 7, 3))
    targets = (np.random.default_rng(1).standard_normal((2, 7, 3)) > 1).astype(float)
    weights = np.ones((2, 7))
    weights[:, 5:] = 0
    logits[:, 5:] = 9
    targets[:, 6] = 1
    frame_term = compute_cross_entropy(targets[:, :5], logits[:, :5])
    presence_term = compute_cross_entropy(targets[:, :5].max(1), logits[:, :5].max(1))
    actual = evaluate_loss(FrameLoss(presence_weight=0.3), targets, logits, weights)
    assert actual == pytest.approx(frame_term + 0.3 * presence_term, 1e-5)


def test_edge_term_scores_onsets_and_offsets_in_unmasked_frames():
    logits = logit([[0.1, 0.3, 0.8, 0.9, 0.6, 0.2, 0.99]])[..., None]
    targets = np.array([[0, 0, 1, 1, 1, 0, 0]])[..., None]
    weights = np.array([[1] * 6 + [0]])
    likelihoods = [1 - 0.2, 0.5, 1 - 0.1, 1 - 0.3, 0.4]  # no edge, the onset, no edge twice, and the offset
    total = evaluate_loss(FrameLoss(edge_weight=2), targets, logits, weights)
    edge_term = total - evaluate_loss(FrameLoss(), targets, logits, weights)
    assert edge_term == pytest.approx(-2 * np.log(likelihoods).sum() / 6, 0.01)
