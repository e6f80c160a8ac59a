"""An ensemble of networks that train independently and predict together."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from sedlm_keras.layers.base import Tensor
from sedlm_keras.models.network import Network


class Ensemble(Network):
    """In training, a batch is split among the members round-robin. In inference, their logits are averaged."""

    def __init__(self, build_member: Callable[[], Network], member_count: int) -> None:
        # The first member's weights have a single network's paths, so that either can be fine-tuned from the other.
        members = [build_member()]
        for index in range(1, member_count):
            with keras.name_scope(f"member_{index}"):
                members.append(build_member())
        # `compile` reads the model's dtype policy to decide on loss scaling.
        super().__init__(name="ensemble", dtype=members[0].dtype_policy, autocast=False)
        self.members = members
        self.layout = members[0].layout
        self.built = True

    @property
    def head_weights(self) -> list[keras.Variable]:
        return [weight for member in self.members for weight in member.head_weights]

    @property
    def input_weights(self) -> list[keras.Variable]:
        return [weight for member in self.members for weight in member.input_weights]

    @property
    def encoder_weights(self) -> list[list[keras.Variable]]:
        return [weights for member in self.members for weights in member.encoder_weights]

    def adapt(self, features: np.ndarray, targets: np.ndarray) -> None:
        for member in self.members:
            member.adapt(features, targets)

    def call(self, inputs: Sequence[Tensor], training: bool = False) -> Tensor:
        member_count = len(self.members)
        if not training:
            return sum(member(inputs, training=False) for member in self.members) / member_count
        logits = [
            member(tuple(tensor[index::member_count] for tensor in inputs), training=True)
            for index, member in enumerate(self.members)
        ]
        return ops.reshape(ops.stack(logits, 1), (-1, *logits[0].shape[1:]))

    def normalize(self, features: Tensor) -> Tensor:
        return ops.concatenate([member.normalize(features) for member in self.members], -1)

    def convolve(self, levels: Tensor) -> Tensor:
        return ops.concatenate([member.convolve(part) for member, part in self._split_by_member(levels)], -1)

    def compute_logits(self, embeddings: Tensor) -> Tensor:
        logits = [member.compute_logits(part) for member, part in self._split_by_member(embeddings)]
        return sum(logits) / len(logits)

    def _split_by_member(self, x: Tensor) -> Iterable[tuple[Network, Tensor]]:
        return zip(self.members, ops.split(x, len(self.members), -1), strict=True)

    def get_initial_state(self, batch_size: Any) -> list[Tensor]:
        return [state for member in self.members for state in member.get_initial_state(batch_size)]

    def compute_step_logits(self, features: Tensor, states: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        state_count = len(states) // len(self.members)
        logits = []
        next_states = []
        for index, member in enumerate(self.members):
            member_states = states[index * state_count : (index + 1) * state_count]
            member_logits, member_states = member.compute_step_logits(features, member_states)
            logits.append(member_logits)
            next_states += member_states
        return sum(logits) / len(logits), next_states
