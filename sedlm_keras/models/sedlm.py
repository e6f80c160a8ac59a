"""SEDLM (Drossos, Gharib, Magron and Virtanen, 2019): convolutions, then a cell that reads its previous output."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from sedlm_keras.layers import SEDLMRNN, ContextGRU, SEDLMCell, TeacherForcing
from sedlm_keras.layers.base import Tensor
from sedlm_keras.models.backbone import BackboneNetwork
from sedlm_keras.settings import ResolvedSettings

CELL_STATE_COUNT = 2


class SEDLMNetwork(BackboneNetwork):
    """The backbone, optional residual context GRUs, and the `SEDLMCell`."""

    def __init__(self, settings: ResolvedSettings, class_count: int, *, portable: bool = False) -> None:
        super().__init__(settings, portable=portable)
        spec = settings.network
        dtype = self.dtype_policy
        width = self.backbone.output_width
        direction_count = (1 if spec.causal else 2) if spec.context_units else 0
        self.context_grus = [
            ContextGRU(
                width // direction_count, backwards=index == 1, plain=portable, dtype=dtype, name=f"context_{index}"
            )
            for index in range(direction_count)
        ]
        self.teacher_forcing = TeacherForcing(class_count, dtype=dtype, name="teacher")
        cell = SEDLMCell(
            spec.rnn_units,
            class_count,
            feedback=spec.feedback,
            threshold=spec.feedback_threshold,
            memory=spec.memory,
            direct_path=spec.direct_path,
            dtype=dtype,
            name="cell",
        )
        self.rnn = SEDLMRNN(cell, plain=portable, dtype=dtype, name="loop")
        embedding_shape = (None, None, width)
        for layer in (*self.context_grus, self.teacher_forcing):
            layer.build(embedding_shape)
        self.rnn.build(self.teacher_forcing.compute_output_shape(embedding_shape))
        self.built = True

    @property
    def head_weights(self) -> list[keras.Variable]:
        cell = self.rnn.cell
        direct_kernels = [cell.direct_kernel] if cell.direct_path else []
        return [cell.feedback_kernel, *direct_kernels, cell.output_kernel, cell.output_bias]

    @property
    def encoder_weights(self) -> list[list[keras.Variable]]:
        return [[*self.backbone.convolution_weights, *(weight for gru in self.context_grus for weight in gru.weights)]]

    def add_context(self, embeddings: Tensor, training: bool = False) -> Tensor:
        """Returns the cell's input: (batch, frames, `backbone.output_width`)."""
        if not self.context_grus:
            return embeddings
        return embeddings + ops.concatenate([gru(embeddings, training=training) for gru in self.context_grus], -1)

    def compute_logits(self, embeddings: Tensor) -> Tensor:
        return self.rnn(self.teacher_forcing(self.add_context(embeddings)))[0]

    def call(self, inputs: Sequence[Tensor], training: bool = False) -> Tensor:
        packed = self.teacher_forcing(self.encode(inputs[0], training), *inputs[1:], training=training)
        return self.rnn(packed, training=training)[0]

    def get_initial_state(self, batch_size: Any) -> list[Tensor]:
        gru_states = [ops.zeros((batch_size, gru.units), self.compute_dtype) for gru in self.context_grus]
        return [*self.rnn.cell.get_initial_state(batch_size), *gru_states]

    def compute_step_logits(self, features: Tensor, states: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        context_frames = self.layout.convolution_frames
        x = self.backbone(features, training=False)[:, context_frames:-context_frames]
        contexts = [gru(x, state) for gru, state in zip(self.context_grus, states[CELL_STATE_COUNT:], strict=True)]
        logits, cell_states = self.rnn(self.teacher_forcing(sum(contexts, x)), states[:CELL_STATE_COUNT])
        return logits, [*cell_states, *(context[:, -1] for context in contexts)]
