"""Pre-trains an encoder of `default` to classify thousands of synthetic species. It reads no recording.

    python scripts/pretrain.py --width 1 --steps 8000
    python scripts/pretrain.py --width 2 --steps 12000

`--width` multiplies the channel counts, as it is done for a data set with many classes.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np
from synthetic_calls import generate_scenes, sample_species

from sedlm_keras import Event, backend, load_settings
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.models import build_network
from sedlm_keras.models.presets import ENCODER_PRESETS
from sedlm_keras.settings import ResolvedSettings
from sedlm_keras.training.auto_settings import resolve_settings

backend.configure_process()
backend.import_keras()

import keras  # noqa: E402
from keras import ops  # noqa: E402

from sedlm_keras.layers.base import Tensor  # noqa: E402
from sedlm_keras.models.sedlm import SEDLMNetwork  # noqa: E402
from sedlm_keras.training.optimizers import create_optimizer  # noqa: E402

SPECIES_COUNT = 3000
BATCH_SIZE = 32
STEPS_PER_EPOCH = 250
LOSS_STRIDE = 4  # adjacent frames carry the same information, and the output layer is large


class SpeciesClassifier(keras.Model):
    """Returns each scene's mean cross-entropy over the species and one class for silence."""

    def __init__(self, network: SEDLMNetwork) -> None:
        super().__init__()
        self.network = network
        self.embeddings = self.add_weight(
            (SPECIES_COUNT + 1, network.backbone.output_width), "zeros", name="embeddings"
        )
        self.bias = self.add_weight((SPECIES_COUNT + 1,), "zeros", name="bias")
        self.bias.assign(np.r_[np.zeros(SPECIES_COUNT), np.log(SPECIES_COUNT)])
        self.built = True

    def call(self, inputs: tuple[Tensor, ...], training: bool = False) -> Tensor:
        power, species_indices, activity = inputs
        encoded = self.network.encode(power, training)
        encoded = ops.reshape(encoded, (BATCH_SIZE, -1, LOSS_STRIDE, encoded.shape[-1]))[:, :, 1]
        activity = activity[:, 1::LOSS_STRIDE]
        total = ops.sum(activity, -1, keepdims=True)
        targets = ops.concatenate([activity / ops.maximum(total, 1), 1 - ops.minimum(total, 1)], -1)
        indices = ops.pad(species_indices, ((0, 0), (0, 1)), constant_values=SPECIES_COUNT)
        target_logits = ops.einsum("btw,bkw->btk", encoded, ops.take(self.embeddings, indices, 0))
        target_logits += ops.take(self.bias, indices)[:, None]
        normalizer = ops.logsumexp(encoded @ ops.transpose(self.embeddings) + self.bias, -1)
        return ops.mean(normalizer - ops.sum(targets * target_logits, -1), 1)


def create_settings(overrides: dict[str, object]) -> ResolvedSettings:
    """Resolves against a silent placeholder, since the encoder reads neither audio nor augmentation settings."""
    placeholder = Recording("placeholder", [Event(0, 0.1, "call")], 1, sample_rate=44_100, samples=np.zeros(44_100))
    return resolve_settings(load_settings("default", overrides | {"augmentation.recipe": "none"}), [placeholder])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--width", type=int, required=True, choices=[1, 2])
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--out", type=Path, help="the output directory; by default the package's own")
    options = parser.parse_args()
    preset = ENCODER_PRESETS[f"width_{options.width}"]
    output_path = options.out / preset.path.name if options.out else preset.path
    settings = create_settings(preset.required_settings)
    rng = np.random.default_rng(0)
    species = sample_species(rng, SPECIES_COUNT)

    network = build_network(settings, 1)
    network.backbone.normalization.adapt(generate_scenes(rng, species, 256).power)
    network.rnn.trainable = False
    model = SpeciesClassifier(network)
    optimizer = create_optimizer(settings.training, [*network.input_weights, model.embeddings])
    model.compile(optimizer, lambda _, losses: losses, jit_compile=backend.uses_xla())
    steps_per_epoch = min(STEPS_PER_EPOCH, options.steps)
    epoch_count = options.steps // steps_per_epoch

    def compute_learning_rate(epoch: int) -> float:
        return settings.training.learning_rate * min(1, 2 * (epoch_count - epoch - 0.5) / epoch_count)

    def save_encoder(*_: object) -> None:
        arrays = {weight.path: weight.numpy().astype("float16") for weight in network.encoder_weights[0]}
        np.savez_compressed(output_path, **arrays)

    model.fit(
        ((tuple(generate_scenes(rng, species, BATCH_SIZE)), np.zeros(BATCH_SIZE)) for _ in itertools.count()),
        steps_per_epoch=steps_per_epoch,
        epochs=epoch_count,
        callbacks=[
            keras.callbacks.LearningRateScheduler(compute_learning_rate),
            keras.callbacks.LambdaCallback(on_epoch_end=save_encoder),
        ],
        shuffle=False,
        verbose=2,
    )


if __name__ == "__main__":
    main()
