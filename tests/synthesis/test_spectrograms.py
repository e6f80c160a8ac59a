import numpy as np
import pytest

from sedlm_keras.synthesis.random_rows import RandomRows
from sedlm_keras.synthesis.source_parameters import SOURCE_FAMILIES, sample_source_parameters
from sedlm_keras.synthesis.spectrograms import apply_propagation, render_sources, sample_background_envelopes


def render_family(name):
    random = RandomRows(np.random.default_rng(0), 64)
    return render_sources(random, sample_source_parameters(random, 64, [SOURCE_FAMILIES[name]]), 80)


@pytest.mark.parametrize("name", SOURCE_FAMILIES)
def test_source_has_notes_and_gaps(name):
    power = render_family(name)
    assert power.dtype == "float32"
    assert np.isfinite(power).all()
    assert 0.1 < power.any(-1).mean() < 0.9


def test_whistles_occupy_fewer_bands_than_noise_swells():
    def count_occupied_bands(name):
        power = render_family(name)
        frames = power[power.any(-1)]
        return np.median((frames > 0.01 * frames.max(1, keepdims=True)).sum(1))

    assert count_occupied_bands("whistle") < 8 < 16 < count_occupied_bands("noise_swell")


def test_propagation_sets_the_peak_level():
    power = apply_propagation(RandomRows(np.random.default_rng(0), 64), render_family("whistle"), (20, 20))
    assert np.median(power.max((1, 2))) == pytest.approx(100, rel=1e-3)


def test_background_has_a_power_of_about_one():
    power = sample_background_envelopes(RandomRows(np.random.default_rng(0), 64), 80, 64)
    assert power.min() > 0
    assert np.median(power.mean(1)) == pytest.approx(1, rel=0.15)


def test_smooth_curves_have_unit_variance():
    curves = RandomRows(np.random.default_rng(0), 4000).sample_smooth_curve(8, 64, decay=1)
    assert curves.var() == pytest.approx(1, rel=0.1)
