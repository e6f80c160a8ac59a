import numpy as np
import pytest

from scripts.synthetic_calls import generate_scenes, sample_species
from sedlm_keras import Event
from sedlm_keras.backend import compile_function
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.files import read_arrays
from sedlm_keras.models import build_network
from sedlm_keras.models.presets import ENCODER_PRESETS, find_encoder_preset
from sedlm_keras.training.objectives.frame import FrameObjective
from tests.fakes import create_settings, create_store

pytestmark = pytest.mark.any_backend


@pytest.mark.parametrize("preset", ENCODER_PRESETS.values(), ids=ENCODER_PRESETS)
def test_encoder_separates_species_that_it_was_not_trained_on(preset):
    rng = np.random.default_rng(1)
    scenes = generate_scenes(rng, sample_species(rng, 12), 120)
    power, species_indices, activity = (values[60:] for values in scenes)  # the scenes with one species
    frame_weights = activity[..., :1] / np.maximum(activity[..., :1].sum(1, keepdims=True), 1)
    network = build_network(create_settings(preset.required_settings), 1)
    network.backbone.normalization.adapt(power)
    encode = compile_function(lambda features: network.encode(features, True), network)

    def measure_nearest_neighbor_accuracy():
        embeddings = (encode(power) * frame_weights).sum(1)
        embeddings -= embeddings.mean(0)
        embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
        nearest = (embeddings @ embeddings.T - 2 * np.eye(len(embeddings))).argmax(1)
        return np.mean(species_indices[nearest, 0] == species_indices[:, 0])

    random_accuracy = measure_nearest_neighbor_accuracy()
    preset.load_into(network)
    assert measure_nearest_neighbor_accuracy() > max(0.75, random_accuracy + 0.2)


def test_projection_for_half_the_bands_equals_the_full_one_on_repeated_bands():
    kernels = []
    for band_count in (32, 64):
        settings = create_settings({"features.bands": band_count})
        network = build_network(settings, 1)
        find_encoder_preset(settings).load_into(network)
        kernels.append(network.backbone.projection.kernel.numpy()[0, 0])
    activations = np.random.default_rng(0).random((2, 64))  # pooled bands by channels
    expected = np.repeat(activations, 2, axis=0).ravel() @ kernels[1]
    np.testing.assert_allclose(activations.ravel() @ kernels[0], expected, atol=1e-4)


def test_each_member_gets_the_encoder_and_keeps_its_cell():
    ensemble = build_network(create_settings({"network.members": 2}), 1)
    initial_arrays = {path: array.copy() for path, array in ensemble.get_arrays().items()}
    ENCODER_PRESETS["width_1"].load_into(ensemble)
    changed_paths = {path for path, array in ensemble.get_arrays().items() if (array != initial_arrays[path]).any()}
    assert len(ensemble.encoder_weights) == 2
    assert changed_paths == {weight.path for weights in ensemble.encoder_weights for weight in weights}


@pytest.mark.parametrize(("preset", "overrides"), [("default", {"features.bands": 48}), ("live", {}), ("cbrnn", {})])
def test_other_shapes_have_no_encoder(preset, overrides):
    assert find_encoder_preset(create_settings(overrides, preset)) is None


@pytest.mark.parametrize("pretrained", [True, False])
def test_training_starts_from_the_encoder_unless_it_is_disabled(pretrained):
    from sedlm_keras.training.loop import initialize_network

    settings = create_settings({"training.pretrained": pretrained})
    network = build_network(settings, 1)
    store = create_store([Recording("a", [Event(10, 20, "a")], 100)], np.ones((100, 64)))
    initialize_network(network, FrameObjective(store, ["a"], settings))
    pairs = zip(network.encoder_weights[0], read_arrays(ENCODER_PRESETS["width_1"].path).values(), strict=True)
    assert all(np.array_equal(weight.numpy(), array) == pretrained for weight, array in pairs)
