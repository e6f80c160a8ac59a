from itertools import groupby, product

import keras
import numpy as np
import pytest
from keras import ops
from scipy.special import softmax

from sedlm_keras import backend
from sedlm_keras.losses.ctc_loss import ctc_loss
from sedlm_keras.losses.token_loss import TokenLoss

pytestmark = pytest.mark.every_backend


def compute_loss(*arrays):
    dtypes = ("float32", "int32", "int32", "float32")
    return ops.convert_to_numpy(ctc_loss(*map(ops.convert_to_tensor, arrays, dtypes)))


def enumerate_alignments(logits, tokens, spans):
    """Returns the loss and its gradient, from the sum over every path."""
    probabilities = softmax(logits, -1)
    frames = range(len(logits))
    total = 0
    occupancy = np.zeros(logits.shape)
    for path in product(range(logits.shape[1]), repeat=len(logits)):
        emissions = [(token, list(group)) for token, group in groupby(frames, path.__getitem__) if token]
        if [token for token, _ in emissions] != list(tokens):
            continue
        if all(
            first <= group[0] and group[-1] <= last for (_, group), (first, last) in zip(emissions, spans, strict=True)
        ):
            probability = probabilities[frames, path].prod()
            total += probability
            occupancy[frames, path] += probability
    return (-np.log(total), probabilities - occupancy / total) if total else (0, occupancy)


@pytest.fixture(scope="module")
def hinted_batch():
    """Returns logits, targets, and the enumerated losses and gradients. The first sequence has no alignment."""
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 1, (12, 6, 3))
    targets = np.ones((12, 6, 4), "float32")
    targets[:, :3, 0] = rng.integers(1, 3, (12, 3))
    targets[:, :3, 1:3] = np.sort(rng.integers(6, size=(12, 3)))[..., None] + [-1, 1]
    targets[0, :3, 1:3] = 2
    results = map(enumerate_alignments, logits, targets[:, :3, 0], targets[:, :3, 1:3])
    return logits, targets, *map(np.array, zip(*results, strict=True))


def test_loss_without_hints_equals_the_keras_loss():
    logits = np.random.default_rng(0).normal(0, 2, (4, 30, 5)).astype("float32")
    tokens = np.array([[1, 2, 2, 4, 1], [3, 3, 3, 0, 0], [2, 0, 0, 0, 0], [0, 0, 0, 0, 0]], "int32")
    frame_counts = np.array([30, 17, 30, 9], "int32")
    spans = np.zeros((4, 5, 2))
    spans[..., 1] = frame_counts[:, None] - 1
    expected = ops.convert_to_numpy(ops.ctc_loss(tokens, logits, (tokens > 0).sum(1).astype("int32"), frame_counts))
    np.testing.assert_allclose(
        compute_loss(logits, tokens, spans, np.arange(30) < frame_counts[:, None]), expected, rtol=1e-4
    )


def test_loss_with_hints_equals_enumeration(hinted_batch):
    logits, targets, expected, _ = hinted_batch
    assert expected[0] == 0
    assert np.count_nonzero(expected) > 6
    np.testing.assert_allclose(
        compute_loss(logits, targets[:, :3, 0], targets[:, :3, 1:3], targets[..., 3]), expected, 1e-4
    )


def test_gradient_with_hints_equals_enumeration(hinted_batch):
    logits, targets, _, expected = hinted_batch
    table = keras.layers.Embedding(12, 18, weights=[logits.reshape(12, 18)])
    model = keras.Sequential([keras.Input((), dtype="int32"), table, keras.layers.Reshape((6, 3))])
    # The loss is a mean over 72 frames, so this step subtracts exactly the gradient of the sum.
    model.compile(keras.optimizers.SGD(72.0), TokenLoss(3), jit_compile=backend.uses_xla())
    model.train_on_batch(np.arange(12), targets, targets[..., 3])
    np.testing.assert_allclose(logits - table.get_weights()[0].reshape(logits.shape), expected, atol=1e-4)
