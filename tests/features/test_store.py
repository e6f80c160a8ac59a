import numpy as np

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.features.store import build_feature_store

RECORDINGS = [Recording("a", [], 5), Recording("b", [], 2)]
FEATURES = np.arange(21).reshape(7, 3)


def build_store(directory):
    return build_feature_store(RECORDINGS, [[FEATURES[:1], FEATURES[1:5]], [FEATURES[5:]]], 1, directory)


def test_store_returns_the_frames_of_each_recording(tmp_path):
    store = build_store(tmp_path)
    assert [store[index].tolist() for index in range(len(store))] == [FEATURES[:5].tolist(), FEATURES[5:].tolist()]
    assert store.features.dtype == "float32"


def test_store_leaves_no_file(tmp_path):
    build_store(tmp_path)
    assert list(tmp_path.iterdir()) == []
