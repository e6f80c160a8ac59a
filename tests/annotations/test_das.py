from sedlm_keras import Event
from tests.annotation_files import read_recordings, write_audio, write_file


def read_recording(directory, rows):
    write_audio(directory, "a.wav")
    write_file(directory / "a_annotations.csv", ",name,start_seconds,stop_seconds,channel\n" + rows)
    write_file(directory / "a_definitions.csv", "name,category\npulse,event\nsine,segment\n")
    return read_recordings(directory)[0]


def test_song_type_declarations_are_not_events(tmp_path):
    recording = read_recording(tmp_path, "0,pulse,,,-1\n1,sine,nan,0,-1\n2,sine,1,2,-1\n3,pulse,3,3,0\n")
    assert recording.events == [Event(1, 2, "sine"), Event(3, 3, "pulse", channel=1)]


def test_proposals_are_unannotated(tmp_path):
    recording = read_recording(tmp_path, "0,sine,1,2,-1\n1,sine_proposals,4,5,-1\n")
    assert recording.events == [Event(1, 2, "sine")]
    assert recording.unannotated_spans == [(4, 5)]
