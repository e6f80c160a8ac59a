import numpy as np
import pytest

from sedlm_keras.events import Event, events_to_frames, group_by_label
from sedlm_keras.features import frame_history
from sedlm_keras.inference.detector import Detector
from sedlm_keras.inference.predictors import Predictor
from sedlm_keras.postprocessing.loading import parse_postprocessor
from sedlm_keras.postprocessing.token_postprocessor import TokenPostProcessor
from sedlm_keras.runs.run import Run
from tests.fakes import create_settings

SAMPLE_RATE = 22050
LABELS = ["a", "b"]
FEATURES = {
    "features.sample_rate": SAMPLE_RATE,
    "features.max_hz": 10500,
    "features.hop_seconds": 256 / SAMPLE_RATE,
    "features.window_seconds": 512 / SAMPLE_RATE,
}


class OraclePredictor(Predictor):
    def __init__(self, events, hop_seconds):
        self.events = events
        self.hop_seconds = hop_seconds

    def predict(self, features, *, live=False):
        first_frame = 0
        for block in features:
            yield 0.9 * events_to_frames(self.events, LABELS, self.hop_seconds, len(block), first_frame=first_frame)
            first_frame += len(block)


def detect_events(samples, events, preset="default", overrides=None, class_ranges=None):
    """Returns the detections of a predictor that knows the times of `events`."""
    settings = create_settings(FEATURES | (overrides or {}), preset)
    hop_seconds = settings.features.hop_seconds
    content = {"labels": LABELS, "hop_seconds": hop_seconds, "rules": [{}, {}]}
    predictor = OraclePredictor(events, hop_seconds)
    postprocessor = parse_postprocessor(content, "the test")
    detector = Detector(Run("run"), settings, predictor, postprocessor, weights={}, class_ranges=class_ranges or {})
    return detector.detect(samples, SAMPLE_RATE)


def create_noise(seconds, exponent=0):
    """Noise with a standard deviation of 0.01, whose power density is proportional to frequency ** -exponent."""
    spectrum = np.fft.rfft(np.random.default_rng(0).standard_normal(round(seconds * SAMPLE_RATE)))
    frequencies_hz = np.linspace(0, SAMPLE_RATE / 2, len(spectrum))
    noise = np.fft.irfft(spectrum * np.maximum(frequencies_hz, 100) ** (-exponent / 2))
    return (0.01 * noise / noise.std()).astype("float32")


def add_sweep(samples, event, snr_db=10, fade_fraction=0.02):
    frequencies_hz = np.linspace(event.low_hz, event.high_hz, round(event.seconds * SAMPLE_RATE))
    sweep = np.sin(2 * np.pi * frequencies_hz.cumsum() / SAMPLE_RATE)
    fade = np.sin(np.pi / 2 * np.minimum(np.linspace(0, 1 / fade_fraction, len(sweep)), 1)) ** 2
    start = round(event.onset * SAMPLE_RATE)
    samples[start : start + len(sweep)] += 0.01 * np.sqrt(2) * 10 ** (snr_db / 20) * sweep * fade * fade[::-1]


def create_sweeps(exponent, snr_db, count=30, fade_fraction=0.02):
    generator = np.random.default_rng(1)
    samples = create_noise(count + 1, exponent)
    events = []
    for index in range(count):
        low_hz = np.exp(generator.uniform(np.log(300), np.log(6000)))
        high_hz = min(low_hz * np.exp(generator.uniform(0.12, 1.2)), 10000)
        events.append(Event(index + 0.5, index + 0.5 + generator.uniform(0.1, 0.6), "a", None, low_hz, high_hz))
        add_sweep(samples, events[-1], snr_db, fade_fraction)
    return samples, events


def compute_overlaps(detected_events, events):
    return [
        (min(detected.high_hz, event.high_hz) - max(detected.low_hz, event.low_hz))
        / (max(detected.high_hz, event.high_hz) - min(detected.low_hz, event.low_hz))
        for detected, event in zip(detected_events, events, strict=True)
    ]


@pytest.mark.parametrize("snr_db", [-5, 10, 40])
@pytest.mark.parametrize("exponent", [0, 1, 2])
def test_median_overlap_with_sweeps_in_noise_is_high(exponent, snr_db):
    samples, events = create_sweeps(exponent, snr_db)
    assert np.median(compute_overlaps(detect_events(samples, events), events)) >= 0.8


def test_bounds_include_the_quiet_ends_of_a_sweep_with_a_hann_envelope():
    samples, events = create_sweeps(1, 10, fade_fraction=0.5)
    assert np.median(compute_overlaps(detect_events(samples, events), events)) >= 0.75


@pytest.mark.parametrize(("preset", "overrides"), [("live", {}), ("nmf", {}), ("default", {"features.bands": 32})])
def test_bounds_hold_for_other_features_and_causal_runs(preset, overrides):
    samples, events = create_sweeps(1, 10)
    assert np.median(compute_overlaps(detect_events(samples, events, preset, overrides), events)) >= 0.7


def test_bounds_hold_for_token_output():
    class TokenPredictor(Predictor):
        def predict(self, features, *, live=False):
            tokens = np.zeros(sum(map(len, features)), int)
            tokens[(np.array([event.span for event in events]) / hop_seconds).astype(int)] = [1, 2]
            yield np.eye(3, dtype="float32")[tokens]

    samples, events = create_sweeps(1, 10)
    settings = create_settings(FEATURES, "ctc")
    hop_seconds = settings.features.hop_seconds
    postprocessor = TokenPostProcessor(
        labels=["a"], hop_seconds=hop_seconds, default_frame_counts=[10], max_frame_counts=[100]
    )
    detector = Detector(Run("run"), settings, TokenPredictor(), postprocessor, weights={}, class_ranges={})
    assert np.median(compute_overlaps(detector.detect(samples), events)) >= 0.8


def test_bounds_hold_over_digital_silence():
    event = Event(1, 1.5, "a", None, 2000, 4000)
    samples = np.zeros(3 * SAMPLE_RATE, "float32")
    add_sweep(samples, event)
    assert compute_overlaps(detect_events(samples, [event]), [event])[0] >= 0.8


@pytest.mark.parametrize("other_span", [(1.3, 2.2), (0.8, 1.25), (1.1, 1.4), (0.3, 2.5)])
def test_louder_overlapping_class_does_not_widen_bounds(other_span):
    event = Event(1, 1.5, "a", None, 1000, 2000)
    other_event = Event(*other_span, "b", None, 5000, 5100)
    samples = create_noise(3)
    add_sweep(samples, event)
    add_sweep(samples, other_event, 20)
    detected_events = group_by_label(detect_events(samples, [event, other_event]))["a"]
    assert compute_overlaps(detected_events, [event])[0] >= 0.7


def test_class_ranges_separate_simultaneous_events():
    events = [Event(1, 1.5, "a", None, 1000, 2000), Event(1, 1.5, "b", None, 4000, 7000)]
    samples = create_noise(3)
    for event in events:
        add_sweep(samples, event)
    detected_events = detect_events(samples, events, class_ranges={"a": [1200, 2500], "b": [3000, 6000]})
    assert min(compute_overlaps(detected_events, events)) >= 0.8


def test_event_without_energy_gets_its_class_range():
    (event,) = detect_events(create_noise(3), [Event(1, 1.5, "a")], class_ranges={"a": [1200, 2500]})
    assert (event.low_hz, event.high_hz) == (1200, 2500)


def test_bounds_do_not_depend_on_history_capacity(monkeypatch):
    samples, events = create_sweeps(0, 10, count=90)
    expected_events = detect_events(samples, events)
    monkeypatch.setattr(frame_history, "MAX_FRAME_COUNT", 4096)
    assert detect_events(samples, events) == expected_events
