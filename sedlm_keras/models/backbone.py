"""The normalization and the convolutional encoder that every network starts with."""

from abc import abstractmethod
from functools import partial
from typing import Any

import keras
import numpy as np
from keras import ops

from sedlm_keras import backend
from sedlm_keras.layers import ConvolutionBlock, FrameDropout, LogMelNormalization, SpecAugment
from sedlm_keras.layers.base import Tensor
from sedlm_keras.models.network import Network
from sedlm_keras.models.window_layout import WindowLayout
from sedlm_keras.settings import ResolvedSettings
from sedlm_keras.settings.resolved import AugmentationSpec, FeatureSpec, NetworkSpec

MAX_CACHED_CHANNELS = 255  # the kernels of a wider block alone fill the CPU's cache
MIN_PRIOR = 1e-3


class Backbone(keras.layers.Layer):
    """Maps linear band power (batch, frames, bands) to embeddings (batch, frames, `output_width`).

    The layers are built from shapes, which is seconds faster than tracing a call.
    """

    def __init__(
        self, features: FeatureSpec, network: NetworkSpec, augmentation: AugmentationSpec, *, portable: bool, dtype: str
    ) -> None:
        super().__init__(dtype=dtype, autocast=False)
        # Inference on one sequence at a time keeps the activations in the CPU's cache.
        self.maps_over_batch = (
            not portable and backend.is_on_cpu() and backend.uses_xla() and max(network.channels) <= MAX_CACHED_CHANNELS
        )
        self.normalization = LogMelNormalization(
            relative=features.level != "absolute", logarithm=not features.ready_made, name="scale"
        )
        masks = {
            "bands": augmentation.mask_bands,
            "frames": augmentation.mask_frames,
            "contrast": augmentation.contrast,
        }
        self.spec_augment = SpecAugment(**masks) if any(masks.values()) else None
        create_block = partial(ConvolutionBlock, plain=portable, dtype=dtype)
        self.blocks = [
            create_block(
                channels, kernel_size=network.kernel_size, pool=pool, dropout=network.cnn_dropout, name=f"block_{index}"
            )
            for index, (channels, pool) in enumerate(zip(network.channels, network.pools, strict=True))
        ]
        self.dropout = FrameDropout(network.rnn_dropout, dtype=dtype)

        shape: Any = (None, None, features.bands, 1)
        self.normalization.build(shape[:3])
        for block in self.blocks:
            block.build(shape)
            shape = block.compute_output_shape(shape)
        self.output_width = shape[2] * shape[3]
        self.projection = None
        if network.context_units:
            self.projection = create_block(network.context_units, kernel_size=1, pool=1, name="squeeze")
            self.projection.build((None, None, 1, self.output_width))
            self.output_width = network.context_units
        self.built = True

    @property
    def convolution_weights(self) -> list[keras.Variable]:
        return [weight for block in (*self.blocks, self.projection) if block for weight in block.weights]

    def call(self, features: Tensor, training: bool = False) -> Tensor:
        levels, valid = self.normalization(features)
        return self.convolve(levels, valid, training)

    def convolve(self, levels: Tensor, valid: Tensor, training: bool = False) -> Tensor:
        if self.maps_over_batch and not training and levels.shape[0] != 1:
            return ops.map(self._convolve_sequence, (levels, valid))
        return self._convolve(levels, valid, training)

    def _convolve_sequence(self, sequence: tuple[Tensor, Tensor]) -> Tensor:
        """Skips a sequence of zeros, which only pads a batch."""
        levels, valid = sequence
        return ops.cond(
            ops.any(valid != 0),
            lambda: self._convolve(levels[None], valid[None], False)[0],
            lambda: ops.zeros((valid.shape[0], self.output_width), self.compute_dtype),
        )

    def _convolve(self, levels: Tensor, valid: Tensor, training: bool) -> Tensor:
        x = (self.spec_augment(levels, training=training) if self.spec_augment else levels)[..., None]
        for block in self.blocks:
            x = block(x, valid, training=training)
        batch_size, frame_count, band_count, channel_count = ops.shape(x)
        x = self.dropout(ops.reshape(x, (batch_size, frame_count, 1, band_count * channel_count)), training=training)
        return (self.projection(x, valid, training=training) if self.projection else x)[:, :, 0]


class BackboneNetwork(Network):
    """A `Backbone` under a head, which a subclass adds. The last of its `head_weights` is the output bias."""

    def __init__(self, settings: ResolvedSettings, *, portable: bool) -> None:
        dtype = "float32"
        if settings.training.mixed_precision and not portable:
            dtype = "mixed_bfloat16" if backend.is_on_cpu() else "mixed_float16"
        super().__init__(name=settings.method, dtype=dtype, autocast=False)
        self.backbone = Backbone(
            settings.features, settings.network, settings.augmentation, portable=portable, dtype=dtype
        )
        self.layout = WindowLayout.from_settings(settings)

    @property
    def input_weights(self) -> list[keras.Variable]:
        return [self.backbone.blocks[0].kernel]

    def normalize(self, features: Tensor) -> Tensor:
        """The last column is the frame mask."""
        layer = self.backbone.normalization
        if self.layout.is_sliding:
            levels, valid = layer.normalize_sliding(features, self.layout.level_frames, self.layout.level_stride)
        else:
            levels, valid = layer(features)
        return ops.concatenate([levels, valid[..., None]], -1)

    def convolve(self, levels: Tensor) -> Tensor:
        return self.backbone.convolve(levels[..., :-1], levels[..., -1])

    @abstractmethod
    def add_context(self, embeddings: Tensor, training: bool = False) -> Tensor:
        """Maps the backbone's output to the input of the output layer."""

    def encode(self, features: Tensor, training: bool = False) -> Tensor:
        return self.add_context(self.backbone(features, training=training), training)

    def adapt(self, features: np.ndarray, targets: np.ndarray) -> None:
        self.backbone.normalization.adapt(features)
        self.head_weights[-1].assign(self.compute_prior_logits(targets))

    def compute_prior_logits(self, targets: np.ndarray) -> np.ndarray:
        prior = np.clip(targets.mean((0, 1)), MIN_PRIOR, 0.5)
        return np.log(prior / (1 - prior))
