import numpy as np

from sedlm_keras.augmentation.foreground import SEGMENT_FRAMES, ForegroundExtractor

TONE_BAND = 7
FRAME_COUNT = 2 * SEGMENT_FRAMES
BOUNDS = np.array([0, FRAME_COUNT])


def generate_power(is_tone, noise_levels=(1, 1)):
    noise = np.random.default_rng(0).gamma(4, 1 / 4, (FRAME_COUNT, 32))
    power = noise * np.repeat(noise_levels, SEGMENT_FRAMES)[:, None]
    power[is_tone, TONE_BAND] += 1000
    return power.astype("float32")


def test_foreground_holds_the_events_and_little_of_a_changing_noise():
    is_tone = np.arange(FRAME_COUNT) % 40 < 30
    features = generate_power(is_tone, noise_levels=(0.1, 10))
    power = features.reshape(2, SEGMENT_FRAMES, -1)
    fractions = (
        ForegroundExtractor(features, BOUNDS, ~is_tone).extract(power, np.array([[5], [FRAME_COUNT - 5]])) / power
    )
    assert fractions[power > 1000].min() > 0.95
    assert fractions[..., TONE_BAND + 2 :].mean() < 0.01


def test_segment_without_background_frames_is_all_foreground():
    is_tone = np.ones(FRAME_COUNT, bool)
    features = generate_power(is_tone)
    power = features[None, :100]
    np.testing.assert_allclose(ForegroundExtractor(features, BOUNDS, ~is_tone).extract(power, np.array([[0]])), power)
