import keras
import pytest

from sedlm_keras.layers import SEDLMRNN, SEDLMCell
from sedlm_keras.layers.kernels import gru
from tests.layers.support import ALL_CELL_OPTIONS, CLASS_COUNT, assert_close, generate_packed_inputs, run_training_step

pytestmark = pytest.mark.every_backend


@pytest.mark.parametrize("options", [{}, ALL_CELL_OPTIONS], ids=str)
def test_gradients_match_autodiff_of_keras_rnn(options):
    reference = keras.layers.RNN(SEDLMCell(5, CLASS_COUNT, **options), return_sequences=True)
    layer = SEDLMRNN(SEDLMCell(5, CLASS_COUNT, **options))
    packed = generate_packed_inputs()
    assert_close(run_training_step(layer, packed), run_training_step(reference, packed))


def test_gpu_implementation_matches_cpu_implementation(monkeypatch):
    def run_on_device(is_cpu):
        monkeypatch.setattr(gru, "is_on_cpu", lambda: is_cpu)
        return run_training_step(SEDLMRNN(SEDLMCell(5, CLASS_COUNT, **ALL_CELL_OPTIONS)), generate_packed_inputs())

    assert_close(run_on_device(is_cpu=False), run_on_device(is_cpu=True))
