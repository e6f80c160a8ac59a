import os
import pickle

import numpy as np
import pytest

from sedlm_keras import SedlmError, Settings
from sedlm_keras.datasets.precomputed import read_array_list


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_pickled_list_of_arrays_is_read(tmp_path, protocol):
    (tmp_path / "a.p").write_bytes(pickle.dumps([np.eye(3), np.ones((2, 3), "int8")], protocol))
    assert [array.sum() for array in read_array_list(tmp_path / "a.p")] == [3, 6]


def test_any_other_pickle_is_rejected_without_being_executed(tmp_path):
    class DirectoryCreator:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "executed"),)

    creator = DirectoryCreator()
    for content in ([creator], [np.array([[creator]])], {"a": np.eye(2)}, [np.array([["a"]])], [Settings]):
        (tmp_path / "a.p").write_bytes(pickle.dumps(content))
        with pytest.raises(SedlmError, match=r"a\.p: refused"):
            read_array_list(tmp_path / "a.p")
    assert not (tmp_path / "executed").exists()
