import numpy as np
import pytest
from keras import ops

from sedlm_keras.models import build_network
from tests.fakes import create_settings
from tests.support import MINIMAL_SETTINGS

pytestmark = pytest.mark.every_backend
FEATURES = np.random.default_rng(0).exponential(size=(6, 16, 32)).astype("float32")
TARGETS = np.zeros((6, 16, 2), "float32")


@pytest.fixture
def ensemble():
    overrides = {"network.members": 2, "network.cnn_dropout": 0, "network.feedback": "none"}
    return build_network(create_settings(MINIMAL_SETTINGS | overrides), 2)


def compute_logits(network, rows=slice(None), **options):
    inputs = tuple(ops.convert_to_tensor(array[rows]) for array in (FEATURES, TARGETS))
    return ops.convert_to_numpy(network(inputs, **options))


def test_every_weight_has_its_own_path(ensemble):
    assert len(ensemble.get_arrays()) == len(ensemble.weights) == 2 * len(ensemble.members[0].weights)


def test_inference_averages_the_logits_of_distinct_members(ensemble):
    first, second = map(compute_logits, ensemble.members)
    assert np.abs(first - second).max() > 0.01
    np.testing.assert_allclose(compute_logits(ensemble), (first + second) / 2, atol=1e-5)


def test_training_splits_the_batch_among_the_members(ensemble):
    logits = compute_logits(ensemble, training=True)
    for index, member in enumerate(ensemble.members):
        rows = slice(index, None, 2)
        np.testing.assert_allclose(logits[rows], compute_logits(member, rows, training=True), atol=1e-5)
