import numpy as np
import pytest
import soundfile

import sedlm_keras
from tests.support import run_python

NOISE = np.random.default_rng(0).normal(0, 0.01, 160_000)


@pytest.mark.parametrize(
    "samples",
    [NOISE, NOISE / 100, 30 * NOISE, 0 * NOISE, NOISE[:5], NOISE + 0.5],
    ids=["noise", "quiet", "loud", "silence", "short", "dc offset"],
)
def test_background_gives_no_event(nmf, samples):
    assert nmf.detect(samples) == []


@pytest.mark.usefixtures("no_report")
def test_published_peak_normalization_gives_events_in_background(scenes, tmp_path):
    assert sedlm_keras.train(scenes / "train.tsv", out=tmp_path, settings="nmf_paper").detect(NOISE)


def test_training_and_detection_import_no_keras(scenes, tmp_path):
    code = """
import sys, sedlm_keras
sedlm_keras.train(sys.argv[1], out=sys.argv[2], settings="nmf")
print(bool(sedlm_keras.load(sys.argv[2]).detect(sys.argv[3])), "keras" in sys.modules)
"""
    assert run_python(code, scenes / "test.tsv", tmp_path, scenes / "test/scene_00.wav").split() == ["True", "False"]


def test_block_boundaries_do_not_change_the_probabilities(nmf, scenes):
    path = scenes / "test/scene_00.wav"
    blocks = np.array_split(soundfile.read(path, dtype="float32")[0], 37)
    probabilities = nmf.predictor.predict_array(nmf.extractor.extract(blocks))
    np.testing.assert_allclose(probabilities, nmf.probabilities(path), atol=1e-5)
