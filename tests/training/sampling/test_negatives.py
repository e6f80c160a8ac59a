import numpy as np
import pytest

from sedlm_keras import Event
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.training.sampling.crops import CropSampler
from sedlm_keras.training.sampling.negatives import MINING_DELAY_STEPS, NegativeSampler, RecordedNegatives
from tests.fakes import create_settings, create_store

STEPS_PER_EPOCH = 100


def create_sampler(overrides, negatives=None):
    """Every training frame is in an event, so a crop without targets is a negative."""
    store = create_store([Recording("a", [Event(0, 500, "a")], 500)], np.ones((500, 64)))
    return CropSampler(store, ["a"], create_settings(overrides), negatives)


def create_ramp_sampler():
    """The power of each frame is its index plus 1."""
    store = create_store([Recording("a", [], 5000)], 1 + np.arange(5000)[:, None])
    return NegativeSampler(
        RecordedNegatives(store), crops_per_batch=4, frame_count=8, steps_per_epoch=STEPS_PER_EPOCH, seed=0
    )


def test_batches_hold_the_requested_fraction_of_synthetic_negatives():
    sampler = create_sampler({"augmentation.synthetic_negative_share": 0.15, "training.steps_per_epoch": 20})
    batches = [sampler.sample_batch(step) for step in range(40)]
    assert np.mean([~batch.targets.any((1, 2)) for batch in batches]) == pytest.approx(0.15, abs=0.02)
    assert all(batch.weights[~batch.targets.any((1, 2))].all() for batch in batches)


def test_short_recorded_negative_is_padded_without_weight():
    negatives = create_store([Recording("short", [], 10)], np.full((10, 64), 7))
    batch = create_sampler({"augmentation.negative_share": 1}, negatives).sample_batch(0)
    assert not batch.targets.any()
    assert (batch.power[:, :10] == 7).all()
    assert (batch.weights == (np.arange(64) < 10)).all()


def test_batch_does_not_depend_on_earlier_batches():
    overrides = {"augmentation.synthetic_negative_share": 0.5, "training.steps_per_epoch": 2}
    sampler = create_sampler(overrides)
    batches = [sampler.sample_batch(step) for step in range(6)]
    np.testing.assert_array_equal(create_sampler(overrides).sample_batch(5).power, batches[5].power)


def test_each_epoch_has_another_pool():
    sampler = create_ramp_sampler()
    assert sampler.get_pool(0) is sampler.get_pool(STEPS_PER_EPOCH - 1)
    assert (sampler.get_pool(0) != sampler.get_pool(STEPS_PER_EPOCH)).any()


def test_half_of_the_draws_are_the_crops_that_the_network_detects():
    sampler = create_ramp_sampler()
    first_powers = sampler.get_pool(0)[:, 0, 0]
    sampler.set_scores(0, first_powers < 250)
    rng = np.random.default_rng(0)
    crops = np.concatenate([sampler.sample_crops(rng, step) for step in range(MINING_DELAY_STEPS, STEPS_PER_EPOCH)])
    assert np.mean(crops[:, 0, 0] < 250) == pytest.approx(0.525, abs=0.08)


@pytest.mark.parametrize("step", [MINING_DELAY_STEPS - 1, STEPS_PER_EPOCH])
def test_scores_do_not_change_a_batch_that_may_have_been_prefetched(step):
    sampler = create_ramp_sampler()
    expected = sampler.sample_crops(np.random.default_rng(0), step)
    sampler.set_scores(0, np.arange(sampler.pool_size) == 0)
    np.testing.assert_array_equal(sampler.sample_crops(np.random.default_rng(0), step), expected)
