import numpy as np
import pytest

from sedlm_keras import SedlmError, load_settings
from sedlm_keras.datasets.clips import is_clip_directory, trim_silence
from sedlm_keras.training.inputs import read_training_data
from tests.support import generate_tone, write_clips


def test_trimming_removes_leading_and_trailing_silence():
    samples = np.r_[np.zeros(1000), generate_tone(440, 0.5), 1e-4 * generate_tone(440, 0.2)]
    assert len(trim_silence(samples, 8000)) == pytest.approx(4000, abs=80)


@pytest.mark.parametrize("value", [0.0, 0.2])
def test_constant_signal_is_trimmed_to_no_samples(value):
    assert len(trim_silence(np.full(500, value), 8000)) == 0


def test_one_clip_per_label_cannot_be_split(tmp_path):
    directory = write_clips(tmp_path / "clips", {"a": 300}, clip_count=1)
    with pytest.raises(SedlmError, match="each label has one clip"):
        read_training_data(directory, None, load_settings())


def test_clips_shared_by_training_and_validation_are_rejected(tmp_path):
    directory = write_clips(tmp_path / "clips", {"a": 300}, clip_count=1)
    with pytest.raises(SedlmError, match="in both the training and the validation"):
        read_training_data(directory, directory, load_settings())


def test_clip_directory_may_contain_a_text_file(tmp_path):
    directory = write_clips(tmp_path / "clips", {"a": 300})
    (directory / "credits.txt").write_text("generated")
    assert is_clip_directory(directory)


def test_recordings_with_a_table_are_not_clips(scenes):
    assert not is_clip_directory(scenes)


def test_recordings_with_an_annotation_file_are_not_clips(tmp_path):
    directory = write_clips(tmp_path / "clips", {"a": 300})
    (directory / "a/0.txt").write_text("0\t0.1\ta")
    assert not is_clip_directory(directory)
