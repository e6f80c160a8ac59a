from pathlib import PureWindowsPath

from hypothesis import example, given
from hypothesis import strategies as st

from sedlm_keras.inference.clips import name_label_directories


@given(st.lists(st.text(max_size=8), unique=True))
@example(["..", ".", "", "../owl", "a/b", "a:b", "Owl", "owl", "NUL", "com1.x", "é" * 300, "é" * 301])
def test_label_directories_are_distinct_portable_names(labels):
    names = list(name_label_directories(labels).values())
    assert len({name.casefold() for name in names}) == len(labels)
    for name in names:
        assert PureWindowsPath(name).parts == (name,)
        assert not PureWindowsPath(name).is_reserved()
        assert not name.startswith(".")
        assert len(name.encode()) <= 255


def test_ordinary_labels_are_unchanged():
    labels = ["Strix aluco", "door_slam", "mésange", "a.b"]
    assert list(name_label_directories(labels).values()) == labels
