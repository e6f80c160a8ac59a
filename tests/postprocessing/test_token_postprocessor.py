import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedlm_keras import Event
from sedlm_keras.postprocessing import token_postprocessor
from sedlm_keras.postprocessing.token_postprocessor import TokenPostProcessor, events_to_tokens

POSTPROCESSOR = TokenPostProcessor(labels=["a", "b"], hop_seconds=1, typical_frames=[3, 2], longest_frames=[6, 6])


def tokens_to_probabilities(tokens):
    return np.eye(5, dtype="float32")[tokens]


def test_tokens_follow_the_order_of_time_with_ends_first():
    events = [Event(1, 3, "b"), Event(3, 3, "a"), Event(0, 2, "a"), Event(5, 6, "new")]
    assert events_to_tokens(events, ["a", "b"]) == [1, 3, 2, 4, 1, 2, -3, -2]


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        ([0, 1, 1, 3, 2, 0, 4], [(1, 5, "a", 1), (3, 7, "b", 1)]),
        ([2, 0, 4], []),
        ([1, 0, 1, 2], [(0, 2, "a", 0.5), (2, 4, "a", 1)]),
        ([1, 0, 0, 0, 0, 0, 0, 2], [(0, 3, "a", 0.5)]),
        ([0, 3], [(1, 2, "b", 0.5)]),
    ],
    ids=["overlapping", "ends only", "restart", "end too late", "cut off"],
)
def test_tokens_pair_into_events(tokens, expected):
    assert POSTPROCESSOR.decode(tokens_to_probabilities(tokens), len(tokens)) == [Event(*row) for row in expected]


def test_token_error_count_is_the_edit_distance():
    counts = POSTPROCESSOR.count_output_errors([Event(0, 2, "a")], tokens_to_probabilities([1, 0, 3, 2, 2]))
    assert counts == {"token_error_rate": (1, 2)}


def test_higher_sensitivity_finds_a_faint_event():
    probabilities = 0.4 * tokens_to_probabilities([1, 0, 2]) + 0.6 * tokens_to_probabilities([0, 0, 0])
    assert POSTPROCESSOR.decode(probabilities) == []
    assert len(POSTPROCESSOR.with_sensitivity(0.7).decode(probabilities)) == 1


@given(st.lists(st.sampled_from([0, 0, 0, 1, 2, 3, 4]), min_size=1, max_size=90), st.integers(1, 20))
def test_chunk_size_does_not_change_the_results(tokens, chunk_frames):
    probabilities = tokens_to_probabilities(tokens)
    expected_events = POSTPROCESSOR.decode(probabilities)
    expected_scores = np.concatenate(list(POSTPROCESSOR.iterate_class_scores([probabilities])))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(token_postprocessor, "CHUNK_FRAMES", chunk_frames)
        assert POSTPROCESSOR.decode(probabilities) == expected_events
        np.testing.assert_array_equal(
            np.concatenate(list(POSTPROCESSOR.iterate_class_scores([probabilities]))), expected_scores
        )
