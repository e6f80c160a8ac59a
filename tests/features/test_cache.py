import os
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.errors import SedlmError
from sedlm_keras.features.cache import extract_with_cache
from sedlm_keras.features.extractors import create_extractor
from sedlm_keras.features.sources import extract_recordings
from tests.fakes import create_settings
from tests.support import generate_tone


@pytest.fixture
def recordings(tmp_path):
    for hz in (500, 1500):
        soundfile.write(tmp_path / f"{hz}.wav", generate_tone(hz, 1), 8000)
    return [Recording(str(hz), [], 1, path=tmp_path / f"{hz}.wav", sample_rate=8000) for hz in (500, 1500)]


@pytest.fixture
def load_features(tmp_path):
    def load(recordings, overrides=None, noise_seed=None):
        extractor = create_extractor(create_settings(overrides))
        streams = extract_with_cache(extractor, recordings, [noise_seed] * len(recordings), tmp_path / "cache")
        return [np.concatenate(list(blocks)) for blocks in streams]

    return load


def list_entries(tmp_path):
    return {(path.name, path.stat().st_ino) for path in (tmp_path / "cache").iterdir()}


def test_cached_features_equal_extracted_features(recordings, load_features):
    streams = extract_recordings(create_extractor(create_settings()), recordings)
    np.testing.assert_array_equal(load_features(recordings), [np.concatenate(list(blocks)) for blocks in streams])


def test_only_new_recordings_are_extracted(recordings, load_features, tmp_path):
    load_features(recordings[1:])
    first_entries = list_entries(tmp_path)
    load_features(recordings)
    assert first_entries < list_entries(tmp_path)
    assert len(list_entries(tmp_path)) == 2


@pytest.mark.parametrize(
    ("options", "entry_count"),
    [
        ({"overrides": {"features.bands": 32}}, 2),
        ({"noise_seed": 1}, 2),
        ({"overrides": {"features.level": "absolute"}}, 1),
    ],
)
def test_entry_is_shared_only_by_settings_that_give_the_same_features(
    recordings, load_features, tmp_path, options, entry_count
):
    load_features(recordings[:1])
    load_features(recordings[:1], **options)
    assert len(list_entries(tmp_path)) == entry_count


def test_modified_file_is_extracted_again(recordings, load_features):
    load_features(recordings[:1])
    recordings[0].path.write_bytes(recordings[1].path.read_bytes())
    os.utime(recordings[0].path, (0, 0))
    np.testing.assert_array_equal(*load_features(recordings))


def test_segments_of_one_file_have_separate_entries(recordings, load_features):
    assert list(map(len, load_features([recordings[0], recordings[0].slice_segment(0, 0.48)]))) == [63, 30]


def test_unreadable_recording_leaves_no_entry(recordings, load_features, tmp_path):
    (tmp_path / "bad.wav").write_text("no audio")
    with pytest.raises(SedlmError, match=r"bad\.wav"):
        load_features([recordings[0], replace(recordings[1], path=tmp_path / "bad.wav")])
    assert len(list_entries(tmp_path)) == 1
