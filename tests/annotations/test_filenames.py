import pytest

from tests.annotation_files import parse_text, read_events, write_audio, write_file


@pytest.mark.parametrize("name", ["clip", "YTID", "segment_id"])
def test_leading_column_of_unknown_name_separates_recordings(tmp_path, name):
    assert list(parse_text(tmp_path, f"{name},start,end,label\nx7,1,2,owl\ny9,1,2,owl\n")) == ["x7", "y9"]


def test_numbers_that_name_audio_files_separate_recordings(tmp_path):
    write_audio(tmp_path, "101.wav", "102.wav")
    path = write_file(tmp_path / "t.csv", "itemid,start,end,species\n101,1,2,owl\n102,3,4,owl\n")
    assert read_events(path) == {"101.wav": [(1, 2, "owl")], "102.wav": [(3, 4, "owl")]}


@pytest.mark.parametrize("identifiers", [("1", "2"), ("e1", "e2")])
def test_row_identifiers_of_a_paired_table_are_no_recordings(tmp_path, identifiers):
    write_audio(tmp_path, "1.wav", "2.wav")
    path = write_file(tmp_path / "1.csv", "id,start,end,label\n{},1,2,owl\n{},3,4,owl\n".format(*identifiers))
    assert read_events(path) == {"1.wav": [(1, 2, "owl"), (3, 4, "owl")]}


def test_leading_annotator_column_does_not_separate_recordings(tmp_path):
    assert list(parse_text(tmp_path, "annotator,start,end,label\nJo,1,2,owl\nAl,3,4,owl\n")) == [""]


def test_equal_filenames_at_different_sites_are_different_recordings(tmp_path):
    text = "site,file,start,end,label\nnorth,a.wav,1,2,owl\nsouth,a.wav,3,4,owl\n"
    assert list(parse_text(tmp_path, text)) == ["north/a.wav", "south/a.wav"]


def test_locations_within_an_existing_recording_do_not_split_it(tmp_path):
    write_audio(tmp_path, "a.wav")
    path = write_file(tmp_path / "t.csv", "location,file,start,end,label\nnest,a.wav,1,2,owl\nperch,a.wav,3,4,owl\n")
    assert read_events(path) == {"a.wav": [(1, 2, "owl"), (3, 4, "owl")]}


def test_trailing_column_that_may_identify_recordings_is_named(tmp_path, caplog):
    assert list(parse_text(tmp_path, "start,end,label,source\n1,2,owl,x7\n1,2,wren,y9\n")) == [""]
    assert "identifies recordings ('source')" in caplog.text
