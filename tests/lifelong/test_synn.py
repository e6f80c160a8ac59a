import random

import keras
import numpy as np
import pytest

from sedlm_keras.lifelong import synn
from sedlm_keras.lifelong.transformer import LearnerConfig
from tests.lifelong.support import generate_datasets

pytestmark = pytest.mark.every_backend


@pytest.fixture(autouse=True)
def shorten_training(monkeypatch):
    monkeypatch.setattr(synn, "EXAMPLES_PER_ROUND", 2 * synn.BATCH_SIZE)
    monkeypatch.setattr(synn, "TARGET_EPOCH_COUNT", 0)


def fit_kernel(seed):
    spectrograms, labels = generate_datasets(1)["0"]
    _, class_indices = np.unique(labels, return_inverse=True)
    return synn.NetworkTransformer.fit(spectrograms, class_indices, LearnerConfig(method="synn"), seed).arrays["kernel"]


def test_fit_preserves_the_global_random_state():
    keras.utils.set_random_seed(1)
    expected = (random.random(), np.random.random())
    keras.utils.set_random_seed(1)
    fit_kernel(seed=0)
    assert (random.random(), np.random.random()) == expected


def test_weights_depend_only_on_the_seed_argument():
    keras.utils.set_random_seed(1)
    expected = fit_kernel(seed=0)
    keras.utils.set_random_seed(2)
    np.testing.assert_array_equal(fit_kernel(seed=0), expected)
    assert not np.allclose(fit_kernel(seed=1), expected)
