"""The input layer of `SEDLMCell`."""

from typing import Any

import keras
from keras import ops

from sedlm_keras.layers.base import Layer, Shape, Tensor, get_static_size, register_layer


@register_layer()
class TeacherForcing(Layer):
    """Packs features and targets for `SEDLMCell`, and samples the frames whose targets are fed back.

    In training, each frame of each sequence is teacher-forced with probability `ratio`, a non-trainable weight that
    `ScheduledSampling` anneals. Sampling happens here because JAX cannot draw random numbers inside an RNN cell.
    The Keras mask of `features` is propagated.

    Args:
        classes: Number of classes.
        initial_ratio: Initial value of `ratio`, in [0, 1]. Defaults to 0.9.
        seed: Seed of the sampling. Defaults to a random one.

    Call arguments:
        features: (batch, frames, feature_count).
        truth: The ground-truth activities, (batch, frames, classes), which are binarized at 0.5. Outside training
            they are ignored, and may be omitted.

    Returns:
        (batch, frames, feature_count + classes + 1): the features, the targets and the teacher forcing flag.

    Example:
        >>> packed = TeacherForcing(classes=6)(features, targets)
    """

    def __init__(self, classes: int, *, initial_ratio: float = 0.9, seed: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.classes = classes
        self.initial_ratio = initial_ratio
        self.seed = seed
        self.supports_masking = True
        self.seed_generator = keras.random.SeedGenerator(seed)
        initializer = keras.initializers.Constant(initial_ratio)
        self.ratio = self.add_weight((), initializer, "float32", trainable=False, autocast=False, name="ratio")

    def build(self, features_shape: Shape) -> None:
        """No weight depends on the input shapes."""

    def call(self, features: Tensor, truth: Tensor = None, training: bool = False) -> Tensor:
        if not training or truth is None:
            return ops.pad(features, ((0, 0), (0, 0), (0, self.classes + 1)))
        is_forced = keras.random.uniform((*ops.shape(features)[:2], 1), seed=self.seed_generator) < self.ratio
        targets = ops.cast(truth > 0.5, features.dtype)
        return ops.concatenate([features, targets, ops.cast(is_forced, features.dtype)], -1)

    def compute_output_shape(self, features_shape: Shape) -> Shape:
        return *features_shape[:2], get_static_size(features_shape, 2, self) + self.classes + 1
