import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from sedlm_keras import Event, load_settings
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.training.auto_settings import resolve_settings
from sedlm_keras.training.auto_settings.polyphony import is_monophonic
from tests.support import generate_tone


def generate_events(event_seconds, gap_seconds, class_count=2, total_seconds=8):
    onsets = np.arange(0, total_seconds - event_seconds, event_seconds + gap_seconds)
    return [Event(onset, onset + event_seconds, str(index % class_count)) for index, onset in enumerate(onsets)]


def resolve_for_noise(events, overrides=None, noise_sample_rate=44_100):
    noise = np.random.default_rng(0).normal(0, 0.1, 8 * noise_sample_rate)
    samples = soxr.resample(noise, noise_sample_rate, 44_100)
    return resolve_settings(
        load_settings("default", overrides), [Recording("a", events, 8, samples=samples, sample_rate=44_100)]
    )


def generate_calls(name, hz, sample_rate=44_100, noise_sample_rate=None, call_seconds=0.7):
    """Returns 3 s of noise with three tones, labelled by their frequency. A tone above Nyquist is silent."""
    noise_sample_rate = noise_sample_rate or sample_rate
    noise = np.random.default_rng(0).normal(0, 0.003, 3 * noise_sample_rate)
    samples = soxr.resample(noise, noise_sample_rate, sample_rate)
    call = generate_tone(hz, call_seconds, sample_rate) * (hz < sample_rate / 2)
    events = [Event(index + 0.1, index + 0.1 + call_seconds, f"{hz} Hz") for index in range(3)]
    for event in events:
        samples[round(event.onset * sample_rate) :][: len(call)] += call * np.hanning(len(call))
    return Recording(name, events, 3, samples=samples, sample_rate=sample_rate)


def resolve_features(recordings, overrides=None):
    return resolve_settings(load_settings("default", overrides), recordings).features


@pytest.fixture(scope="module")
def song_settings():
    return resolve_for_noise(generate_events(0.05, 0.01))


@pytest.fixture(scope="module")
def scene_settings():
    return resolve_for_noise(generate_events(2, -0.5))


def test_hop_follows_event_and_gap_durations(song_settings, scene_settings):
    sparse_hop_seconds = resolve_for_noise(generate_events(0.05, 0.5)).features.hop_seconds
    assert song_settings.features.hop_seconds < 0.002 < sparse_hop_seconds < 0.01
    assert 0.024 < scene_settings.features.hop_seconds <= 0.05


@pytest.mark.parametrize("preset", ["live", "paper"])
def test_long_events_keep_a_short_hop_in_streams_and_in_the_published_network(preset):
    assert (
        resolve_settings(load_settings(preset), [generate_calls("a", 500, call_seconds=0.85)]).features.hop_seconds
        <= 0.024
    )


@pytest.mark.parametrize(("hz", "sample_rate"), [(60_000, 250_000), (6000, 44_100), (1000, 16_000)])
def test_bands_start_an_octave_below_the_lowest_class(hz, sample_rate):
    features = resolve_features([generate_calls("a", hz, sample_rate, call_seconds=0.05)])
    assert min(hz / 2.5, features.max_hz / 4.01) <= features.min_hz <= hz / 1.8


def test_rare_low_class_keeps_the_low_bands():
    recordings = [generate_calls(str(index), 8000) for index in range(10)]
    assert resolve_features([*recordings, generate_calls("rare", 200)]).min_hz < 120


def test_class_that_is_no_louder_than_the_background_keeps_the_low_bands():
    recording = generate_calls("a", 8000)
    recording.events.append(Event(2.85, 2.95, "inaudible"))
    assert resolve_features([recording]).min_hz < 100


def test_published_front_end_ignores_the_class_frequencies():
    features = resolve_settings(
        load_settings("paper"), [generate_calls("a", 60_000, 250_000, call_seconds=0.05)]
    ).features
    assert features.min_hz == pytest.approx(1 / features.window_seconds, abs=0.1)
    assert features.hop_seconds == 0.006144


def test_ultrasonic_calls_get_a_finer_hop_than_audible_ones():
    ultrasonic = resolve_features([generate_calls("a", 60_000, 250_000, call_seconds=0.05)])
    audible = resolve_features([generate_calls("a", 5000, 250_000, call_seconds=0.05)])
    assert ultrasonic.hop_seconds < 0.003 < audible.hop_seconds


def test_window_resolves_a_short_low_class():
    features = resolve_features([generate_calls("a", 70, call_seconds=0.05)])
    assert features.window_seconds > 2 / 70
    assert features.min_hz < 70


@pytest.mark.parametrize(("jitter_seconds", "is_rhythmic"), [(0, True), (0.15, False)])
def test_sequence_spans_several_beats_of_a_regular_rhythm(jitter_seconds, is_rhythmic):
    onsets = np.arange(0.2, 7.5, 0.3) + np.random.default_rng(0).uniform(-jitter_seconds, jitter_seconds, 25)
    resolved = resolve_for_noise([Event(onset, onset + 0.05, label) for onset in onsets for label in "ab"])
    assert (resolved.training.sequence_frames * resolved.features.hop_seconds > 1) == is_rhythmic


def test_points_get_the_settings_of_short_events():
    onsets = np.arange(0.25, 7.5, 0.25)
    points = [Event(onset, onset, label) for onset in onsets for label in "ab"]
    short_events = [Event(onset - 0.025, onset + 0.025, label) for onset in onsets for label in "ab"]
    assert resolve_for_noise(points) == resolve_for_noise(short_events)


def test_sequence_is_longer_than_events(scene_settings):
    assert scene_settings.training.sequence_frames * scene_settings.features.hop_seconds > 2


def test_short_monophonic_events_get_background_augmentation_only(song_settings):
    augmentation = song_settings.augmentation
    assert song_settings.decoding.exclusive
    assert augmentation.mix_share == augmentation.mask_frames == song_settings.training.edge_weight == 0
    assert min(augmentation.elsewhere_share, augmentation.distractor_share, song_settings.training.presence_weight) > 0


def test_long_polyphonic_events_get_mixing_and_masking(scene_settings):
    augmentation = scene_settings.augmentation
    assert not scene_settings.decoding.exclusive
    assert min(augmentation.mix_share, augmentation.mask_frames, scene_settings.training.edge_weight) > 0
    assert augmentation.elsewhere_share == augmentation.distractor_share == scene_settings.training.presence_weight == 0


@pytest.mark.parametrize(("class_count", "channels", "unit_count"), [(31, [16, 32, 64], 96), (32, [32, 64, 128], 192)])
def test_network_width_follows_class_count(class_count, channels, unit_count):
    network = resolve_for_noise(generate_events(0.05, 0.05, class_count)).network
    assert (network.channels, network.context_units) == (channels, unit_count)


def test_many_classes_get_one_network():
    assert resolve_for_noise(generate_events(0.05, 0.05, 32)).network.members == 1


@pytest.mark.parametrize(
    ("noise_sample_rate", "sample_rate", "max_hz"),
    [(44_100, 44_100, 19_845), (32_000, 44_100, 15_000), (8000, 11_025, 3750)],
)
def test_empty_bands_are_excluded(noise_sample_rate, sample_rate, max_hz):
    features = resolve_for_noise(generate_events(1, 1), noise_sample_rate=noise_sample_rate).features
    assert features.sample_rate == sample_rate
    assert features.max_hz == pytest.approx(max_hz, rel=0.06)
    assert features.max_hz <= noise_sample_rate / 2


def test_requested_values_are_kept():
    overrides = {"features.sample_rate": 16_000, "features.window_seconds": 0.01}
    features = resolve_for_noise(generate_events(1, 1), overrides).features
    assert (features.sample_rate, features.max_hz) == (16_000, 7200)
    assert features.hop_seconds <= features.window_seconds == 0.01


def test_resolved_settings_are_unchanged_by_other_data(song_settings):
    assert resolve_settings(song_settings, [Recording("other", [], 1)]) == song_settings


@pytest.mark.parametrize("hz", [1000, 1500, 3000, 9000])
def test_steady_tone_is_not_a_cutoff(hz):
    assert resolve_features([generate_calls("a", hz)]).max_hz == 19_845


@settings(max_examples=15)
@given(st.integers(4200, 21_500), st.sampled_from([0.02, 0.7]))
def test_band_contains_rare_class_above_the_cutoff_of_other_recordings(hz, call_seconds):
    recordings = [generate_calls(str(index), 1000, noise_sample_rate=8000) for index in range(4)]
    assert resolve_features([*recordings, generate_calls("rare", hz, call_seconds=call_seconds)]).max_hz > hz


@pytest.mark.parametrize("low_rate_count", [2, 6])
@pytest.mark.parametrize("low_rate_call_hz", [1000, 30_000])
def test_sample_rate_contains_ultrasonic_class(low_rate_count, low_rate_call_hz):
    recordings = [generate_calls(f"low {index}", low_rate_call_hz, 8000) for index in range(low_rate_count)]
    recordings += [generate_calls(f"high {index}", 30_000, 96_000) for index in range(2)]
    features = resolve_features(recordings)
    assert (features.sample_rate, features.max_hz) == (96_000, 43_200)


def test_minority_sample_rate_is_not_used_unless_a_class_needs_it():
    sample_rates = [16_000, 16_000, 96_000]
    recordings = [generate_calls(str(index), 1000, sample_rate) for index, sample_rate in enumerate(sample_rates)]
    assert resolve_features(recordings).sample_rate == 16_000


def test_sample_rate_contains_requested_max_hz():
    sample_rates = [8000, 8000, 48_000, 96_000]
    recordings = [generate_calls(str(index), 1000, sample_rate) for index, sample_rate in enumerate(sample_rates)]
    assert resolve_features(recordings, {"features.max_hz": 20_000}).sample_rate == 48_000


def test_settings_are_independent_of_row_order():
    sample_rates = [8000, 8000, 48_000, 48_000]
    recordings = [generate_calls(str(index), 1000, sample_rate) for index, sample_rate in enumerate(sample_rates)]
    assert resolve_settings(load_settings(), recordings) == resolve_settings(load_settings(), recordings[::-1])


@pytest.mark.parametrize(
    "extra_event",
    [Event(0.048, 0.098, "1"), Event(0.1, 0.15, "0"), Event(1, 7, "0"), Event(0.05, 0.1, "misspelled")],
    ids=["boundary overlap", "duplicate with another label", "wrong offset", "new label"],
)
def test_one_annotation_changes_no_setting(extra_event):
    events = generate_events(0.05, 0.05, class_count=31)
    assert resolve_for_noise([*events, extra_event]) == resolve_for_noise(events)


def test_single_short_gap_does_not_set_the_hop():
    isolated_settings = resolve_for_noise([Event(1, 1.1, "a"), Event(5, 5.1, "a")])
    adjacent_settings = resolve_for_noise([Event(1, 1.1, "a"), Event(1.1, 1.2, "a")])
    assert adjacent_settings.features.hop_seconds == isolated_settings.features.hop_seconds


def test_boundary_jitter_on_every_event_is_monophonic():
    assert is_monophonic([Recording("a", generate_events(0.06, -0.002), 8)])


@pytest.mark.parametrize(("overlap_count", "expected"), [(5, True), (50, False)])
def test_frequent_overlaps_are_polyphonic(overlap_count, expected):
    events = generate_events(0.05, 0.05, total_seconds=100)
    overlaps = [Event(event.onset, event.offset, "1") for event in events[::2][:overlap_count]]
    assert is_monophonic([Recording("a", events + overlaps, 100)]) == expected


@pytest.mark.parametrize("rare_seconds", [0.02, 5])
def test_rare_class_that_always_overlaps_is_polyphonic(rare_seconds):
    rare_events = [Event(onset, onset + rare_seconds, "rare") for onset in (10.01, 40.01, 70.01)]
    assert not is_monophonic([Recording("a", generate_events(0.05, 0.05, total_seconds=100) + rare_events, 100)])


@pytest.mark.parametrize(("gap_seconds", "expected_seconds"), [(0, 0.1), (0.3, 0)])
def test_only_adjacent_events_get_a_boundary_gap(gap_seconds, expected_seconds):
    resolved = resolve_for_noise(generate_events(0.7, gap_seconds))
    assert resolved.decoding.boundary_gap_seconds == pytest.approx(expected_seconds)


@pytest.mark.parametrize(("overlap_interval", "expected_share"), [(20, 0), (2, 0.5)])
def test_short_events_are_mixed_if_they_often_overlap(overlap_interval, expected_share):
    events = generate_events(0.05, 0.05)
    overlaps = [Event(event.onset, event.offset, "other") for event in events[::overlap_interval]]
    assert resolve_for_noise(events + overlaps).augmentation.mix_share == expected_share


def test_sequence_spans_three_adjacent_events():
    resolved = resolve_for_noise(generate_events(1.2, 0))
    assert resolved.training.sequence_frames * resolved.features.hop_seconds >= 3.6


@pytest.mark.parametrize(("period_seconds", "expected_share"), [(0.1, 0), (0.016, 0.15)])
def test_synthetic_negatives_need_enough_events(period_seconds, expected_share):
    resolved = resolve_for_noise(generate_events(period_seconds / 2, period_seconds / 2))
    assert resolved.augmentation.synthetic_negative_share == expected_share


@pytest.mark.parametrize(
    ("event_seconds", "overrides", "expected_count"),
    [
        (0.012, {}, 32),
        (0.012, {"features.window_seconds": 0.008}, 64),
        (0.012, {"features.bands": 48}, 48),
        (0.012, {"network.pools": [4, 4, 4]}, 64),
        (0.5, {"features.max_hz": 500}, 64),
    ],
    ids=["short window", "long window", "requested", "more pooling", "coarse hop"],
)
def test_band_count_is_halved_only_for_fine_hops_with_unresolved_bands(event_seconds, overrides, expected_count):
    assert resolve_for_noise(generate_events(event_seconds, 0.1), overrides).features.bands == expected_count
