import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from sedlm_keras import SedlmError
from sedlm_keras.audio import reading
from sedlm_keras.demo import SAMPLE_RATE, generate_scene
from sedlm_keras.events import sort_events
from tests.fakes import create_fake_detector
from tests.support import generate_tone, run_python

SAMPLES = (generate_scene(np.random.default_rng(7), 10)[0] * 32768).astype("int16")


@pytest.fixture
def fake_detector(tmp_path):
    return create_fake_detector(tmp_path)


def create_tone_recording(hz, onset, sample_rate=8000):
    """Returns 4 s of noise, with a tone of 0.5 s at `onset`."""
    samples = np.random.default_rng(hz).normal(0, 0.003, 4 * sample_rate)
    samples[onset * sample_rate :][: sample_rate // 2] += generate_tone(hz, 0.5, sample_rate)
    return samples


STEREO_SAMPLES = np.c_[create_tone_recording(500, 2), create_tone_recording(2000, 1)]


def assert_same_events(events, expected_events, tolerance_seconds=1e-4):
    assert expected_events
    assert [event.label for event in events] == [event.label for event in expected_events]
    spans = [event.span for event in events]
    np.testing.assert_allclose(spans, [event.span for event in expected_events], atol=tolerance_seconds)


def test_stereo_file_at_another_rate_gives_the_same_events(detector, tmp_path):
    resampled = soxr.resample(SAMPLES / 32768, SAMPLE_RATE, 44_100)
    soundfile.write(tmp_path / "stereo.flac", np.c_[resampled, resampled], 44_100, "PCM_24")
    assert_same_events(detector.detect(tmp_path / "stereo.flac"), detector.detect(SAMPLES), 0.01)


def test_array_at_another_rate_gives_the_same_events(detector):
    resampled = soxr.resample(SAMPLES / 32768, SAMPLE_RATE, 44_100)
    assert_same_events(detector.detect(resampled, 44_100), detector.detect(SAMPLES), 0.01)


@pytest.mark.parametrize("gain", [0.1, 10])
def test_gain_does_not_change_events(detector, gain):
    assert_same_events(detector.detect(SAMPLES / 32768 * gain), detector.detect(SAMPLES))


def test_block_boundaries_do_not_change_events(detector, tmp_path, monkeypatch):
    soundfile.write(tmp_path / "a.wav", SAMPLES, SAMPLE_RATE)
    expected_events = detector.detect(SAMPLES)
    monkeypatch.setattr(reading, "BLOCK_SAMPLES", 777)
    assert detector.detect(tmp_path / "a.wav") == expected_events


@pytest.mark.parametrize("sample_count", [3, len(SAMPLES)])
def test_probabilities_have_a_row_for_each_started_frame(detector, sample_count):
    frame_count = np.ceil(sample_count / SAMPLE_RATE / detector.hop_seconds)
    assert detector.probabilities(SAMPLES[:sample_count]).shape == (frame_count, len(detector.labels))


def test_threads_share_a_detector(detector):
    """Runs in a subprocess with a timeout, because a failure would be a deadlock."""
    code = """
import faulthandler, sys, numpy as np, sedlm_keras
from concurrent.futures import ThreadPoolExecutor
faulthandler.dump_traceback_later(120, exit=True)
detector = sedlm_keras.load(sys.argv[1])
noise = np.random.default_rng(0).normal(0, 0.1, 600_000)
print(np.ptp(list(ThreadPoolExecutor(8).map(detector.probabilities, [noise] * 32)), 0).max())
"""
    assert float(run_python(code, detector.run.directory)) < 1e-6


def test_threads_get_the_bounds_of_their_own_recordings(fake_detector):
    recordings = [create_tone_recording(hz, 1) for hz in range(1400, 3000, 100)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fake_detector.detect, recordings)) == list(map(fake_detector.detect, recordings))


def test_digital_silence_has_no_events(detector):
    assert not detector.probabilities(np.zeros(SAMPLE_RATE)).any()
    assert detector.detect(np.zeros(SAMPLE_RATE)) == []


@pytest.mark.parametrize("channel", [None, "each"])
@pytest.mark.parametrize(
    ("samples", "cause"), [(np.zeros(0), "no samples"), (np.full(9, np.nan), "NaN"), (np.zeros((2, 999)), "channels")]
)
def test_invalid_array_is_rejected(fake_detector, samples, cause, channel):
    with pytest.raises(SedlmError, match=cause):
        fake_detector.detect(samples, channel=channel)


@pytest.mark.parametrize(
    ("channel", "expected"),
    [
        (None, [("high", None), ("low", None)]),
        (1, [("low", 1)]),
        (2, [("high", 2)]),
        ("each", [("high", 2), ("low", 1)]),
    ],
)
@pytest.mark.parametrize("is_file", [False, True])
def test_events_come_from_the_chosen_channel(fake_detector, tmp_path, is_file, channel, expected):
    soundfile.write(tmp_path / "a.wav", STEREO_SAMPLES, 8000)
    events = fake_detector.detect(tmp_path / "a.wav" if is_file else STEREO_SAMPLES, channel=channel)
    assert [(event.label, event.channel) for event in events] == expected


def test_probabilities_come_from_the_chosen_channel(fake_detector):
    probabilities = fake_detector.probabilities(STEREO_SAMPLES, channel=2)
    np.testing.assert_array_equal(probabilities, fake_detector.probabilities(STEREO_SAMPLES[:, 1]))


@pytest.mark.parametrize("channel", [0, 3])
def test_missing_channel_is_rejected(fake_detector, tmp_path, channel):
    soundfile.write(tmp_path / "a.wav", STEREO_SAMPLES, 8000)
    with pytest.raises(SedlmError, match=rf"a\.wav: `channel` must be .* is 2; received {channel}"):
        fake_detector.detect(tmp_path / "a.wav", channel=channel)


def write_repeated_recording(path, sample_rate, repeat_count):
    samples = create_tone_recording(2000, 1, sample_rate)
    with soundfile.SoundFile(path, "w", sample_rate, 1) as file:
        for _ in range(repeat_count):
            file.write(samples)
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak RSS from /proc")
def test_peak_memory_does_not_grow_with_duration(tmp_path):
    # Unlike getrusage, VmHWM does not include the peak of the parent process.
    code = """
import pathlib, re, sys
from tests.fakes import create_fake_detector
for path in sys.argv[1:]:
    create_fake_detector("run").detect(path)
    print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
"""
    paths = [write_repeated_recording(tmp_path / f"{count}.wav", 8000, count) for count in (300, 1200)]
    short_peak_kib, long_peak_kib = map(int, run_python(code, *paths).split())
    assert long_peak_kib - short_peak_kib < 20_000  # the additional features alone are 58 MB


@pytest.mark.parametrize(("name", "sample_rate", "repeat_count"), [("a.wav", 192_000, 15), ("a.mp3", 22_050, 75)])
def test_event_times_do_not_drift_in_a_long_file(fake_detector, tmp_path, name, sample_rate, repeat_count):
    events = fake_detector.detect(write_repeated_recording(tmp_path / name, sample_rate, repeat_count))
    shift = 4 * (repeat_count - 1)
    expected_event = replace(events[0], onset=1 + shift, offset=1.5 + shift)
    assert_same_events(events[-1:], [expected_event], 0.03)


@settings(max_examples=8)
@given(st.lists(st.integers(0, len(SAMPLES)), max_size=60), st.sampled_from([SAMPLE_RATE, 15_000]))
def test_streaming_equals_detection_in_the_whole_array(live, cut_indices, sample_rate):
    events = sort_events(live.stream(np.split(SAMPLES, sorted(cut_indices)), sample_rate))
    expected_events = live.detect(SAMPLES, sample_rate)
    assert_same_events(events, expected_events)
    for event, expected_event in zip(events, expected_events, strict=True):
        assert (event.low_hz, event.high_hz) == pytest.approx((expected_event.low_hz, expected_event.high_hz), abs=1)


def test_stream_yields_an_event_soon_after_its_offset(live):
    blocks = iter(np.split(SAMPLES, 200))
    event = next(live.stream(blocks))
    assert 10 - 0.05 * len(list(blocks)) < event.offset + 1


def test_live_run_looks_ahead_by_at_most_100_ms(live):
    changed_samples = np.tile(SAMPLES[: 5 * SAMPLE_RATE], 2)
    is_changed = (live.probabilities(changed_samples) != live.probabilities(SAMPLES)).any(1)
    lookahead_seconds = 5 - (is_changed.argmax() + 1) * live.hop_seconds
    assert 0 < lookahead_seconds <= 0.1


def test_non_causal_run_refuses_to_stream(fake_detector):
    with pytest.raises(SedlmError, match="non-causal, so it cannot stream"):
        fake_detector.stream([SAMPLES])


def test_detector_imports_no_slow_library():
    modules = run_python("import sys, sedlm_keras.inference.detector; print(*sys.modules)").split()
    assert {"scipy", "pandas", "praatio", "matplotlib", "pyarrow", "av"}.isdisjoint(modules)
