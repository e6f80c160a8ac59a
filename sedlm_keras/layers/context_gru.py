"""A fast unidirectional GRU."""

from typing import Any

import keras
from keras import ops

from sedlm_keras.layers.base import Layer, Shape, Tensor, register_layer
from sedlm_keras.layers.kernels.gru import compute_gru_step, recompute_states_with_gradients, scan_states, shift_states


@register_layer()
class ContextGRU(Layer):
    """A faster equivalent of `keras.layers.GRU(units, return_sequences=True)`.

    It ignores Keras masks, and is differentiable only with `training=True`.

    Args:
        units: Size of the hidden state.
        backwards: Whether to process the frames from last to first. The outputs keep the input's frame order.
            Defaults to False.
        plain: Whether to delegate to `keras.layers.GRU`, whose weights have the same shapes and order. Defaults to
            False.

    Call arguments:
        features: (batch, frames, feature_count).
        state: The initial state, (batch, units). Defaults to zeros.

    Returns:
        The hidden state at each frame, (batch, frames, units).

    Example:
        >>> future_context = ContextGRU(48, backwards=True)(features, training=True)
    """

    def __init__(self, units: int, *, backwards: bool = False, plain: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.backwards = backwards
        self.plain = plain

    def build(self, features_shape: Shape) -> None:
        if self.plain:
            self.stock = keras.layers.GRU(
                self.units, return_sequences=True, go_backwards=self.backwards, use_cudnn=False
            )
            self.stock.build(features_shape)
            return
        self.kernel = self.add_weight((features_shape[-1], 3 * self.units), name="kernel")
        self.recurrent_kernel = self.add_weight((self.units, 3 * self.units), "orthogonal", name="recurrent_kernel")
        self.bias = self.add_weight((2, 3 * self.units), "zeros", name="bias")

    def call(self, features: Tensor, state: Tensor = None, training: bool = False) -> Tensor:
        if state is None:
            state = ops.zeros((ops.shape(features)[0], self.units), self.compute_dtype)
        if self.plain:
            hidden_states = self.stock(features, initial_state=[state])
            return ops.flip(hidden_states, 1) if self.backwards else hidden_states
        gate_inputs = ops.matmul(ops.transpose(features, (1, 0, 2)), self.kernel) + self.bias[0]
        kernel = ops.convert_to_tensor(self.recurrent_kernel)
        bias = self.bias[1]
        frozen_kernel, frozen_bias, frozen_inputs = map(ops.stop_gradient, (kernel, bias, gate_inputs))

        def update_states(states: list[Tensor], frame_inputs: Tensor) -> list[Tensor]:
            return [compute_gru_step(frame_inputs, states[0], frozen_kernel, frozen_bias).state]

        (hidden_states,) = scan_states(update_states, [state], [frozen_inputs], self.backwards)
        if training:
            previous_states = shift_states(hidden_states, state, self.backwards)
            hidden_states = recompute_states_with_gradients(gate_inputs, previous_states, kernel, bias, self.backwards)
        return ops.transpose(hidden_states, (1, 0, 2))
