import pytest

from tests.annotation_files import read_events, read_recordings, write_audio, write_file


def write_table(directory, automatic_column, *rows):
    """Each row is the directory, the offset, the automatic ID and the manual ID."""
    write_audio(directory, "x/a.wav", "y/a.wav")
    header = f"INDIR,OUTDIR,FOLDER,IN FILE,CHANNEL,OFFSET,DURATION,OUT FILE FS,{automatic_column},Fc,MANUAL ID\n"
    lines = ['D:\\bats,D:\\out,{},a.wav,0,{},0.5,a_0.wav,{},41.5,"{}"\n'.format(*row) for row in rows]
    return write_file(directory / "id.csv", header + "".join(lines))


@pytest.mark.parametrize("automatic_column", ["AUTO ID*", "TOP1MATCH*"])
def test_manual_ids_are_the_ground_truth(tmp_path, automatic_column):
    rows = [("x", 1, "MYLU", "EPFU,LANO"), ("x", 3, "MYLU", "Noise"), ("y", 5, "MYLU", ""), ("y", 7, "MYLU", "NoID")]
    first, second = read_recordings(write_table(tmp_path, automatic_column, *rows))
    assert [(event.onset, event.offset, event.label) for event in first.events] == [(1, 1.5, "EPFU"), (1, 1.5, "LANO")]
    assert not first.unannotated_spans
    assert not second.events
    assert second.unannotated_spans == [(5, 5.5), (7, 7.5)]


def test_automatic_ids_are_read_with_a_warning(tmp_path, caplog):
    path = write_table(tmp_path, "AUTO ID*", ("x", 1, "MYLU", ""), ("x", 3, "Noise", ""))
    assert read_events(path) == {"a.wav": [(1, 1.5, "MYLU")]}
    assert "a detector's output" in caplog.text


def test_label_column_selects_the_automatic_ids(tmp_path):
    path = write_table(tmp_path, "AUTO ID*", ("x", 1, "MYLU", "EPFU"))
    assert read_events(path, label_column="AUTO ID") == {"a.wav": [(1, 1.5, "MYLU")]}
