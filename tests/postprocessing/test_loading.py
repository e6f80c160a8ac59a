import pytest

from sedlm_keras import SedlmError
from sedlm_keras.postprocessing.loading import parse_postprocessor

RULE = {
    "threshold": 0.4,
    "smoothing_frames": 1,
    "shortest_gap": 0.01,
    "shortest_event": 0.02,
    "shortest_cut_off": 0.03,
    "min_confidence": 0.6,
    "valley": 0.2,
    "narrow_gap": 0.001,
    "target_gap_seconds": 0.3,
}
DISTRIBUTION = {"count": 3, "centre": -2, "spread": 0.1, "blur": 0.02}
FRAME_CONTENT = {
    "labels": ["a"],
    "hop_seconds": 0.01,
    "kind": "frames",
    "rules": [RULE],
    "exclusive": True,
    "shared": RULE,
    "switch_frames": 2,
    "order": {"period": 0.1, "lengths": {"a": DISTRIBUTION}, "gaps": {"a": {"a": DISTRIBUTION}}},
    "bouts": {"gap": 0.5, "lone_confidence": 0.7},
    "point_labels": ("a",),
}
TOKEN_CONTENT = {
    "labels": ["a"],
    "hop_seconds": 0.01,
    "kind": "tokens",
    "typical_frames": [3],
    "longest_frames": [9],
    "blank_penalty": 0.5,
}


@pytest.mark.parametrize("content", [FRAME_CONTENT, TOKEN_CONTENT], ids=["frames", "tokens"])
def test_stored_keys_round_trip(content):
    assert parse_postprocessor(content, "decoder.json").model_dump() == content


@pytest.mark.parametrize(
    ("changes", "message"), [({"switch_frames": -1}, "switch_frames: "), ({"ordr": None}, "valid key is 'order'")]
)
def test_error_names_the_stored_key(changes, message):
    with pytest.raises(SedlmError, match=rf"decoder\.json: .*{message}"):
        parse_postprocessor(FRAME_CONTENT | changes, "decoder.json")
