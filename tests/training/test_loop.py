import json

import keras
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import sedlm_keras
from sedlm_keras import backend
from sedlm_keras.losses.frame_loss import FrameLoss
from sedlm_keras.models import build_network
from sedlm_keras.training.loop import compile_network
from sedlm_keras.training.validation import FrameValidator
from tests.fakes import create_settings
from tests.support import MINIMAL_SETTINGS, run_python

pytestmark = pytest.mark.usefixtures("no_report")


@pytest.mark.every_backend
def test_tensorboard_gets_each_epochs_scores_and_an_image(detector):
    logs = EventAccumulator(str(detector.run.log_directory)).Reload()
    expected_tags = {"loss", "val_loss", "val_f1", "val_error_rate", "class_f1/bell", "teacher_ratio", "learning_rate"}
    assert expected_tags <= set(logs.Tags()["scalars"])
    assert logs.Images("validation")[-1].encoded_image_string.startswith(b"\x89PNG")
    assert [scalar.step for scalar in logs.Scalars("loss")] == [60, 120, 180]
    assert logs.Scalars("teacher_ratio")[-1].value == pytest.approx(0.05)


@pytest.mark.any_backend
def test_early_stopping_keeps_the_best_weights(scenes, tmp_path, monkeypatch):
    scores = iter([0.2, 0.9, 0.5, 0.6, 0.7])
    weights_by_epoch = []
    validate = FrameValidator.validate

    def validate_with_fixed_scores(validator):
        weights_by_epoch.append(validator.predictor.network.get_arrays())
        return validate(validator) | {"val_average_precision": next(scores)}

    monkeypatch.setattr(FrameValidator, "validate", validate_with_fixed_scores)
    overrides = MINIMAL_SETTINGS | {"training.epochs": 50, "training.patience": 2}
    detector = sedlm_keras.train(scenes / "test.tsv", out=tmp_path, overrides=overrides)
    assert len(weights_by_epoch) == 4
    np.testing.assert_equal(detector.run.read_weights(), weights_by_epoch[1])


def test_padding_does_not_change_the_loss():
    settings = create_settings(MINIMAL_SETTINGS)
    network = build_network(settings, 2)
    rng = np.random.default_rng(0)
    features = rng.exponential(size=(4, 16, 32)).astype("float32")
    targets = rng.integers(2, size=(4, 16, 2)).astype("float32")

    def compute_loss(padding):
        widths = [(0, 0), (0, padding), (0, 0)]
        padded_targets = np.pad(targets, widths, constant_values=1)
        weights = np.pad(np.ones((4, 16), "float32"), widths[:2])
        compile_network(network, FrameLoss(0.2), settings.training)
        return network.evaluate(
            (np.pad(features, widths), padded_targets), padded_targets, sample_weight=weights, verbose=0
        )

    assert compute_loss(9) == pytest.approx(compute_loss(0), 1e-4)


@pytest.mark.any_backend
@pytest.mark.parametrize("member_count", [1, 2])
@pytest.mark.parametrize("is_on_cpu", [False, True], ids=["float16", "bfloat16"])
def test_only_float16_gets_loss_scaling(monkeypatch, member_count, is_on_cpu):
    settings = create_settings(MINIMAL_SETTINGS | {"training.mixed_precision": True, "network.members": member_count})
    monkeypatch.setattr(backend, "is_on_cpu", lambda: is_on_cpu)
    network = build_network(settings, 2)
    compile_network(network, FrameLoss(0.2), settings.training)
    assert isinstance(network.optimizer, keras.optimizers.LossScaleOptimizer) != is_on_cpu


@pytest.mark.parametrize("backend_name", ["jax", "torch"])
def test_backend_trains_without_tensorflow_and_agrees_with_it(scenes, tmp_path, backend_name):
    code = f"""
import sys
sys.modules["tensorflow"] = None
import numpy, sedlm_keras
table, audio, directory = sys.argv[1:]
numpy.save(directory, sedlm_keras.train(table, out=directory, overrides={MINIMAL_SETTINGS}).probabilities(audio))
"""
    audio = scenes / "test/scene_00.wav"
    run_python(code, scenes / "test.tsv", audio, tmp_path / "run", KERAS_BACKEND=backend_name)
    expected = sedlm_keras.load(tmp_path / "run").probabilities(audio)
    np.testing.assert_allclose(np.load(tmp_path / "run.npy"), expected, atol=1e-3)


def test_data_parallel_training_gives_the_losses_of_one_device(scenes, tmp_path):
    code = f"""
import json, sys, sedlm_keras
for distribute in (False, True):
    overrides = {MINIMAL_SETTINGS} | {{"training.distribute": distribute}}
    detector = sedlm_keras.train(sys.argv[1], out=f"{{sys.argv[2]}}/{{distribute}}", overrides=overrides)
    devices = detector.predictor.network.optimizer.variables[-1].value.devices()
    print(json.dumps([len(devices), [epoch["loss"] for epoch in detector.run.read_history()]]))
"""
    output = run_python(code, scenes / "test.tsv", tmp_path, KERAS_BACKEND="jax", JAX_NUM_CPU_DEVICES="2")
    device_counts, losses = zip(*map(json.loads, output.splitlines()), strict=True)
    assert device_counts == (1, 2)
    assert losses[1] == pytest.approx(losses[0], rel=1e-3)
