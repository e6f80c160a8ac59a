import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedlm_keras import Event
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.training.sampling.crops import CropSampler
from tests.fakes import create_settings, create_store

FRAME_COUNT = 20_000
BAND_COUNT = 32
NOTES = [Event(onset, onset + 30, "note") for onset in range(100, 1000, 50)]
UNANNOTATED = (3000, 3500)


def create_sampler(call_onsets, seed=0, gain=1.0):
    """Notes over low-frequency noise, then unlabelled faint calls of 40 frames in two bands."""
    power = np.random.default_rng(seed).exponential(size=(FRAME_COUNT, BAND_COUNT)) * np.geomspace(1e4, 1, BAND_COUNT)
    for start, end in [*((note.onset, note.offset) for note in NOTES), UNANNOTATED]:
        power[start:end] *= 100
    for onset in call_onsets:
        power[onset : onset + 40, -2:] += 40
    store = create_store([Recording("a", NOTES, FRAME_COUNT, [UNANNOTATED])], gain * power)
    return CropSampler(store, ["note"], create_settings({"augmentation.distractor_share": 0.4}))


@given(st.integers(0, 999), st.sets(st.sampled_from(range(4000, 19_000, 500)), max_size=4), st.floats(-8, 8))
def test_hard_negatives_are_the_sounds_in_annotated_gaps_at_any_gain(seed, call_onsets, log_gain):
    frames = set(create_sampler(call_onsets, seed, 10**log_gain).hard_negatives.frames.tolist())
    assert frames >= {onset + frame for onset in call_onsets for frame in range(5, 35)}
    assert frames <= {onset + frame for onset in call_onsets for frame in range(-8, 48)}


def test_digital_silence_has_no_hard_negative():
    sampler = create_sampler([], gain=0)
    assert not len(sampler.hard_negatives.frames)
    assert not sampler.sample_batch(0).power.any()


@pytest.mark.parametrize(
    ("call_onsets", "probability"), [(range(4000, 12_000, 1000), 0.4), ([4000], 30 * 46 / 18_500)], ids=["many", "one"]
)
def test_crops_in_gaps_move_to_hard_negatives_with_bounded_oversampling(call_onsets, probability):
    power, targets, _ = create_sampler(call_onsets).sample_crops(np.random.default_rng(0), 4000)
    has_event = targets.any((1, 2))
    has_call = ~has_event & (power[..., -1] > 30).any(1) & (power[..., -5].max(1) < 100)
    event_fraction = 0.5 + 0.5 * 1000 / 19_500  # half of the crops are anchored in an event
    assert has_event.mean() == pytest.approx(event_fraction, abs=0.025)
    assert has_call.mean() == pytest.approx(probability * (1 - event_fraction), abs=0.02)
