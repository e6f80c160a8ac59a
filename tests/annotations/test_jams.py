import json

import pytest

from sedlm_keras import SedlmError
from tests.annotation_files import AUDIO_SECONDS, EVENTS, parse_text, read_recordings, write_audio, write_file


def format_jams(observations, **fields):
    return json.dumps({"annotations": [{"namespace": "scaper", "data": observations, **fields}]})


def test_background_is_not_an_event(tmp_path):
    observations = [{"time": 0, "duration": 9, "value": {"label": "noise", "role": "background"}}] + [
        {"time": event.onset, "duration": event.seconds, "value": {"label": event.label, "role": "foreground"}}
        for event in EVENTS
    ]
    assert parse_text(tmp_path, format_jams(observations), "a.jams") == {"": EVENTS}


@pytest.mark.parametrize(("duration", "expected"), [(3, [(0, 2), (5, AUDIO_SECONDS)]), (None, [(0, 2)])])
def test_time_outside_the_annotation_is_unannotated(tmp_path, duration, expected):
    write_audio(tmp_path, "a.wav")
    write_file(tmp_path / "a.jams", format_jams([{"time": 3, "duration": 1, "value": "x"}], time=2, duration=duration))
    assert read_recordings(tmp_path)[0].unannotated_spans == expected


@pytest.mark.parametrize("name", ["a.jams", "a.json", "a.TextGrid", "a.eaf"])
@pytest.mark.parametrize(
    "text", ["[]", "{", '{"annotations": 3, "recordings": [1]}', pytest.param("[" * 100_000, id="nested")]
)
def test_invalid_document_is_reported_by_name(tmp_path, name, text):
    with pytest.raises(SedlmError, match=name):
        parse_text(tmp_path, text, name)
