import numpy as np

from sedlm_keras import Event
from sedlm_keras.synthesis.mixer import ForegroundSound, mix_scene

SOUNDS = [ForegroundSound("b", 4, np.ones(4)), ForegroundSound("a", 2, np.ones(3))]


def test_mixture_that_would_clip_is_attenuated_by_a_constant_gain():
    assert mix_scene(np.zeros(10), SOUNDS, 10).samples.tolist() == [0, 0, 0.475, 0.475, 0.95, 0.475, 0.475, 0.475, 0, 0]


def test_events_are_sorted_by_onset():
    assert mix_scene(np.zeros(10), SOUNDS, 10).events == [Event(0.2, 0.5, "a"), Event(0.4, 0.8, "b")]
