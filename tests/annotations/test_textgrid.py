import pytest

from sedlm_keras import Event, SedlmError
from tests.annotation_files import AUDIO_SECONDS, EVENTS, parse_text, read_recordings, write_audio, write_file

TEXTGRID = """File type = "ooTextFile"
Object class = "TextGrid"

0
3
<exists>
3
"TextTier"
"points"
0
3
1
1.5
"click"
"IntervalTier"
"sounds"
0
3
4
0
0.5
""
0.5
1.25
"dog bark"
1.25
2
" "
2
3
"NA"
"IntervalTier"
"other"
0
3
1
0
3
"é"
"""


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\n")])
@pytest.mark.parametrize(
    ("tier", "expected"), [(None, EVENTS), ("other", [Event(0, 3, "é")]), ("points", [Event(1.5, 1.5, "click")])]
)
def test_selected_tier_is_read(tmp_path, encoding, line_end, tier, expected):
    assert parse_text(tmp_path, TEXTGRID.replace("\n", line_end), "a.TextGrid", encoding, tier=tier) == {"": expected}


def test_default_tier_is_logged(tmp_path, caplog):
    caplog.set_level("INFO", "sedlm_keras")
    parse_text(tmp_path, TEXTGRID, "a.TextGrid")
    assert "'sounds'" in caplog.text


def test_unknown_tier_lists_the_tiers(tmp_path):
    with pytest.raises(SedlmError, match="`tier` from: points, sounds, other"):
        parse_text(tmp_path, TEXTGRID, "a.TextGrid", tier="words")


def test_time_outside_the_tier_is_unannotated(tmp_path):
    write_audio(tmp_path, "a.wav")
    write_file(tmp_path / "a.TextGrid", TEXTGRID.replace('"sounds"\n0\n3\n4\n0\n', '"sounds"\n0.25\n3\n4\n0.25\n'))
    assert read_recordings(tmp_path)[0].unannotated_spans == [(0, 0.25), (3, AUDIO_SECONDS)]
