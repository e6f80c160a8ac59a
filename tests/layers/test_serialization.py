from pathlib import Path

import keras
import numpy as np
import pytest
from keras import ops

from sedlm_keras import layers
from sedlm_keras.layers.kernels import gru
from tests.layers.support import ALL_CELL_OPTIONS, CLASS_COUNT, assert_close, generate_normal, randomize_weights

pytestmark = pytest.mark.every_backend
SAVED_MODELS = Path(__file__).parent / "saved_models"


@pytest.mark.parametrize(
    ("layer_class", "options", "input_shapes"),
    [
        (layers.ConvolutionBlock, {"channels": 32, "kernel_size": 1, "pool": 1, "dropout": 0.5}, [(2, 9, 4, 3)]),
        (layers.FrameDropout, {"rate": 0.5}, [(2, 9, 4)]),
        (layers.SpecAugment, {"bands": 2, "frames": 3, "contrast": 0.3}, [(2, 9, 4)]),
        (layers.TeacherForcing, {"classes": 1, "initial_ratio": 0.5}, [(4, 9, 4), (4, 9, 1)]),
    ],
)
def test_restoring_variables_restores_the_random_state(layer_class, options, input_shapes):
    layer = layer_class(**options)

    def sample_output():
        return ops.convert_to_numpy(layer(*(generate_normal(*shape) for shape in input_shapes), training=True))

    first_output = sample_output()
    checkpoint = [variable.numpy() for variable in layer.variables]
    second_output = sample_output()
    for variable, value in zip(layer.variables, checkpoint, strict=True):
        variable.assign(value)
    assert not np.array_equal(first_output, second_output)
    np.testing.assert_array_equal(sample_output(), second_output)


def test_model_of_all_layers_round_trips_through_keras_file(tmp_path, monkeypatch):
    monkeypatch.setattr(
        gru, "is_on_cpu", lambda: False
    )  # the GPU implementation reads the batch size, which is dynamic
    waveform = keras.Input((1000,))
    targets = keras.Input((14, CLASS_COUNT))
    power = layers.MelSpectrogram(sample_rate=8000, window=128, hop=64, bands=8, min_hz=0, max_hz=4000)(waveform)
    levels, mask = layers.LogMelNormalization(relative=True)(power)
    levels = layers.SpecAugment(bands=2, frames=3, contrast=0.1)(levels)
    x = layers.ConvolutionBlock(4, kernel_size=3, pool=8, dropout=0.1)(ops.expand_dims(levels, -1), mask)
    x = layers.FrameDropout(0.1)(layers.ContextGRU(4, backwards=True)(ops.squeeze(x, 2)))
    packed = layers.TeacherForcing(CLASS_COUNT, initial_ratio=0.4)(x, targets)
    keras_rnn = keras.layers.RNN(layers.SEDLMCell(5, CLASS_COUNT, **ALL_CELL_OPTIONS), return_sequences=True)
    sedlm_rnn = layers.SEDLMRNN(layers.SEDLMCell(5, CLASS_COUNT))
    model = keras.Model([waveform, targets], [keras_rnn(packed), sedlm_rnn(packed)[0]])
    randomize_weights(model)
    model.save(tmp_path / "model.keras")
    inputs = [generate_normal(2, 1000), np.zeros((2, 14, CLASS_COUNT), "float32")]
    assert_close(keras.saving.load_model(tmp_path / "model.keras")(inputs), model(inputs), 1e-6)


def test_keras_file_of_the_first_release_loads_with_its_weights():
    """The file contains every layer, under the class names and weight paths of that release."""
    model = keras.saving.load_model(SAVED_MODELS / "version_1.keras")
    expected = np.load(SAVED_MODELS / "version_1.npz")
    assert_close(model([expected["waveform"], np.zeros((1, 14, CLASS_COUNT), "float32")]), expected["logits"])
