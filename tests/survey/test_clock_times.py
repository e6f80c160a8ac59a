import struct
from datetime import datetime

import guano
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from sedlm_keras.survey.clock_times import read_start_time


def write_recording(path, *, comment=None, guano_text=None, subtype="PCM_16"):
    with soundfile.SoundFile(path, "w", 8000, 1, subtype) as file:
        if comment:
            file.comment = comment
        file.write(np.zeros(80))
    if guano_text:
        payload = guano_text.encode() + b"\0" * (len(guano_text) % 2)
        content = path.read_bytes()[8:] + b"guan" + struct.pack("<I", len(payload)) + payload
        path.write_bytes(b"RIFF" + struct.pack("<I", len(content)) + content)
    return path


def read_time_text(path):
    start_time = read_start_time(path)
    return start_time and start_time.isoformat()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("20240501_063000.WAV", "2024-05-01T06:30:00"),
        ("20240501_063000T.WAV", "2024-05-01T06:30:00"),
        ("20240501T063000.wav", "2024-05-01T06:30:00"),
        ("20240501T063000Z.wav", "2024-05-01T06:30:00+00:00"),
        ("24F319055FDF2F5B_20240501_063000_SYNC.WAV", "2024-05-01T06:30:00"),
        ("SMA01234_20240501_063000.wav", "2024-05-01T06:30:00"),
        ("12345678_20240501_063000_000.wav", "2024-05-01T06:30:00"),
        ("S4A_0+1_20240501$063000.wav", "2024-05-01T06:30:00"),
        ("POND__0__20240501_063000_250.wav", "2024-05-01T06:30:00.250000"),
        ("20240501_063000_384kHz.wav", "2024-05-01T06:30:00"),
        ("5AC7C5E8.WAV", "2018-04-06T19:09:28+00:00"),
        ("60123456.wav", None),
        ("20240501.WAV", None),
        ("19700101_000012.WAV", None),
        ("20240231_063000.wav", None),
        ("99991231_235959.wav", None),
        ("00000000_000000.wav", None),
        ("owl.wav", None),
    ],
)
def test_time_from_the_file_name(tmp_path, name, expected):
    assert read_time_text(write_recording(tmp_path / name)) == expected


@pytest.mark.parametrize("name", ["a.wav", "a.flac"])
@pytest.mark.parametrize(
    ("zone", "expected_offset"),
    [(" (UTC)", "+00:00"), (" (UTC+1)", "+01:00"), (" (UTC-3:30)", "-03:30"), (" (UTC-0:30)", "-00:30"), ("", "")],
)
def test_time_from_the_audiomoth_comment(tmp_path, name, zone, expected_offset):
    comment = f"Recorded at 19:10:00 06/04/2018{zone} by AudioMoth 0FE081F80FE081F0 at medium gain."
    path = write_recording(tmp_path / name, comment=comment)
    assert read_time_text(path) == f"2018-04-06T19:10:00{expected_offset}"


def test_comment_of_a_recorder_that_lost_power(tmp_path):
    path = write_recording(tmp_path / "a.wav", comment="Recorded at 19:10:00 06/04/2018 (UTC+2) by AudioMoth 0")
    content = path.read_bytes()
    size_index = content.index(b"data") + 4
    path.write_bytes(content[:size_index] + bytes(4) + content[size_index + 4 :])
    assert read_time_text(path) == "2018-04-06T19:10:00+02:00"


@pytest.mark.parametrize("subtype", ["PCM_16", "FLOAT"])
@pytest.mark.parametrize(
    ("timestamp", "expected"),
    [
        ("2023-07-01T21:00:05-04:00", "2023-07-01T21:00:05-04:00"),
        ("2023-07-01 21:00:05-4:00", "2023-07-01T21:00:05-04:00"),
        ("2023-07-01T21:00:05.250Z", "2023-07-01T21:00:05.250000+00:00"),
        ("2023-07-01T21:00:05.5", "2023-07-01T21:00:05.500000"),
        ("2023-07-01T21:00:05.1234567+02:00", "2023-07-01T21:00:05.123456+02:00"),
        ("2023-07-01T21:00:05", "2023-07-01T21:00:05"),
        ("2023-07-01T21:00:05+99:00", "2024-05-01T06:30:00"),
        ("yesterday", "2024-05-01T06:30:00"),
        ("", "2024-05-01T06:30:00"),
    ],
)
def test_valid_guano_timestamp_takes_precedence(tmp_path, subtype, timestamp, expected):
    text = f"GUANO|Version: 1.0\nLoc Position: none\na line without a key\nTimestamp: {timestamp}\n"
    path = write_recording(tmp_path / "20240501_063000.wav", guano_text=text, subtype=subtype)
    assert read_time_text(path) == expected


def test_timestamp_that_the_guano_library_wrote(tmp_path):
    metadata = guano.GuanoFile(str(write_recording(tmp_path / "a.wav")))
    metadata["Timestamp"] = expected = datetime.fromisoformat("2023-07-01T21:00:05+05:45")
    metadata.write(make_backup=False)
    assert read_time_text(tmp_path / "a.wav") == expected.isoformat()


@given(st.binary(max_size=60))
def test_damaged_file_has_the_time_of_its_name(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "20240501_063000.wav"
    path.write_bytes(content and b"RIFF\0\0\0\0WAVEguan" + content)
    assert read_time_text(path) == "2024-05-01T06:30:00"
