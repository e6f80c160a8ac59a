"""The ONNX operators of the layers that tf2onnx would convert to many small ones. Only inference is covered."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from sedlm_keras.exporters.onnx_conversion import convert_to_onnx, emit_operator
from sedlm_keras.layers import SEDLMRNN, ContextGRU, ConvolutionBlock, TeacherForcing
from sedlm_keras.layers.base import Tensor
from sedlm_keras.layers.convolution_block import BATCH_NORM_EPSILON
from sedlm_keras.models.backbone import Backbone

Call = Callable[..., Any]
LSTM_GATE_ORDER = (0, 3, 1, 2)  # ONNX has input, output, forget, cell; Keras has input, forget, cell, output


@contextmanager
def use_onnx_operators(model: keras.layers.Layer) -> Iterator[None]:
    """Inside, the layers of `model` can only be traced by `convert_to_onnx`, with the weights that they had before."""
    with ExitStack() as stack:
        for layer in model._flatten_layers():
            if type(layer) in REPLACEMENTS:
                method_name, create_method = REPLACEMENTS[type(layer)]
                setattr(layer, method_name, create_method(layer))
                stack.callback(delattr, layer, method_name)
        yield


def _swap_batch_and_time(x: Tensor) -> Tensor:
    return tf.transpose(x, (1, 0, 2))


def _emit_block(block: ConvolutionBlock, weights: Sequence[np.ndarray], x: Tensor, padding: int) -> Tensor:
    """Runs `block` on (batch, channels, bands, frames), with its batch normalization folded into the convolution."""
    kernel, gamma, beta, mean, variance = weights
    scale = gamma / np.sqrt(variance + BATCH_NORM_EPSILON)
    band_count = x.shape[2] + 2 * padding - kernel.shape[1] + 1
    inputs = [x, (kernel * scale).transpose(3, 2, 1, 0), beta - mean * scale]
    (x,) = emit_operator("Conv", inputs, [(None, block.channels, band_count, None)], pads=[padding] * 4)
    x = tf.nn.relu(x)
    if block.pool == 1:
        return x
    shape = (None, block.channels, band_count // block.pool, None)
    return emit_operator("MaxPool", [x], [shape], kernel_shape=[block.pool, 1], strides=[block.pool, 1])[0]


def _create_backbone_convolve(backbone: Backbone) -> Call:
    """With frames as the last axis, the vectorized kernels run on long rows, and no block transposes its input."""
    block_weights = [block.get_weights() for block in backbone.blocks]
    projection_weights = backbone.projection.get_weights() if backbone.projection else []

    def convolve(levels: Tensor, valid: Tensor, training: bool = False) -> Tensor:
        mask = tf.reshape(valid, (-1, 1, 1, tf.shape(valid)[1]))
        x = tf.expand_dims(tf.transpose(levels, (0, 2, 1)), 1)
        for index, (block, weights) in enumerate(zip(backbone.blocks, block_weights, strict=True)):
            x = _emit_block(block, weights, x * mask if index else x, padding=block.kernel_size // 2)
        if backbone.projection:
            kernel, *statistics = projection_weights
            kernel = kernel.reshape(1, x.shape[2], x.shape[1], -1)  # a convolution over all bands
            x = _emit_block(backbone.projection, [kernel, *statistics], x, padding=0)
        x = tf.reshape(tf.transpose(x * mask, (0, 2, 1, 3)), (tf.shape(valid)[0], backbone.output_width, -1))
        return tf.transpose(x, (0, 2, 1))

    return convolve


def _emit_gru(x: Tensor, state: Tensor, weights: Sequence[np.ndarray], backwards: bool = False) -> list[Tensor]:
    """Maps (frames, batch, inputs) and (1, batch, units) to all states (frames, 1, batch, units) and the last one."""
    kernel, recurrent_kernel, biases = weights
    units = len(recurrent_kernel)
    return emit_operator(
        "GRU",
        [x, kernel.T[None], recurrent_kernel.T[None], biases.reshape(1, -1), None, state],
        [(None, 1, None, units), (1, None, units)],
        hidden_size=units,
        linear_before_reset=1,
        direction="reverse" if backwards else "forward",
    )


def _create_gru_call(gru: ContextGRU) -> Call:
    weights = gru.get_weights()[:3]

    def call(features: Tensor, state: Tensor = None, training: bool = False) -> Tensor:
        initial_state = None if state is None else state[None]
        states, _ = _emit_gru(_swap_batch_and_time(features), initial_state, weights, gru.backwards)
        return _swap_batch_and_time(tf.squeeze(states, 1))

    return call


def _create_lstm_call(lstm: keras.layers.LSTM) -> Call:
    kernel, recurrent_kernel, bias = (
        np.concatenate([np.split(weight, 4, -1)[index] for index in LSTM_GATE_ORDER], -1).T[None]
        for weight in lstm.get_weights()
    )
    biases = np.concatenate([bias, np.zeros_like(bias)], -1)

    def call(sequences: Tensor, **_: Any) -> Tensor:
        x = _swap_batch_and_time(sequences)
        inputs = [x[::-1] if lstm.go_backwards else x, kernel, recurrent_kernel, biases]
        (states,) = emit_operator("LSTM", inputs, [(None, 1, None, lstm.units)], hidden_size=lstm.units)
        return _swap_batch_and_time(tf.squeeze(states, 1))

    return call


def _create_teacher_forcing_call(_: TeacherForcing) -> Call:
    """Inference has no targets, so the loop below takes the features alone."""
    return lambda features, **_: features


def _create_sedlm_rnn_call(rnn: SEDLMRNN) -> Call:
    """A `Scan` whose body is one GRU step on the features and the feedback, the output layer and the next feedback."""
    cell = rnn.cell
    weights = [
        np.concatenate([cell.kernel.numpy(), cell.feedback_kernel.numpy()]),
        cell.recurrent_kernel.numpy(),
        np.stack([cell.bias.numpy(), cell.recurrent_bias.numpy()]),
    ]

    def compute_step(state: Tensor, feedback: Tensor, features: Tensor, logit_offsets: Tensor) -> list[Tensor]:
        _, state = _emit_gru(tf.concat([features, feedback], -1), state, weights)
        logits = _multiply(state, cell.output_kernel) + logit_offsets
        return [state, feedback if cell.feedback == "none" else cell.compute_feedback(logits, feedback), logits]

    # Every value of the body has a leading axis of 1, as ONNX's GRU needs.
    input_sizes = (*cell.state_size, cell.kernel.shape[0], cell.classes)
    body = convert_to_onnx(compute_step, [tf.TensorSpec((1, None, size)) for size in input_sizes]).graph

    def call(inputs: Tensor, states: Sequence[Tensor] | None = None, training: bool = False) -> Any:
        initial_states = [state[None] for state in states or cell.get_initial_state(tf.shape(inputs)[0])]
        features = tf.expand_dims(_swap_batch_and_time(inputs), 1)
        direct_logits = _multiply(features, cell.direct_kernel) if cell.direct_path else 0 * features[..., :1]
        *final_states, logits = emit_operator(
            "Scan",
            [*initial_states, features, direct_logits + cell.output_bias],
            [*((1, None, size) for size in cell.state_size), (None, 1, None, cell.classes)],
            body=body,
            num_scan_inputs=2,
        )
        return _swap_batch_and_time(tf.squeeze(logits, 1)), [tf.squeeze(state, 0) for state in final_states]

    return call


def _multiply(x: Tensor, kernel: keras.Variable) -> Tensor:
    """TensorFlow would reshape `x` to a matrix and back."""
    return emit_operator("MatMul", [x, kernel], [(*x.shape[:-1], kernel.shape[1])])[0]


# For each layer class, the method that is replaced, and the factory of its replacement.
REPLACEMENTS: dict[type, tuple[str, Callable[[Any], Call]]] = {
    Backbone: ("convolve", _create_backbone_convolve),
    ContextGRU: ("call", _create_gru_call),
    keras.layers.LSTM: ("call", _create_lstm_call),
    TeacherForcing: ("call", _create_teacher_forcing_call),
    SEDLMRNN: ("call", _create_sedlm_rnn_call),
}
