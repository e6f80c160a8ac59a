import os
import sys

import pytest

from sedlm_keras import Event, SedlmError
from sedlm_keras.annotations.writers import OutputFormat, format_events
from tests.annotation_files import read_events, read_recordings, write_audio, write_file

DETECTOR_OUTPUTS = {
    "a.BirdNET.results.csv": "Start (s),End (s),Scientific name,Common name,Confidence\n3,6,Strix,Owl,0.9\n",
    "a.BirdNET.results.txt": "",
    "a.csv": "start,end,label,score\n3,6,Owl,0.9\n",
    "a_predictions.txt": "3\t6\tOwl\n",
}


def test_each_recording_gets_its_own_annotation_file(tmp_path):
    write_audio(tmp_path, "x/a.wav", "y/a.flac", "y/a.1.wav", "y/b.wav", "y/b_1.wav")
    texts = {
        "x/a.txt": "0\t1\tone",
        "y/A.Table.1.selections.txt": "0\t1\ttwo",
        "y/a.1.csv": "0,1,three",
        "y/b.txt": "",
        "y/b_1-labels.txt": "0\t1\tfour",
    }
    for name, text in texts.items():
        write_file(tmp_path / name, text)
    labels = {recording.name: [event.label for event in recording.events] for recording in read_recordings(tmp_path)}
    assert labels == {
        "x/a.wav": ["one"],
        "y/a.flac": ["two"],
        "y/a.1.wav": ["three"],
        "y/b.wav": [],
        "y/b_1.wav": ["four"],
    }


def test_recording_without_annotation_file_is_refused(tmp_path):
    write_audio(tmp_path, "rec1.wav", "rec10.wav")
    write_file(tmp_path / "rec10.txt", "0\t1\tx")
    write_file(tmp_path / "split.txt", "rec1.wav\nrec10.wav\n")
    with pytest.raises(SedlmError, match=r"no annotation file beside rec1\.wav"):
        read_events(tmp_path)


def test_differing_annotation_files_are_refused(tmp_path):
    write_audio(tmp_path, "a.wav")
    write_file(tmp_path / "a_ann.txt", "0\t1\tx")
    write_file(tmp_path / "a_bob.txt", "0\t2\tx")
    with pytest.raises(SedlmError, match=r"differ \(a_ann\.txt, a_bob\.txt\)"):
        read_events(tmp_path)


def test_exact_name_takes_precedence_over_a_suffix(tmp_path, caplog):
    write_audio(tmp_path, "a.wav")
    write_file(tmp_path / "a.txt", "0\t1\tx")
    write_file(tmp_path / "a_old.txt", "0\t2\tx")
    assert read_events(tmp_path) == {"a.wav": [(0, 1, "x")]}
    assert "a_old.txt" in caplog.text


@pytest.mark.parametrize("name", DETECTOR_OUTPUTS)
def test_detector_output_is_skipped_beside_annotations(tmp_path, name):
    write_audio(tmp_path, "a.wav")
    write_file(tmp_path / name, DETECTOR_OUTPUTS[name])
    write_file(tmp_path / "a_labels.txt", "0\t1\tx")
    assert read_events(tmp_path) == {"a.wav": [(0, 1, "x")]}


@pytest.mark.parametrize("name", DETECTOR_OUTPUTS)
def test_detector_output_alone_is_refused(tmp_path, name):
    write_audio(tmp_path, "a.wav")
    write_file(tmp_path / name, DETECTOR_OUTPUTS[name])
    with pytest.raises(SedlmError, match=f"{name} is a detector's output"):
        read_events(tmp_path)


def test_own_output_is_read_only_without_manual_annotations(tmp_path):
    write_audio(tmp_path, "a.wav", "b.wav")
    for name in "ab":
        text = format_events({str(tmp_path / f"{name}.wav"): [Event(3, 4, "owl", 0.4)]}, OutputFormat.RAVEN)
        write_file(tmp_path / f"{name}.Table.1.selections.txt", text)
    write_file(tmp_path / "a.txt", "0\t1\tx")
    assert read_events(tmp_path) == {"a.wav": [(0, 1, "x")], "b.wav": [(3, 4, "owl")]}


@pytest.mark.skipif(sys.platform != "linux", reason="needs symbolic links and filenames that are not UTF-8")
def test_links_are_followed_and_hidden_directories_skipped(tmp_path):
    stem = os.fsdecode(b"caf\xe9")
    write_audio(tmp_path, f"disk/{stem}.wav", "card/.Trashes/b.wav", "card/$RECYCLE.BIN/c.wav")
    write_file(tmp_path / f"disk/{stem}.txt", "0\t1\tx")
    (tmp_path / "card/site").symlink_to(tmp_path / "disk")
    assert read_events(tmp_path / "card") == {f"{stem}.wav": [(0, 1, "x")]}
