"""The recurrent cell of SEDLM (Drossos, Gharib, Magron and Virtanen, 2019)."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from keras import ops

from sedlm_keras.layers.base import Layer, Shape, Tensor, get_static_size, register_layer
from sedlm_keras.layers.kernels.gru import compute_gru_step, multiply_matrices


class RecurrentWeights(NamedTuple):
    """The weights that are needed inside the loop over frames."""

    recurrent_kernel: Tensor
    recurrent_bias: Tensor
    feedback_kernel: Tensor
    output_kernel: Tensor


@register_layer()
class SEDLMCell(Layer):
    """An autoregressive GRU cell: it is conditioned on the previous frame's class activities, and outputs logits.

    In training, where a frame's teacher forcing flag is 1, the *next* frame receives that frame's targets. Otherwise
    it receives the cell's prediction. No gradient flows through either. `keras.layers.RNN` handles masks.

    Args:
        units: Size of the GRU's hidden state.
        classes: Number of classes.
        feedback: What is fed back of a prediction: "hard" (the default) for 1 where the probability exceeds
            `threshold` and 0 elsewhere, "soft" for the probability, or "none" to disable all feedback.
        threshold: The probability threshold of hard feedback, in (0, 1). Defaults to 0.5.
        memory: Whether to also feed back the classes that ended most recently, which persist through the silence
            after them. Defaults to False.
        direct_path: Whether to add a linear skip connection from the features to the logits. Defaults to False.

    Call arguments:
        inputs: One frame of the output of `TeacherForcing`, (batch, feature_count + classes + 1): the features, the
            targets and the teacher forcing flag.
        states: The hidden state, (batch, units), and the feedback, (batch, classes) or with `memory`
            (batch, 2 * classes). Both are initially zero.

    Returns:
        The logits, (batch, classes), and the new states.

    Example:
        >>> packed = TeacherForcing(classes=6)(features, targets)
        >>> logits = keras.layers.RNN(SEDLMCell(units=256, classes=6), return_sequences=True)(packed)
    """

    def __init__(
        self,
        units: int,
        classes: int,
        *,
        feedback: str = "hard",
        threshold: float = 0.5,
        memory: bool = False,
        direct_path: bool = False,
        **kwargs: Any,
    ) -> None:
        if feedback not in ("hard", "soft", "none"):
            raise ValueError(f"`feedback` must be 'hard', 'soft' or 'none'. Received: feedback={feedback!r}")
        super().__init__(**kwargs)
        self.units = units
        self.classes = classes
        self.feedback = feedback
        self.threshold = threshold
        self.memory = memory
        self.direct_path = direct_path
        self.state_size = [units, classes * (1 + memory)]
        self.output_size = classes

    def build(self, input_shape: Shape) -> None:
        feature_count = get_static_size(input_shape, -1, self) - self.classes - 1
        if feature_count < 1:
            raise ValueError(
                f"The input must be the output of TeacherForcing(classes={self.classes}), whose last axis has more "
                f"than {self.classes + 1} values. Received shape: {input_shape}"
            )
        gate_size = 3 * self.units
        self.kernel = self.add_weight((feature_count, gate_size), name="kernel")
        self.bias = self.add_weight((gate_size,), "zeros", name="bias")
        self.recurrent_kernel = self.add_weight((self.units, gate_size), "orthogonal", name="recurrent_kernel")
        self.recurrent_bias = self.add_weight((gate_size,), "zeros", name="recurrent_bias")
        self.feedback_kernel = self.add_weight((self.state_size[1], gate_size), name="feedback_kernel")
        self.output_kernel = self.add_weight((self.units, self.classes), name="output_kernel")
        self.output_bias = self.add_weight((self.classes,), "zeros", name="output_bias")
        if self.direct_path:
            self.direct_kernel = self.add_weight((feature_count, self.classes), "zeros", name="direct_kernel")

    def get_recurrent_weights(self) -> RecurrentWeights:
        """Returns the weights that `compute_step` needs, as tensors."""
        return RecurrentWeights(*(ops.convert_to_tensor(getattr(self, name)) for name in RecurrentWeights._fields))

    def project_inputs(self, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Computes the terms that do not depend on the state, for one frame or for a whole sequence.

        Returns:
            The gate inputs (..., 3 * units), the logit offsets (..., classes), and the teacher inputs
            (..., classes + 1), which are the targets and the teacher forcing flag.
        """
        features = inputs[..., : -self.classes - 1]
        teacher_inputs = inputs[..., -self.classes - 1 :]
        if self.direct_path:
            direct_logits = ops.matmul(features, self.direct_kernel)
        else:
            direct_logits = ops.zeros_like(teacher_inputs[..., 1:])
        return ops.matmul(features, self.kernel) + self.bias, direct_logits + self.output_bias, teacher_inputs

    def compute_step(
        self,
        weights: RecurrentWeights,
        states: Sequence[Tensor],
        gate_inputs: Tensor,
        logit_offsets: Tensor,
        teacher_inputs: Tensor = None,
    ) -> tuple[Tensor, list[Tensor]]:
        """Returns one frame's logits and new states. Without `teacher_inputs`, the prediction is always fed back."""
        previous_state, feedback = states
        gate_inputs = gate_inputs + multiply_matrices(feedback, weights.feedback_kernel)
        step = compute_gru_step(gate_inputs, previous_state, weights.recurrent_kernel, weights.recurrent_bias)
        # This equals `step.state`. A second expression gives the gates a second consumer: with only one, XLA would
        # fuse them into it, and that loop is twice as slow.
        output = step.update * previous_state + (1 - step.update) * step.candidate
        logits = multiply_matrices(output, weights.output_kernel) + logit_offsets
        if self.feedback != "none":
            feedback = self.compute_feedback(ops.stop_gradient(logits), feedback, teacher_inputs)
        return logits, [step.state, feedback]

    def compute_feedback(self, logits: Tensor, previous_feedback: Tensor, teacher_inputs: Tensor = None) -> Tensor:
        """Returns the feedback state that follows one frame's `logits`, for hard or soft feedback."""
        if self.feedback == "soft":
            activities = ops.sigmoid(logits)
        else:
            activities = ops.cast(logits > math.log(self.threshold / (1 - self.threshold)), logits.dtype)
        if teacher_inputs is not None:
            is_forced = teacher_inputs[..., -1:] > 0
            activities = ops.where(is_forced, ops.stop_gradient(teacher_inputs[..., :-1]), activities)
        if not self.memory:
            return activities
        was_active = previous_feedback[..., : self.classes] > 0.5
        has_ended = ops.cast(ops.logical_and(was_active, activities <= 0.5), logits.dtype)
        last_ended = has_ended + (1 - ops.max(has_ended, -1, keepdims=True)) * previous_feedback[..., self.classes :]
        return ops.concatenate([activities, last_ended], -1)

    def call(self, inputs: Tensor, states: Sequence[Tensor], training: bool = False) -> tuple[Tensor, list[Tensor]]:
        gate_inputs, logit_offsets, teacher_inputs = self.project_inputs(inputs)
        weights = self.get_recurrent_weights()
        return self.compute_step(weights, states, gate_inputs, logit_offsets, teacher_inputs if training else None)

    def get_initial_state(self, batch_size: Any = None) -> list[Tensor]:
        return [ops.zeros((batch_size, size), self.compute_dtype) for size in self.state_size]
