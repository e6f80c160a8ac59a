"""Random inputs, comparisons and gradient measurement for the layer tests."""

from typing import NamedTuple

import keras
import numpy as np
from keras import ops

from sedlm_keras import backend

CLASS_COUNT = 3
FEATURE_COUNT = 4
ALL_CELL_OPTIONS = {"feedback": "soft", "memory": True, "direct_path": True}


def generate_normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype("float32")


def generate_packed_inputs(frame_count=11):
    """Returns random features, targets and teacher forcing flags, packed as by `TeacherForcing`."""
    teacher_inputs = np.random.default_rng(1).random((2, frame_count, CLASS_COUNT + 1)) < 0.5
    return np.concatenate([generate_normal(2, frame_count, FEATURE_COUNT), teacher_inputs], -1).astype("float32")


def randomize_weights(layer):
    for seed, weight in enumerate(layer.trainable_weights):
        weight.assign(0.5 * generate_normal(*weight.shape, seed=seed))


def assert_close(actual, expected, tolerance=1e-4):
    """Compares nested tensors. `tolerance` is relative to the largest magnitude in each expected tensor."""
    for actual_tensor, expected_tensor in zip(keras.tree.flatten(actual), keras.tree.flatten(expected), strict=True):
        expected_array = ops.convert_to_numpy(expected_tensor)
        absolute_tolerance = tolerance * np.abs(expected_array).max()
        np.testing.assert_allclose(ops.convert_to_numpy(actual_tensor), expected_array, rtol=0, atol=absolute_tolerance)


class TrainingStep(NamedTuple):
    output: np.ndarray
    gradients: list[np.ndarray]  # of the input, and then of each trainable weight
    statistics: list[np.ndarray]  # the non-trainable weights after the step


class GradientProbe(keras.Model):
    """Holds the input as a trainable weight, and returns a random linear function of the layer's output."""

    def __init__(self, layer, apply_layer, x):
        super().__init__()
        self.layer = layer
        self.apply_layer = apply_layer
        self.x = self.add_weight(x.shape, keras.initializers.Constant(x))
        output_shape = ops.shape(apply_layer(ops.convert_to_tensor(x)))
        self.recorded_output = self.add_weight(output_shape, "zeros", trainable=False)
        self.built = True

    def call(self, _):
        output = self.apply_layer(ops.convert_to_tensor(self.x))
        self.recorded_output.assign(ops.stop_gradient(output))
        coefficients = generate_normal(*self.recorded_output.shape, seed=9)
        return ops.reshape(ops.sum(ops.multiply(output, coefficients)), (1, 1))


def run_training_step(layer, x, *arguments):
    """Measures the gradients as `fit` computes them, from one SGD step with a learning rate of 1."""

    def apply_layer(inputs):
        return keras.tree.flatten(layer(inputs, *map(ops.convert_to_tensor, arguments), training=True))[0]

    probe = GradientProbe(layer, apply_layer, x)
    randomize_weights(layer)
    for statistic in layer.non_trainable_weights:
        statistic.assign(ops.zeros(statistic.shape))
    weights = [probe.x, *layer.trainable_weights]
    initial_values = [weight.numpy() for weight in weights]
    probe.compile(keras.optimizers.SGD(1.0), lambda _, output: output, jit_compile=backend.uses_xla())
    probe.train_on_batch(np.zeros((1, 1)), np.zeros((1, 1)))
    gradients = [value - weight.numpy() for value, weight in zip(initial_values, weights, strict=True)]
    statistics = [weight.numpy() for weight in layer.non_trainable_weights]
    return TrainingStep(probe.recorded_output.numpy(), gradients, statistics)
