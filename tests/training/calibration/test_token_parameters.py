import numpy as np
import pytest

from sedlm_keras import Event
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.training.calibration.token_parameters import fit_blank_penalty, fit_token_durations

RECORDING = Recording("a", [Event(0, 2, "a")], 3)


@pytest.mark.parametrize(("timed", "max_frame_count"), [(True, 28), (False, 88)])
def test_durations_follow_training_events(timed, max_frame_count):
    events = [Event(0, 2, "a"), Event(3, 6, "a"), Event(10, 19, "a")]
    postprocessor = fit_token_durations([Recording("a", events, 20, has_timestamps=timed)], ["a"], 1)
    assert (postprocessor.default_frame_counts, postprocessor.max_frame_counts) == ([4], [max_frame_count])


def test_blank_penalty_recovers_tokens_that_the_blank_outweighs():
    probabilities = np.array([[0.7, 0.3, 0], [1, 0, 0], [0.7, 0, 0.3]])
    postprocessor = fit_blank_penalty(fit_token_durations([RECORDING], ["a"], 1), [RECORDING], [probabilities])
    assert postprocessor.blank_penalty == 1
