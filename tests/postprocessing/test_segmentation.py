import itertools

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.special import expit, logit

from sedlm_keras.postprocessing.segmentation import find_class_path, shift_logit


@example(0, 3)
@example(1, -3)
@given(st.floats(0, 1), st.floats(-12, 12))
def test_shift_logit_matches_scipy(probability, log_odds):
    assert shift_logit(probability, log_odds) == pytest.approx(expit(logit(probability) + log_odds))


@given(st.integers(0, 999), st.sampled_from([0, 0.3, 2]))
def test_class_path_matches_exhaustive_search(seed, switch_penalty):
    probabilities = np.random.default_rng(seed).random((7, 2))

    def score_path(path):
        return probabilities[range(7), path].sum() - switch_penalty * np.count_nonzero(np.diff(path))

    starts, class_indices = find_class_path(probabilities, switch_penalty)
    expected = max(score_path(list(path)) for path in itertools.product((0, 1), repeat=7))
    assert score_path(np.repeat(class_indices, np.diff([*starts, 7]))) == pytest.approx(expected)
