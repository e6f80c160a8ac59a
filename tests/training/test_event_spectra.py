import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import welch

from sedlm_keras import Event
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.training.auto_settings.event_spectra import (
    BAND_EDGES_HZ,
    KAISER_BETA,
    compute_band_power,
    measure_class_spectra,
)
from tests.support import generate_tone


@given(st.sampled_from([8000, 44_100, 250_000]), st.floats(0.05, 0.4))
def test_band_power_matches_scipy_welch(sample_rate, relative_frequency):
    samples = generate_tone(relative_frequency * sample_rate, 4096 / sample_rate, sample_rate)
    frequencies, density = welch(samples, sample_rate, np.kaiser(512, KAISER_BETA))
    band_energy = compute_band_power(samples, sample_rate, 512) * np.diff(BAND_EDGES_HZ)
    assert band_energy.sum() == pytest.approx(density.sum() * frequencies[1], rel=0.01)
    assert BAND_EDGES_HZ[band_energy.argmax()] == pytest.approx(frequencies[density.argmax()], rel=0.1)


def test_excess_power_contains_the_event_but_not_a_steady_hum():
    samples = generate_tone(500, 3) + np.random.default_rng(0).normal(0, 0.003, 24_000)
    samples[8000:16_000] += generate_tone(3000, 1, amplitude=0.02)
    spectra = measure_class_spectra([Recording("a", [Event(1, 2, "call")], 3, samples=samples, sample_rate=8000)])
    (excess_power,) = spectra["call"].compute_excess_power()
    assert BAND_EDGES_HZ[:-1][excess_power > 0] == pytest.approx(3000, rel=0.1)
    assert excess_power @ np.diff(BAND_EDGES_HZ) == pytest.approx(0.02**2 / 2, rel=0.05)
