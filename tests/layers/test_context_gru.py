import pytest

from sedlm_keras.layers import ContextGRU
from tests.layers.support import assert_close, generate_normal, run_training_step

pytestmark = pytest.mark.every_backend


@pytest.mark.parametrize("backwards", [False, True])
def test_output_and_gradients_match_keras_gru(backwards):
    features = generate_normal(2, 9, 4)
    expected = run_training_step(ContextGRU(5, backwards=backwards, plain=True), features)
    actual = run_training_step(ContextGRU(5, backwards=backwards), features)
    assert_close(actual.output, expected.output)
    assert_close(actual.gradients, expected.gradients)
