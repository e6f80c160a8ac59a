import keras
import numpy as np
import pytest
from keras import ops
from scipy.special import expit

from sedlm_keras.layers import SEDLMRNN, SEDLMCell
from tests.layers.support import ALL_CELL_OPTIONS, CLASS_COUNT, FEATURE_COUNT, generate_packed_inputs, randomize_weights

pytestmark = pytest.mark.every_backend


def compute_reference_logits(cell, sequence, training):
    """The paper's equations in NumPy, for one sequence of packed frames."""
    weights = {weight.name: weight.numpy().astype(float) for weight in cell.weights}
    input_kernel = np.vstack([weights["kernel"], weights["feedback_kernel"]])
    state = np.zeros(cell.units)
    activities = np.zeros(CLASS_COUNT)
    last_ended = np.zeros(CLASS_COUNT)
    outputs = []
    for frame in sequence:
        features, targets, is_forced = np.split(frame, [FEATURE_COUNT, -1])
        inputs = np.r_[features, activities, last_ended[: CLASS_COUNT * cell.memory]]
        input_z, input_r, input_n = np.split(inputs @ input_kernel + weights["bias"], 3)
        state_z, state_r, state_n = np.split(state @ weights["recurrent_kernel"] + weights["recurrent_bias"], 3)
        update = expit(input_z + state_z)
        state = update * state + (1 - update) * np.tanh(input_n + expit(input_r + state_r) * state_n)
        logits = state @ weights["output_kernel"] + weights["output_bias"]
        if cell.direct_path:
            logits += features @ weights["direct_kernel"]
        outputs.append(logits)
        predictions = expit(logits) if cell.feedback == "soft" else expit(logits) > cell.threshold
        was_active = activities > 0.5
        activities = (targets if training and is_forced else predictions) * (cell.feedback != "none")
        has_ended = was_active & (activities <= 0.5)
        last_ended = has_ended if has_ended.any() else last_ended
    return outputs


@pytest.mark.parametrize("options", [{}, {"feedback": "none"}, ALL_CELL_OPTIONS, {"threshold": 0.3}], ids=str)
@pytest.mark.parametrize("training", [False, True])
def test_logits_match_numpy_reference_in_both_rnn_layers(options, training):
    cell = SEDLMCell(5, CLASS_COUNT, **options)
    packed = generate_packed_inputs()
    rnn = keras.layers.RNN(cell, return_sequences=True)
    rnn.build(packed.shape)
    randomize_weights(cell)
    expected = [compute_reference_logits(cell, sequence, training) for sequence in packed]
    for logits in (rnn(packed, training=training), SEDLMRNN(cell)(packed, training=training)[0]):
        np.testing.assert_allclose(ops.convert_to_numpy(logits), expected, atol=1e-5)


def test_unknown_feedback_mode_is_rejected():
    with pytest.raises(ValueError, match="Received: feedback='binary'"):
        SEDLMCell(5, CLASS_COUNT, feedback="binary")


def test_input_without_teacher_inputs_is_rejected():
    with pytest.raises(ValueError, match=r"TeacherForcing\(classes=3\).*Received shape: \(2, 4\)"):
        SEDLMCell(5, CLASS_COUNT).build((2, 4))
