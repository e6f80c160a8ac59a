from pathlib import Path

import pytest

from sedlm_keras.audio.discovery import expand_audio_paths
from sedlm_keras.survey.sites import assign_sites


@pytest.mark.parametrize(
    ("given_names", "expected"),
    [
        (["archive"], ["north", "south/may"]),
        (["."], ["archive/north", "archive/south/may"]),
        (["archive/north"], ["."]),
        (["archive/north/a.wav"], ["."]),
        (["archive/north", "archive/south/may"], ["north", "south/may"]),
        (["archive/north/a.wav", "archive/south/may/a.wav"], ["north", "south/may"]),
        (["archive/north/.."], ["north", "south/may"]),
    ],
)
def test_site_is_the_directory_under_the_given_one(tmp_path, monkeypatch, given_names, expected):
    monkeypatch.chdir(tmp_path)
    for directory in (Path("archive/north"), Path("archive/south/may")):
        directory.mkdir(parents=True)
        (directory / "a.wav").touch()
    given_paths = list(map(Path, given_names))
    assert list(assign_sites(expand_audio_paths(given_paths), given_paths).values()) == expected
