import tracemalloc

import pytest

from sedlm_keras import Event, SedlmError
from sedlm_keras.annotations import read_annotations
from sedlm_keras.annotations.rows import MAX_ROW_COUNT
from tests.annotation_files import (
    EVENTS,
    RAVEN_HEADER,
    format_raven_table,
    parse_text,
    read_events,
    read_recordings,
    write_audio,
    write_file,
)

TABLES_WITH_FILENAMES = {
    "tabs": "filename\tonset\toffset\tevent_label\na.wav\t0.5\t1.25\tdog bark\na.wav\t2\t3\tNA\n",
    "commas": "filename,onset,offset,event_label\na.wav,0.5,1.25,dog bark\na.wav,2,3,NA",
    "decimal commas": "filename;onset;offset;event_label\r\na.wav;0,5;1,25;dog bark\r\na.wav;2;3;NA\r\n",
    "quoted decimal commas": 'filename,onset,offset,label\na.wav,"0,5","1,25","dog bark"\na.wav,2,3,NA\n',
    "order, case, synonyms": "Species,End (s),File,START_TIME\ndog bark,1.25,a.wav,0.5\nNA,3,a.wav,2\n",
    "BOM, title, empty rows": "\ufeffA, b\n\nfile,from,to,tag\n,,,\na.wav,.5,1.25,dog bark\n\na.wav,2,3,NA\n",
    "old Mac line ends": "filename,onset,offset,label\ra.wav,0.5,1.25,dog bark\ra.wav,2,3,NA\r",
    "durations": "filename,start,duration,label\na.wav,0.5,0.75,dog bark\na.wav,2,1,NA\n",
    "clock times": "filename,start,end,label\na.wav,0:00.5,00:00:01.25,dog bark\na.wav,0:02,0:03,NA\n",
    "repeated header": "file,start,end,label\na.wav,0.5,1.25,dog bark\nfile,start,end,label\na.wav,2,3,NA\n",
    "pasted, with a total": "```\nfile,start,end,label\na.wav,0.5,1.25,dog\xa0bark\na.wav,2,3,NA\nTotal,2.5,4.25,\n```",
    "no header": "a.wav\t0.5\t1.25\tdog bark\na.wav\t2\t3\tNA\n",
    "no header, semicolons": "a.wav;0,5;1,25;dog bark\na.wav;2;3;NA\n",
    "no header, durations": "a.wav\t0.5\t1.25\t0.75\tdog bark\na.wav\t2\t3\t1\tNA\n",
    "milliseconds": "file\tonset (ms)\toffset (ms)\tlabel\na.wav\t500\t1250\tdog bark\na.wav\t2000\t3000\tNA\n",
    "offset and duration": "file,offset,duration,label\na.wav,0.5,0.75,dog bark\na.wav,2,1,NA\n",
    "unknown filename column": "Take,start,end,label\na.wav,0.5,1.25,dog bark\na.wav,2,3,NA\n",
    "unknown label column": "file,start,end,who,peak,observer\na.wav,0.5,1.25,dog bark,3.5,A\na.wav,2,3,NA,7,B\n",
    "line break in a note": 'file\tnotes\tstart\tend\tlabel\na.wav\t"x\ny"\t0.5\t1.25\tdog bark\na.wav\t\t2\t3\tNA\n',
    "TUT": "a.wav\tstreet\t0.5\t1.25\tdog bark\tmixture\ta\na.wav\tstreet\t2\t3\tNA\tmixture\ta\n",
    "Raven over several files": "Selection\tBegin Time (s)\tEnd Time (s)\tBegin File\tFile Offset (s)\tAnnotation\n"
    "1\t60.5\t61.25\ta.wav\t0.5\tdog bark\n2\t62\t63\ta.wav\t2\tNA\n",
}
TABLES_WITHOUT_FILENAMES = {
    "Audacity": "0.5\t1.25\tdog bark\n2\t3\tNA\n",
    "Audacity with frequencies": "0.5\t1.25\tdog bark\n\\\t100.5\t900\n2\t3\tNA\n\\\t-1\t-1\n",
    "Audacity under a title": "My labels\n0,5\t1,25\tdog bark\n2\t3\tNA\n",
    "Raven in two views": f"{RAVEN_HEADER}\tSpecies\tdistance\n"
    + "".join(
        f"{number}\t{view}\t1\t{event.onset}\t{event.offset}\t0\t9\t{event.label}\n"
        for number, event in enumerate(EVENTS, 1)
        for view in ("Waveform 1", "Spectrogram 1")
    ),
}


@pytest.mark.parametrize("variant", TABLES_WITH_FILENAMES)
def test_table_with_filenames_is_read(tmp_path, variant):
    assert parse_text(tmp_path, TABLES_WITH_FILENAMES[variant]) == {"a.wav": EVENTS}


@pytest.mark.parametrize("variant", TABLES_WITHOUT_FILENAMES)
def test_table_without_filenames_is_read(tmp_path, variant):
    assert parse_text(tmp_path, TABLES_WITHOUT_FILENAMES[variant]) == {"": EVENTS}


def test_utf16_table_is_read(tmp_path):
    assert parse_text(tmp_path, TABLES_WITH_FILENAMES["tabs"], encoding="utf-16") == {"a.wav": EVENTS}


def test_labels_are_read_verbatim(tmp_path):
    labels = ["NA", "1", "01", '"open', '5"', 'said "hi"', "a, b"]
    annotations = parse_text(tmp_path, "".join(f"0\t1\t{label}\n" for label in labels))
    assert [event.label for event in annotations[""]] == labels


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("filename\tonset\toffset\tevent_label\na.wav\t\t\t\nb.wav\n", {"a.wav": [], "b.wav": []}),
        ("a.wav\tstreet\nb.wav\tstreet\t1\t2\tcar\n", {"a.wav": [], "b.wav": [Event(1, 2, "car")]}),
        ("a.wav\nb.wav\n", {"a.wav": [], "b.wav": []}),
        (f"{RAVEN_HEADER}\tSpecies", {}),
        ("", {}),
    ],
)
def test_recordings_without_events_are_listed(tmp_path, text, expected):
    assert parse_text(tmp_path, text) == expected


def test_ambiguous_label_columns_require_label_column(tmp_path):
    text = format_raven_table(["Species", "Call Type"], (1, 2, "wren", "song"))
    with pytest.raises(SedlmError, match=r"'Species', 'Call Type'.*`label_column`"):
        parse_text(tmp_path, text)
    assert parse_text(tmp_path, text, label_column="call type") == {"": [Event(1, 2, "song")]}


@pytest.mark.parametrize("values", [("61.5", "-70.25"), ("3", "12"), ("2024/05/01", "2024/05/02"), ("3 dB", "NaN")])
def test_measurements_are_not_inferred_as_labels(tmp_path, values):
    with pytest.raises(SedlmError, match="no label among the columns"):
        parse_text(tmp_path, "start,end,level\n0,1,{}\n2,3,{}\n".format(*values))


def test_measurements_without_a_header_are_refused(tmp_path):
    with pytest.raises(SedlmError, match=r"measurements such as '0\.93'"):
        parse_text(tmp_path, "0\t1\t0.93\n2\t3\t0.41\n")


def test_raven_measurements_leave_selections_unlabeled(tmp_path):
    assert parse_text(tmp_path, format_raven_table(["SNR (dB)"], (1, 2, 12.5))) == {"": [Event(1, 2, "")]}


@pytest.mark.parametrize("column", ["Recording Name", "Deployment"])
@pytest.mark.parametrize("extension", [".wav", ""])
def test_filename_column_is_inferred_from_its_values(tmp_path, column, extension):
    write_audio(tmp_path, "a.wav", "b.wav")
    path = write_file(tmp_path / "a.csv", f"{column},start,end,species\na{extension},0,1,x\nb{extension},2,3,y\n")
    assert read_events(path) == {"a.wav": [(0, 1, "x")], "b.wav": [(2, 3, "y")]}


def test_labels_that_name_recordings_are_not_filenames(tmp_path):
    write_audio(tmp_path, "a.wav", "dog.wav")
    assert read_events(write_file(tmp_path / "a.csv", "start,end,who\n0,1,dog\n")) == {"a.wav": [(0, 1, "dog")]}


def test_directory_column_distinguishes_equal_filenames(tmp_path):
    write_audio(tmp_path, "x/a.wav", "y/a.wav")
    path = write_file(tmp_path / "t.csv", "folder,file,start,end,label\nx,a.wav,0,1,dog\ny,a.wav,0,1,cat\n")
    assert [recording.name for recording in read_recordings(path)] == ["x/a.wav", "y/a.wav"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a.wav,2,1,dog", "offset 1 is before the onset 2"),
        ("a.wav,-1,1,dog", "negative"),
        ("a.wav,soon,1,dog", "onset must be a number; received 'soon'"),
        ("a.wav,1,nan,dog", "offset must be a number"),
        ("a.wav,1,1e999,dog", "finite"),
        ("a.wav,0,5,1,5,dog", "more than 4 fields"),
        ('a.wav,"1,234",2000,dog', "decimal commas and decimal points"),
        ('a.wav,1,2,"dog', "quote"),
        (",1,2,dog", "filename is empty"),
    ],
)
def test_malformed_row_is_reported_with_its_line(tmp_path, row, cause):
    with pytest.raises(SedlmError, match=rf"table\.txt, line 4: .*{cause}"):
        parse_text(tmp_path, f"filename,onset,offset,event_label\na.wav,0.5,1,dog\n\n{row}\n")


@pytest.mark.parametrize(
    "text", ["a.wav\tsoon\t1\tdog\na.wav\t1\t2\tdog\n", "file\tonset (min)\toffset (min)\tlabel\na.wav\t1\t2\tdog\n"]
)
def test_malformed_first_row_is_not_skipped_as_a_title(tmp_path, text):
    with pytest.raises(SedlmError, match="line 1"):
        parse_text(tmp_path, text)


def test_row_limit_is_checked_before_the_text_is_split(tmp_path):
    path = write_file(tmp_path / "a.txt", "0\t1\tx\n" * (MAX_ROW_COUNT + 1))
    tracemalloc.start()
    try:
        with pytest.raises(SedlmError, match="limit of 2,000,000 rows"):
            read_annotations(path)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_bytes < 3 * path.stat().st_size
