import pytest

from sedlm_keras import Event
from sedlm_keras.annotations.writers import OutputFormat, format_events
from tests.annotation_files import RAVEN_HEADER, read_text_events

EVENT = Event(1, 2, "owl", 0.75, 300.5, 900, 2)


@pytest.mark.parametrize(
    ("output_format", "expected_event"),
    [
        (OutputFormat.RAVEN, EVENT),
        (OutputFormat.JSON, EVENT),
        (OutputFormat.AUDACITY, Event(1, 2, "owl", None, 300.5, 900)),
        (OutputFormat.DCASE, Event(1, 2, "owl")),
    ],
)
def test_output_reads_back_with_what_its_format_holds(tmp_path, output_format, expected_event):
    text = format_events({"a.wav": [EVENT]}, output_format)
    assert list(read_text_events(tmp_path, text, f"a.{output_format}").values()) == [[expected_event]]


def test_raven_selection_without_bounds_spans_the_default_band():
    row = format_events({"": [Event(1, 2, "owl")]}, OutputFormat.RAVEN, band_hz=(50, 4000)).splitlines()[1].split("\t")
    assert [row[2], *row[5:7]] == ["1", "50", "4000"]


def test_audacity_frequency_line_belongs_to_the_label_before_it(tmp_path):
    events = read_text_events(tmp_path, "0\t1\ta\n1\t2\tb\n\n\\\t100,5\t900\n2\t3\tc\n\\\t-1\t-1\n")[""]
    assert [(event.low_hz, event.high_hz) for event in events] == [(None, None), (100.5, 900), (None, None)]


@pytest.mark.parametrize(
    ("header", "cells", "expected_bounds"),
    [
        ("Low Freq (kHz),High Freq (kHz)", "1.5,2", (1500, 2000)),
        ("freq_min,freq_max", "0,500", (0, 500)),
        ("low_hz,high_hz", '300 Hz,"1,900.5"', (300, 1900.5)),
        ("low_hz,high_hz", "n/a,500", (None, None)),
        ("low_hz,high_hz", "600,500", (None, None)),
    ],
)
def test_frequency_columns_are_read_in_hz_if_valid(tmp_path, header, cells, expected_bounds):
    (event,) = read_text_events(tmp_path, f"onset,offset,label,{header}\n1,2,owl,{cells}\n")[""]
    assert (event.low_hz, event.high_hz) == expected_bounds


@pytest.mark.parametrize(
    ("cells", "expected_channels"), [(["1", "2"], [1, 2]), (["0", "1"], [1, 2]), (["2.0", "", "mix"], [2, None, None])]
)
def test_channels_count_from_one(tmp_path, cells, expected_channels):
    text = "onset,offset,label,channel\n" + "".join(f"1,2,owl,{cell}\n" for cell in cells)
    assert [event.channel for event in read_text_events(tmp_path, text)[""]] == expected_channels


def test_raven_selection_in_the_views_of_two_channels_is_one_event(tmp_path):
    rows = "".join(f"1\tSpectrogram 1\t{channel}\t1\t2\t0\t500\towl\n" for channel in (1, 2))
    assert len(read_text_events(tmp_path, f"{RAVEN_HEADER}\tSpecies\n{rows}")[""]) == 1
