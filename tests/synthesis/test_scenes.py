import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sedlm_keras
from sedlm_keras.datasets.clips import read_clips
from sedlm_keras.datasets.splits import hold_out_clips
from sedlm_keras.events import events_to_frames
from sedlm_keras.synthesis.scenes import SceneGenerator
from tests.support import TINY_SETTINGS, generate_tone, write_clips

HZ_BY_LABEL = {"low": 300, "mid tone": 700, "=high": 1500, "01": 3000}


@pytest.fixture(scope="module")
def clip_directory(tmp_path_factory):
    return write_clips(tmp_path_factory.mktemp("clips"), HZ_BY_LABEL)


@given(seed=st.integers(0, 10**6), sample_count=st.integers(1, 40_000))
def test_scene_matches_its_annotations(clip_directory, seed, sample_count):
    samples, events = SceneGenerator(read_clips(clip_directory), seed).generate_scene(sample_count)
    active = events_to_frames(events, list(HZ_BY_LABEL), 1 / 8000, sample_count) > 0.5
    assert len(samples) == sample_count
    assert np.abs(samples).max() < 1
    assert active.sum(1).max() <= 3
    assert active.sum() == round(8000 * sum(event.seconds for event in events))  # no class overlaps itself
    assert not samples[~active.any(1)].any()
    for event in (event for event in events if event.seconds > 0.1):
        spectrum = np.abs(np.fft.rfft(samples[round(8000 * event.onset) : round(8000 * event.offset)], 8000))
        hz = HZ_BY_LABEL[event.label]
        amplitude = spectrum[int(0.96 * hz) : int(1.04 * hz)].max() / 4000
        assert abs(20 * np.log10(amplitude / event.seconds / 0.0707)) < 20  # the levels of the clips span 38 dB


def test_validation_clips_are_disjoint_from_training_clips(clip_directory):
    train, validation = hold_out_clips(read_clips(clip_directory), 0.15)
    for label in HZ_BY_LABEL:
        assert len(train[label]) == 3
        assert not set(train[label]) & set(validation[label])


@pytest.mark.usefixtures("no_report")
def test_detector_trained_on_clips_is_robust_to_noise(clip_directory, tmp_path):
    detector = sedlm_keras.train(clip_directory, out=tmp_path, overrides=TINY_SETTINGS | {"data.scene_minutes": 5})
    tone = np.pad(generate_tone(700, 0.4, amplitude=0.1), (8000, 20_800))
    (event,) = detector.detect(np.random.default_rng(0).normal(0, 0.02, 32_000) + tone)
    assert event.label == "mid tone"
    assert (event.onset, event.offset) == pytest.approx((1, 1.4), abs=0.06)
