import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedlm_keras import Event
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.training.sampling.crops import CropSampler, is_far_from_edges
from sedlm_keras.training.sampling.tokens import AlignedTokenSampler
from tests.fakes import create_settings, create_store

FRAME_COUNT = 2048
TONE_BAND = 7
NOTES = [Event(onset, onset + 20, "note") for onset in range(50, FRAME_COUNT - 50, 70)]


def create_tone_sampler(**augmentation):
    """Each event is a tone of power 1,000 in noise of power 1."""
    events = [Event(onset, onset + 10, "tone") for onset in range(0, FRAME_COUNT - 40, 40)]
    power = np.random.default_rng(0).gamma(4, 1 / 4, (FRAME_COUNT, 32))
    for event in events:
        power[event.onset : event.offset, TONE_BAND] += 1000
    overrides = {
        "training": {"sequence_frames": 32, "batch_size": 200},
        "augmentation": {"foreground_db": 2} | augmentation,
    }
    return CropSampler(create_store([Recording("a", events, FRAME_COUNT)], power), ["tone"], create_settings(overrides))


def create_noise_sampler(recordings, probability=0.3, sampler_class=CropSampler):
    """Each of `recordings` is (background power, events, unannotated spans). The last two have a power of 1e20."""
    features = []
    for background, events, unannotated in recordings:
        features.append(np.full((FRAME_COUNT, 16), float(background)))
        for start, end in [*((event.onset, event.offset) for event in events), *unannotated]:
            features[-1][start:end] = 1e20
    store = create_store(
        [Recording("a", events, FRAME_COUNT, spans) for _, events, spans in recordings], np.vstack(features)
    )
    settings = create_settings({"training.batch_size": 300, "augmentation.elsewhere_share": probability})
    return sampler_class(store, ["note"], settings)


@pytest.fixture(scope="module")
def imbalanced_crops():
    """A frame's power is its number. The first recording is shorter than a crop, and ends unannotated."""
    recordings = [Recording("a", [Event(0, 2, "rare")], 10, [(8, 10)]), Recording("b", [Event(0, 990, "common")], 990)]
    store = create_store(recordings, np.repeat(np.arange(1, 1001)[:, None], 32, 1))
    sampler = CropSampler(store, ["common", "rare"], create_settings({"training.sequence_frames": 16}))
    return sampler.sample_crops(np.random.default_rng(0), 400)


def test_rare_class_gets_its_share_of_the_balanced_crops(imbalanced_crops):
    assert imbalanced_crops.targets[..., 1].any(1).mean() == pytest.approx(0.25, abs=0.06)


def test_crop_stays_in_one_recording(imbalanced_crops):
    is_rare = imbalanced_crops.targets[..., 1].any(1)
    assert (imbalanced_crops.power[is_rare, :, 0] == [*range(1, 11), *[0] * 6]).all()
    assert (imbalanced_crops.power[~is_rare] > 10).all()


def test_padding_and_unannotated_frames_have_no_weight(imbalanced_crops):
    is_rare = imbalanced_crops.targets[..., 1].any(1)
    assert (imbalanced_crops.weights[is_rare] == [1] * 8 + [0] * 8).all()


def test_foreground_varies_independently_of_the_noise_and_keeps_its_labels():
    power, targets, _ = create_tone_sampler(stretch=0.3, warp_speed=0.25).sample_batch(0)
    is_active = targets[..., 0] > 0.5
    assert ((power[..., TONE_BAND] > 15) == is_active).all()
    assert np.std(10 * np.log10(power[is_active, TONE_BAND])) == pytest.approx(2 * np.sqrt(3), rel=0.2)
    np.testing.assert_allclose(power[..., TONE_BAND + 2 :].mean((1, 2)), 1, atol=0.1)


def test_mixture_has_the_events_of_both_crops_and_little_more_noise():
    power, targets, _ = create_tone_sampler(mix_share=1).sample_batch(0)
    assert targets.mean() > 0.4
    assert ((power[..., TONE_BAND] > 10) == (targets[..., 0] > 0.5)).mean() > 0.99
    assert np.median(power[..., TONE_BAND + 2 :].mean((1, 2))) == pytest.approx(1.3, abs=0.1)


@given(st.integers(0, 999))
def test_added_noise_comes_from_the_annotated_gaps_of_the_same_recording(seed):
    without_gaps = (1, [Event(0, FRAME_COUNT, "note")], [])
    sampler = create_noise_sampler([(1e-6, NOTES, [(300, 600)]), without_gaps, (1e6, NOTES[:2], [])])
    noise = sampler.noise_pool.sample_noise(np.random.default_rng(seed), np.array([0, 1, 2]), 2 * FRAME_COUNT)
    assert not noise[1].any()
    assert np.abs(np.log10(noise[[0, 2]]) - [[[-6]], [[6]]]).max() < 4


def test_data_without_gaps_gets_no_noise():
    sampler = create_noise_sampler([(1, [Event(0, FRAME_COUNT, "note")], [])])
    assert not sampler.noise_pool.sample_noise(np.random.default_rng(0), np.array([0, 0]), 8).any()


def test_change_of_class_is_an_edge():
    targets = np.eye(2)[[0] * 5 + [1] * 5][None]
    assert is_far_from_edges(targets, 2)[0].tolist() == [True] * 3 + [False] * 4 + [True] * 3


def test_edges_have_no_weight_only_under_added_noise():
    power, targets, weights = create_noise_sampler([(1, NOTES, [])]).sample_batch(0)
    has_noise = np.ptp(np.where(power > 0, power, np.inf).min(1), axis=1) > 1e-3
    is_active = targets[..., 0] > 0.5
    is_onset = np.diff(is_active.astype(int), axis=1) > 0
    assert has_noise.mean() == pytest.approx(0.3, abs=0.07)
    assert not weights[has_noise, 1:][is_onset[has_noise]].any()
    assert weights[~has_noise, 1:][is_onset[~has_noise]].all()
    assert weights[has_noise][is_active[has_noise]].mean() == pytest.approx(0.5, abs=0.1)


def test_added_noise_removes_no_token():
    clean, noisy = (
        create_noise_sampler([(1, NOTES, [])], probability, AlignedTokenSampler).sample_batch(0).targets
        for probability in (0, 1)
    )
    assert clean[..., 0].any()
    np.testing.assert_array_equal(clean, noisy)
