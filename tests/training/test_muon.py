import keras
import numpy as np
import pytest
from keras import ops

from sedlm_keras.training.optimizers import MUON_UPDATE_RMS, Muon

pytestmark = pytest.mark.every_backend


def test_muon_orthogonalizes_kernel_updates_and_uses_adam_for_excluded_weights():
    kernel, head = (keras.Variable(np.zeros((3, 3, 4, 8), "float32"), name=name) for name in ("kernel", "head"))
    gradient = np.random.default_rng(0).standard_normal((3, 3, 4, 8)).astype("float32")
    Muon([head], learning_rate=1.0).apply([ops.convert_to_tensor(gradient)] * 2, [kernel, head])
    left_vectors, _, right_vectors = np.linalg.svd(gradient.reshape(36, 8), full_matrices=False)
    projected = left_vectors.T @ -kernel.numpy().reshape(36, 8) @ right_vectors.T / (MUON_UPDATE_RMS * 6)
    np.testing.assert_allclose(projected, np.diag(np.clip(projected.diagonal(), 0.65, 1.2)), atol=1e-3)
    np.testing.assert_allclose(head.numpy(), -np.sign(gradient), atol=0.01)
