import keras
import numpy as np
import pytest
from keras import ops

from sedlm_keras.layers import SEDLMCell, TeacherForcing
from tests.layers.support import CLASS_COUNT, generate_normal

pytestmark = pytest.mark.every_backend


@pytest.mark.parametrize(("training", "expected_frames"), [(True, [5, 6, 7]), (False, [])])
def test_targets_affect_only_later_frames_and_only_in_training(training, expected_frames):
    teacher_forcing = TeacherForcing(CLASS_COUNT, initial_ratio=1)
    rnn = keras.layers.RNN(SEDLMCell(5, CLASS_COUNT), return_sequences=True)
    features = generate_normal(1, 8, 4)
    targets = np.zeros((1, 8, CLASS_COUNT), "float32")
    changed_targets = targets.copy()
    changed_targets[:, 4] = 1

    def compute_logits(frame_targets):
        packed = teacher_forcing(features, frame_targets, training=training)
        return ops.convert_to_numpy(rnn(packed, training=training))[0]

    has_changed = (compute_logits(targets) != compute_logits(changed_targets)).any(-1)
    assert np.flatnonzero(has_changed).tolist() == expected_frames


def test_flags_are_sampled_independently_per_frame_and_sequence():
    layer = TeacherForcing(1, initial_ratio=0.3, seed=0)
    flags = ops.convert_to_numpy(layer(np.zeros((50, 200, 1)), np.ones((50, 200, 1)), training=True))[..., -1]
    assert np.abs(flags.mean(0) - 0.3).max() < 0.25
    assert np.abs(flags.mean(1) - 0.3).max() < 0.12
