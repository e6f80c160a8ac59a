import numpy as np
import pytest
import soundfile

import sedlm_keras
from sedlm_keras import SedlmError
from sedlm_keras.datasets.dataset import read_dataset
from sedlm_keras.settings.schema import DataSettings
from tests.support import write_clips

HZ_BY_LABEL = {"low": 300, "mid tone": 700, "=high": 1500, "01": 3000}


@pytest.fixture
def clip_directory(tmp_path):
    return write_clips(tmp_path / "clips", HZ_BY_LABEL)


@pytest.fixture
def synthesize_scenes(sedlm, clip_directory, tmp_path):
    def run_command(name, *options):
        assert sedlm("synthesize", clip_directory, "--out", tmp_path / name, "--minutes", 1.25, *options)[0] == 0
        return read_dataset(tmp_path / name / "scenes.tsv", DataSettings())

    return run_command


def test_seed_determines_the_scenes(synthesize_scenes):
    first = synthesize_scenes("a")
    repeated = synthesize_scenes("b")
    assert [scene.path.read_bytes() for scene in first] == [scene.path.read_bytes() for scene in repeated]
    assert first[0].events == repeated[0].events != synthesize_scenes("c", "--seed", 1)[0].events


def test_scenes_have_the_requested_duration_and_every_label(synthesize_scenes, tmp_path):
    assert sum(scene.seconds for scene in synthesize_scenes("a")) == 75
    assert sedlm_keras.inspect(tmp_path / "a/scenes.tsv")["labels"] == sorted(HZ_BY_LABEL)


def test_existing_scenes_require_overwrite(sedlm, synthesize_scenes, clip_directory, tmp_path):
    first = synthesize_scenes("a")
    assert "--overwrite" in sedlm("synthesize", clip_directory, "--out", tmp_path / "a", "--minutes", 1)[2]
    assert synthesize_scenes("a", "--overwrite", "--seed", 1)[0].events != first[0].events


def test_background_and_sample_rate_are_applied(synthesize_scenes, tmp_path):
    soundfile.write(tmp_path / "noise.wav", np.random.default_rng(0).normal(0, 0.1, 9000), 16_000)
    scene = synthesize_scenes("a", "--backgrounds", tmp_path / "noise.wav", "--rate", 16_000)[0]
    assert scene.sample_rate == 16_000
    assert np.mean(soundfile.read(scene.path)[0] == 0) < 0.05


def test_background_in_the_output_directory_is_not_overwritten(synthesize_scenes, clip_directory, tmp_path):
    background = synthesize_scenes("a")[0].path
    content = background.read_bytes()
    with pytest.raises(SedlmError, match="is an input"):
        sedlm_keras.synthesize(clip_directory, out=tmp_path / "a", minutes=1, backgrounds=[background], overwrite=True)
    assert background.read_bytes() == content


def test_label_with_only_silent_clips_is_rejected(clip_directory, tmp_path):
    (clip_directory / "b").mkdir()
    soundfile.write(clip_directory / "b/0.wav", np.zeros(99), 8000)
    with pytest.raises(SedlmError, match=r"clips.b: every clip is silent"):
        sedlm_keras.synthesize(clip_directory, out=tmp_path / "out", minutes=1)


def test_clip_outside_a_label_directory_is_rejected(clip_directory, tmp_path):
    soundfile.write(clip_directory / "unlabeled.wav", np.zeros(99), 8000)
    with pytest.raises(SedlmError, match=r"sub(folder|directory).*unlabeled\.wav"):
        sedlm_keras.synthesize(clip_directory, out=tmp_path / "out", minutes=1)
