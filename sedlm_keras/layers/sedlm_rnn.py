"""A fast recurrent layer for `SEDLMCell`."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from sedlm_keras.layers.base import Layer, Shape, Tensor, register_layer
from sedlm_keras.layers.kernels.gru import recompute_states_with_gradients, scan_states, shift_states
from sedlm_keras.layers.sedlm_cell import RecurrentWeights, SEDLMCell


@register_layer("ThinLoop")
class SEDLMRNN(Layer):
    """A faster equivalent of `keras.layers.RNN(cell, return_sequences=True, return_state=True)` for an `SEDLMCell`.

    Only the ops that depend on the previous frame run inside the loop. The layer ignores Keras masks, and is
    differentiable only with `training=True`.

    Args:
        cell: An `SEDLMCell`, or its serialized config.
        plain: Whether to delegate to `keras.layers.RNN`, whose loop converters such as tf2onnx support. Defaults to
            False.

    Call arguments:
        inputs: The output of `TeacherForcing`, (batch, frames, feature_count + classes + 1).
        states: The cell's initial states. Defaults to zeros.

    Returns:
        The logits, (batch, frames, classes), and a list of the cell's final states.

    Example:
        >>> logits, states = SEDLMRNN(SEDLMCell(256, classes=6))(packed, training=True)
    """

    def __init__(self, cell: SEDLMCell | dict[str, Any], *, plain: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.cell = cell if isinstance(cell, SEDLMCell) else keras.layers.deserialize(cell)
        self.plain = plain
        if plain:
            self.stock = keras.layers.RNN(self.cell, return_sequences=True, return_state=True)

    def build(self, inputs_shape: Shape) -> None:
        if not self.cell.built:
            self.cell.build((inputs_shape[0], inputs_shape[2]))
        if self.plain:
            self.stock.build(inputs_shape)

    def call(
        self, inputs: Tensor, states: Sequence[Tensor] | None = None, training: bool = False
    ) -> tuple[Tensor, list[Tensor]]:
        initial_states = states or self.cell.get_initial_state(ops.shape(inputs)[0])
        if self.plain:
            logits, *final_states = self.stock(inputs, initial_state=list(initial_states), training=training)
            return logits, final_states
        gate_inputs, logit_offsets, teacher_inputs = self.cell.project_inputs(ops.transpose(inputs, (1, 0, 2)))
        weights = self.cell.get_recurrent_weights()
        frozen_weights = RecurrentWeights(*map(ops.stop_gradient, weights))
        loop_inputs = (gate_inputs, logit_offsets, teacher_inputs) if training else (gate_inputs, logit_offsets)

        def update_states(previous_states: Sequence[Tensor], *frame_inputs: Tensor) -> list[Tensor]:
            _, new_states = self.cell.compute_step(frozen_weights, previous_states, *frame_inputs)
            return new_states

        hidden_states, feedback = scan_states(update_states, initial_states, list(map(ops.stop_gradient, loop_inputs)))
        final_states = [hidden_states[-1], feedback[-1]]
        if training:
            initial_hidden_state, initial_feedback = initial_states
            gate_inputs = gate_inputs + ops.matmul(shift_states(feedback, initial_feedback), weights.feedback_kernel)
            previous_hidden_states = shift_states(hidden_states, initial_hidden_state)
            hidden_states = recompute_states_with_gradients(
                gate_inputs, previous_hidden_states, weights.recurrent_kernel, weights.recurrent_bias
            )
        logits = ops.matmul(hidden_states, weights.output_kernel) + logit_offsets
        return ops.transpose(logits, (1, 0, 2)), final_states
