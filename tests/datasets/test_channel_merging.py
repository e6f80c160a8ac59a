from sedlm_keras import Event
from sedlm_keras.datasets.channel_merging import merge_channels
from tests.annotation_files import read_recordings, write_audio, write_file

HEADER = "onset,offset,label,low_hz,high_hz,channel\n"


def test_call_in_two_channels_counts_once_and_is_no_duplicate(tmp_path, caplog):
    write_audio(tmp_path, "a.wav")
    dataset = read_recordings(write_file(tmp_path / "a.csv", HEADER + "1,2,owl,,,1\n1,2,owl,,,2\n"))
    assert dataset[0].events == [Event(1, 2, "owl")]
    assert (dataset.row_counts["duplicate_rows"], dataset.row_counts["merged_channel_rows"]) == (0, 1)
    assert "another channel" in caplog.text


def test_only_coinciding_events_of_one_label_in_different_channels_merge():
    distinct_events = [Event(1.1, 2, "owl", channel=1), Event(1.8, 3, "owl", channel=3), Event(1, 2, "wren", channel=2)]
    events = [Event(1, 2, "owl", channel=1), Event(1.05, 2.1, "owl", channel=2), *distinct_events]
    assert merge_channels(events) == [Event(1, 2, "owl"), *distinct_events]


def test_bounds_and_channel_survive_clipping_relabeling_and_slicing(tmp_path):
    write_audio(tmp_path, "a.wav")
    path = write_file(tmp_path / "a.csv", HEADER + "8,11,owl,300,900,2\n")
    (recording,) = read_recordings(path, merge={"owl": "bird"})
    assert recording.slice_segment(9, 10).events == [Event(0, 1, "bird", None, 300, 900, 2)]
