import pytest

from sedlm_keras import SedlmError
from tests.annotation_files import read_events, write_audio, write_file

EXPECTED = {"a.wav": [(0.5, 1.25, "owl"), (2, 3, "wren")]}
TIME_HEADER = "Begin Time - ss.msec\tEnd Time - ss.msec\tDuration - ss.msec"
EXPORTS = {
    "default": "calls\t\t0.5\t1.25\t0.75\towl\ncalls\t\t2.0\t3.0\t1.0\twren\n",
    "participant, two tiers": "one\tAnn\t0.5\t1.25\t0.75\towl\ntwo\tBo\t2.0\t3.0\t1.0\twren\n",
    "annotator": "one\tAnn\tCy\t0.5\t1.25\t0.75\towl\none\tAnn\tCy\t2.0\t3.0\t1.0\twren\n",
    "no participant": "calls\t0.5\t1.25\t0.75\towl\ncalls\t2.0\t3.0\t1.0\twren\n",
    "no tier": "0.5\t1.25\t0.75\towl\n2.0\t3.0\t1.0\twren\n",
    "no duration": "calls\t0.5\t1.25\towl\ncalls\t2.0\t3.0\twren\n",
    "milliseconds": "calls\t\t500\t1250\t750\towl\ncalls\t\t2000\t3000\t1000\twren\n",
    "two time formats": "calls\t\t00:00:00.500\t0.5\t00:00:01.250\t1.25\t00:00:00.750\t0.75\towl\n"
    "calls\t\t00:00:02.000\t2.0\t00:00:03.000\t3.0\t00:00:01.000\t1.0\twren\n",
    "media line": '"#file:///C:/a.wav -- offset: 0"\n\ncalls\t\t0.5\t1.25\t0.75\towl\ncalls\t\t2.0\t3.0\t1.0\twren\n',
    "labels as tiers": "owl\t\t0.5\t1.25\t0.75\t\nwren\t\t2.0\t3.0\t1.0\t\n",
    "commas": '"calls","",0.5,1.25,0.75,"owl"\n"calls","",2.0,3.0,1.0,"wren"\n',
    "header": f"Tier\tParticipant\t{TIME_HEADER}\tAnnotation\nc\tA\t0.5\t1.25\t0.75\towl\nc\tA\t2\t3\t1\twren\n",
    "column per tier": f"{TIME_HEADER}\tone\ttwo\n0.5\t1.25\t0.75\towl\t\n2.0\t3.0\t1.0\t\twren\n",
    "header in milliseconds": "Begin Time - msec\tEnd Time - msec\tdefault\n500\t1250\towl\n2000\t3000\twren\n",
    "document columns": "c\t\t0.5\t1.25\t0.75\towl\ta.eaf\tC:/x/a.eaf\nc\t\t2.0\t3.0\t1.0\twren\ta.eaf\tC:/x/a.eaf\n",
}
EAF = """<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT FORMAT="3.0">
<HEADER TIME_UNITS="milliseconds">
<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/my%20audio/a.wav" RELATIVE_MEDIA_URL="./a.wav" MIME_TYPE="audio/x-wav"/>
</HEADER>
<TIME_ORDER>
<TIME_SLOT TIME_SLOT_ID="ts1" TIME_VALUE="500"/><TIME_SLOT TIME_SLOT_ID="ts2" TIME_VALUE="1250"/>
<TIME_SLOT TIME_SLOT_ID="ts3" TIME_VALUE="2000"/><TIME_SLOT TIME_SLOT_ID="ts4" TIME_VALUE="3000"/>
</TIME_ORDER>
<TIER TIER_ID="one"><ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a1" TIME_SLOT_REF1="ts1" TIME_SLOT_REF2="ts2">
<ANNOTATION_VALUE>owl</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="two"><ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a2" TIME_SLOT_REF1="ts3" TIME_SLOT_REF2="ts4">
<ANNOTATION_VALUE>wren</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="type" PARENT_REF="two"><ANNOTATION><REF_ANNOTATION ANNOTATION_ID="a3" ANNOTATION_REF="a2">
<ANNOTATION_VALUE>song</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER>
</ANNOTATION_DOCUMENT>
"""


@pytest.fixture(autouse=True)
def recording(tmp_path):
    write_audio(tmp_path, "a.wav")


@pytest.mark.parametrize("variant", EXPORTS)
def test_export_is_read(tmp_path, variant):
    assert read_events(write_file(tmp_path / "a.txt", EXPORTS[variant])) == EXPECTED


@pytest.mark.parametrize("variant", ["participant, two tiers", "column per tier"])
def test_tier_selects_rows_of_an_export(tmp_path, variant):
    assert read_events(write_file(tmp_path / "a.txt", EXPORTS[variant]), tier="two") == {"a.wav": [(2, 3, "wren")]}


def test_export_of_several_documents_is_split_by_recording(tmp_path):
    write_audio(tmp_path, "b.wav")
    path = write_file(tmp_path / "all.txt", "c\t\t0.5\t1.0\t0.5\towl\ta.eaf\nc\t\t2.0\t3.0\t1.0\twren\tb.eaf\n")
    assert read_events(path) == {"a.wav": [(0.5, 1, "owl")], "b.wav": [(2, 3, "wren")]}


@pytest.mark.parametrize("name", ["a.eaf", "session.eaf"])
def test_eaf_gives_its_independent_tiers(tmp_path, name):
    write_file(tmp_path / name, EAF)
    assert read_events(tmp_path) == EXPECTED


def test_dependent_tier_has_the_times_of_its_parent(tmp_path):
    assert read_events(write_file(tmp_path / "a.eaf", EAF), tier="type") == {"a.wav": [(2, 3, "song")]}


def test_time_origin_shifts_the_events(tmp_path):
    path = write_file(tmp_path / "a.eaf", EAF.replace("MIME_TYPE", 'TIME_ORIGIN="1000" MIME_TYPE'))
    assert read_events(path, tier="two") == {"a.wav": [(3, 4, "wren")]}


def test_unknown_tier_lists_the_tiers(tmp_path):
    with pytest.raises(SedlmError, match="`tier` from: one, two, type"):
        read_events(write_file(tmp_path / "a.eaf", EAF), tier="words")
