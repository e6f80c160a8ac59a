"""SynN: the representation is the hidden layer of a small network, and a voter is a k-nearest-neighbors classifier."""

import random
from typing import Any, Self

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from sedlm_keras import backend
from sedlm_keras.lifelong.features import compute_dct_features
from sedlm_keras.lifelong.transformer import LearnerConfig, Transformer, Voter

BATCH_SIZE = 32
EXAMPLES_PER_ROUND = 300 * BATCH_SIZE
TARGET_EPOCH_COUNT = 15
HIDDEN_UNITS = 128  # in one layer: a deeper network overfits its own task, and transfers less to the others
DISTANCE_EXPONENT = 6  # a neighbor's weight is distance ** -DISTANCE_EXPONENT


def _warp_spectrograms(spectrograms: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Randomly stretches and shifts each spectrogram in time and frequency, to simulate speaker variation."""
    clip_count, frame_count, band_count = spectrograms.shape

    def sample_indices(axis_size: int, max_stretch: float, max_shift: float) -> np.ndarray:
        center = (axis_size - 1) / 2
        stretch = rng.uniform(1 - max_stretch, 1 + max_stretch, (clip_count, 1))
        shift = rng.uniform(-max_shift, max_shift, (clip_count, 1))
        positions = (np.arange(axis_size) - center) * stretch + shift + center
        return np.clip(np.round(positions), 0, axis_size - 1).astype(int)

    frame_indices = sample_indices(frame_count, max_stretch=0.2, max_shift=1.5)
    band_indices = sample_indices(band_count, max_stretch=0.1, max_shift=1.5)
    return spectrograms[np.arange(clip_count)[:, None, None], frame_indices[:, :, None], band_indices[:, None]]


def _build_classifier(input_size: int, class_count: int, seed: int) -> Any:
    """Returns a compiled Keras model. Each layer has its own seed, so no global random generator is reseeded."""
    backend.import_keras()
    import keras

    seed_source = random.Random(seed)
    hidden_seed, output_seed, dropout_seed = (seed_source.randint(1, 10**9) for _ in range(3))
    initializer = keras.initializers.GlorotUniform
    model = keras.Sequential(
        [
            keras.Input((input_size,)),
            keras.layers.Dense(HIDDEN_UNITS, "relu", kernel_initializer=initializer(hidden_seed)),
            # Without `noise_shape`, Keras ignores the seed on torch, and draws from the global generator.
            keras.layers.Dropout(0.2, noise_shape=(None, HIDDEN_UNITS), seed=dropout_seed),
            keras.layers.Dense(class_count, kernel_initializer=initializer(output_seed)),
        ]
    )
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(3e-3), loss, jit_compile=backend.uses_xla())
    return model


class NetworkTransformer(Transformer):
    """A dense ReLU layer on DCT coefficients. The arrays `kernel` and `bias` include the input normalization."""

    @classmethod
    def fit(cls, spectrograms: np.ndarray, class_indices: np.ndarray, config: LearnerConfig, seed: int) -> Self:
        rng = np.random.default_rng(seed)
        coefficients = compute_dct_features(spectrograms)
        mean = coefficients.mean(0)
        standard_deviation = coefficients.std(0)
        # Partial standardization: the high-order coefficients are informative, but noisier than the others.
        scale = np.sqrt(standard_deviation * standard_deviation.mean()) + 1e-6
        model = _build_classifier(len(mean), int(class_indices.max()) + 1, seed)
        round_count = max(1, round(TARGET_EPOCH_COUNT * len(spectrograms) / EXAMPLES_PER_ROUND))
        for _ in range(round_count):
            clip_indices = rng.integers(len(spectrograms), size=EXAMPLES_PER_ROUND)
            inputs = (compute_dct_features(_warp_spectrograms(spectrograms[clip_indices], rng)) - mean) / scale
            model.fit(inputs, class_indices[clip_indices], BATCH_SIZE, shuffle=False, verbose=0)
        kernel, bias = model.layers[0].get_weights()
        return cls({"kernel": kernel / scale[:, None], "bias": bias - (mean / scale) @ kernel})

    def transform(self, spectrograms: np.ndarray) -> np.ndarray:
        """Returns the L2-normalized activations, (clips, units), so that neighbors are ranked by cosine distance."""
        coefficients = compute_dct_features(spectrograms).astype(float)
        activations = np.maximum(coefficients @ self.arrays["kernel"] + self.arrays["bias"], 0)
        return activations / (np.linalg.norm(activations, axis=1, keepdims=True) + 1e-12)

    def fit_voter(self, representations: np.ndarray, class_indices: np.ndarray) -> Voter:
        neighbor_count = max(1, int(np.log2(len(class_indices))))
        voter = KNeighborsClassifier(neighbor_count, weights=lambda distances: (distances + 1e-6) ** -DISTANCE_EXPONENT)
        return voter.fit(representations, class_indices).predict_proba


TRANSFORMER_CLASS = NetworkTransformer
