import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedlm_keras.training.calibration.scorer import JACKKNIFE_BLOCK_COUNT, estimate_f1_gain


def compute_mean_f1(counts, block_weights):
    true_positive_counts, reference_counts, detected_counts = counts @ block_weights.T
    return (2 * true_positive_counts / (reference_counts + detected_counts)).mean(0)


@given(st.integers(0, 999))
def test_jackknife_standard_error_matches_bootstrap(seed):
    rng = np.random.default_rng(seed)
    reference_counts = rng.integers(10, 30, (3, JACKKNIFE_BLOCK_COUNT))

    def simulate_counts(recall):
        true_positive_counts = rng.binomial(reference_counts, recall)
        detected_counts = true_positive_counts + rng.poisson(3, reference_counts.shape)
        return np.stack([true_positive_counts, reference_counts, detected_counts])

    counts = simulate_counts(0.8)
    baseline_counts = simulate_counts(0.6)
    resamples = rng.multinomial(JACKKNIFE_BLOCK_COUNT, [1 / JACKKNIFE_BLOCK_COUNT] * JACKKNIFE_BLOCK_COUNT, 2000)
    block_weights = np.r_[np.ones((1, JACKKNIFE_BLOCK_COUNT)), resamples]
    gains = compute_mean_f1(counts, block_weights) - compute_mean_f1(baseline_counts, block_weights)
    assert estimate_f1_gain(counts, baseline_counts) == (pytest.approx(gains[0]), pytest.approx(gains.std(), rel=0.1))
