import numpy as np
import pytest
from keras import ops

from sedlm_keras import Event
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.losses.ctc_loss import ctc_loss
from sedlm_keras.training.sampling.tokens import AlignedTokenSampler, frames_to_tokens
from tests.fakes import create_settings, create_store


def test_cropped_edges_have_no_token():
    is_active = np.array([[1, 1, 0, 1, 0, 0], [0, 1, 1, 1, 1, 1]]).T
    assert np.array(frames_to_tokens(is_active, np.ones(6, bool))).T.tolist() == [[2, 1], [3, 1], [1, 3], [2, 3]]


@pytest.mark.any_backend
@pytest.mark.parametrize("hint_frames", [0, 2, None])
def test_every_crop_has_an_alignment(hint_frames):
    events = [Event(onset, onset + 1 + onset % 3, label) for onset in range(0, 196, 6) for label in "abc"]
    settings = create_settings({"training.sequence_frames": 32, "ctc.hint_frames": hint_frames}, "ctc")
    sampler = AlignedTokenSampler(create_store([Recording("a", events, 200)], np.ones((200, 4))), list("abc"), settings)
    targets = sampler.sample_batch(0).targets
    rows = ops.convert_to_tensor(targets[..., :3].astype("int32"))
    losses = ctc_loss(
        ops.zeros((len(targets), 32, 7)), rows[..., 0], rows[..., 1:], ops.convert_to_tensor(targets[..., 3])
    )
    assert (targets[:, 0, 0] > 0).all()
    assert (ops.convert_to_numpy(losses) > 0).all()
