"""The forward and backward passes of a GRU that applies its reset gate after the matrix product (`reset_after=True`).

Gates are in Keras's order: update, reset, candidate. Sequences are time-major: (frames, batch, features).
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from keras import ops

from sedlm_keras.backend import is_on_cpu, uses_xla
from sedlm_keras.layers.base import Tensor

MAX_FUSED_ROW_COUNT = 32
GPU_UNROLL_FACTOR = 4


def _uses_xla_on_gpu() -> bool:
    """Whether kernel launch overhead, and not arithmetic, dominates the time of a recurrent loop."""
    return uses_xla() and not is_on_cpu()


def multiply_matrices(x: Tensor, kernel: Tensor) -> Tensor:
    """Returns `x @ kernel`. For few rows on a GPU it is a reduction, which XLA fuses with the adjacent ops."""
    row_count = x.shape[0]  # None or symbolic while a model is built or exported
    if _uses_xla_on_gpu() and isinstance(row_count, int) and row_count <= MAX_FUSED_ROW_COUNT:
        return ops.sum(x[..., None] * kernel, -2)
    return x @ kernel


class GRUStep(NamedTuple):
    """The new state and the intermediate values of one step, each (batch, units)."""

    state: Tensor
    update: Tensor
    reset: Tensor
    candidate: Tensor
    recurrent_candidate: Tensor


def compute_gru_step(gate_inputs: Tensor, previous_state: Tensor, kernel: Tensor, bias: Tensor) -> GRUStep:
    """`gate_inputs` (batch, 3 * units) is the projected input. `kernel` and `bias` are the recurrent weights."""
    units = previous_state.shape[-1]
    recurrent = multiply_matrices(previous_state, kernel) + bias
    # XLA vectorizes one sigmoid over both gates, but not two separate ones that it has fused with their consumers.
    gates = ops.sigmoid(gate_inputs[..., : 2 * units] + recurrent[..., : 2 * units])
    update = gates[..., :units]
    reset = gates[..., units:]
    candidate = ops.tanh(gate_inputs[..., 2 * units :] + reset * recurrent[..., 2 * units :])
    state = candidate + update * (previous_state - candidate)
    return GRUStep(state, update, reset, candidate, recurrent[..., 2 * units :])


def scan_states(
    step_function: Callable[..., Sequence[Tensor]],
    initial_states: Sequence[Tensor],
    inputs: Sequence[Tensor],
    backwards: bool = False,
) -> list[Tensor]:
    """Runs `step_function(states, *frame_inputs) -> states` over time, and returns each state stacked over frames."""

    def run_step(carry: Sequence[Tensor], frame_inputs: Sequence[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        # TensorFlow's scan stacks only outputs that have the shape of the carry.
        states = list(step_function(carry, *frame_inputs))
        return states, states

    return _scan_outputs(run_step, list(initial_states), list(inputs), backwards)


def _scan_outputs(
    step_function: Callable[..., Any], carry: list[Tensor], inputs: list[Tensor], backwards: bool
) -> list[Tensor]:
    unroll_factor = GPU_UNROLL_FACTOR if _uses_xla_on_gpu() else 1
    _, outputs = ops.scan(step_function, carry, inputs, reverse=backwards, unroll=unroll_factor)
    return list(outputs)


def shift_states(states: Tensor, initial_state: Tensor, backwards: bool = False) -> Tensor:
    """Returns the state that each frame's step received: `states` delayed by one step, after `initial_state`."""
    return ops.concatenate([states[1:], initial_state[None]] if backwards else [initial_state[None], states[:-1]])


def recompute_states_with_gradients(
    gate_inputs: Tensor, previous_states: Tensor, kernel: Tensor, bias: Tensor, backwards: bool = False
) -> Tensor:
    """Recomputes, for all frames in parallel and differentiably, the states of a loop that ran without gradients.

    Automatic differentiation of this single step gives the weight gradients as a few large matrix products. It omits
    the dependence of each state on the previous one, which a custom gradient adds with one small product per frame.
    """
    units = previous_states.shape[-1]
    flat_states = ops.reshape(previous_states, (-1, units))
    step = compute_gru_step(ops.reshape(gate_inputs, (-1, 3 * units)), flat_states, kernel, bias)
    # The partial derivatives of the new state with respect to each gate's pre-activation.
    candidate_derivative = (1 - step.update) * (1 - step.candidate * step.candidate)
    update_derivative = (flat_states - step.candidate) * step.update * (1 - step.update)
    reset_derivative = candidate_derivative * step.recurrent_candidate * step.reset * (1 - step.reset)
    derivatives = [update_derivative, reset_derivative, candidate_derivative * step.reset, step.update]
    derivatives = [ops.stop_gradient(ops.reshape(derivative, ops.shape(previous_states))) for derivative in derivatives]
    transposed_kernel = ops.stop_gradient(ops.transpose(kernel))
    attach_gradient = _create_bptt_identity(reverse=not backwards)
    return attach_gradient(ops.reshape(step.state, ops.shape(previous_states)), transposed_kernel, *derivatives)


def _create_bptt_identity(reverse: bool) -> Callable[..., Tensor]:
    """Returns an identity function on the states whose gradient performs backpropagation through time (BPTT)."""

    @ops.custom_gradient
    def attach_gradient(
        states: Tensor, transposed_kernel: Tensor, *derivatives: Tensor
    ) -> tuple[Tensor, Callable[..., Any]]:
        def backpropagate_frame(carry: list[Tensor], frame: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
            output_gradient, *gate_derivatives, update = frame
            state_gradient = carry[0] + output_gradient
            direct_gradient = state_gradient * update
            gate_gradients = ops.concatenate([state_gradient * derivative for derivative in gate_derivatives], -1)
            return [direct_gradient + multiply_matrices(gate_gradients, transposed_kernel)], [state_gradient]

        def compute_gradients(*positional: Tensor, upstream: Tensor = None) -> tuple[Tensor, ...]:
            upstream = positional[0] if upstream is None else upstream  # torch passes it as a keyword
            carry = [ops.zeros_like(upstream[0])]
            (state_gradients,) = _scan_outputs(backpropagate_frame, carry, [upstream, *derivatives], reverse)
            return state_gradients, *(ops.zeros_like(constant) for constant in (transposed_kernel, *derivatives))

        return states, compute_gradients

    return attach_gradient
