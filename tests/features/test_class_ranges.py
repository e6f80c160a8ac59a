"""Class frequency ranges, and the messages about a recording's bandwidth."""

import numpy as np
import pytest

from sedlm_keras.errors import SedlmError
from sedlm_keras.features.class_ranges import BandwidthChecker, measure_class_ranges

CENTRES_HZ = 500.0 * np.arange(1, 31)
CLASS_RANGES = {"low": [2000, 3500], "wide": [3000, 12_000], "high": [9000, 11_000]}


@pytest.mark.parametrize("background_gain", [0, 1])
def test_ranges_cover_the_bands_where_events_exceed_the_background(background_gain):
    power = background_gain * np.random.default_rng(0).gamma(4, size=(600, 30)) * np.geomspace(100, 1, 30)
    activity = np.zeros((600, 3), bool)
    activity[100:200, 0] = True
    activity[150:300, 1] = True
    power[100:200, 3:6] += 1e5
    power[150:300, 18:21] += 1e3
    ranges = measure_class_ranges([(power, activity)], ["low", "high", "absent"], CENTRES_HZ)
    assert ranges == {"low": [1500, 3500], "high": [9000, 11_000], "absent": [0, 15_500]}


def test_each_bandwidth_is_reported_once_with_its_classes(caplog):
    checker = BandwidthChecker(CENTRES_HZ, CLASS_RANGES)
    for name, high_hz in [("a.wav", 8000), ("b.wav", 8000), ("c.wav", 16_000), ("d.wav", 11_025)]:
        checker.warn_of_missing_bands(name, 0, high_hz)
    assert [message.split(":")[0] for message in caplog.messages] == ["a.wav", "d.wav"]
    assert "above this file's bandwidth and cannot be detected: high." in caplog.messages[0]
    assert "partly outside it: wide." in caplog.messages[0]


def test_a_bandwidth_without_any_class_is_an_error():
    checker = BandwidthChecker(CENTRES_HZ, CLASS_RANGES)
    checker.require_any_class("a.wav", 0, 2500)
    with pytest.raises(SedlmError, match=r"bat\.wav.*0 to 1500 Hz.*2000 to 12000 Hz"):
        checker.require_any_class("bat.wav", 0, 1500)


def test_without_class_ranges_a_bandwidth_without_bands_is_an_error():
    checker = BandwidthChecker(CENTRES_HZ)
    checker.require_any_class("a.wav", 0, 4000)
    with pytest.raises(SedlmError, match=r"bat\.wav.*0 to 1000 Hz.*500 to 15000 Hz"):
        checker.require_any_class("bat.wav", 0, 1000)
