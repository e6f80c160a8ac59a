"""Files whose header states a wrong length, and the well-formed files that resemble them."""

import io
import os
import struct
import sys

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from sedlm_keras import SedlmError
from sedlm_keras.audio.reading import read_audio, read_audio_info
from tests.support import run_python

SAMPLE_RATE = 32_000
ID3V1_TAG = b"TAG" + b"title".ljust(125)
ID3V2_TAG = b"ID3\3\0\0\0\0\1\0" + bytes(128)
LIST_CHUNK = b"LIST" + struct.pack("<I", 16) + b"INFOICMT" + struct.pack("<I", 4) + b"abc\0"


def generate_sweep(seconds=3, sample_rate=SAMPLE_RATE, channel_count=1):
    """Not periodic, so that a time shift changes the samples."""
    time = np.arange(round(seconds * sample_rate)) / sample_rate
    return np.tile(0.3 * np.sin(2 * np.pi * (300 + 100 * time) * time)[:, None], channel_count)


def encode(container, seconds=3, sample_rate=SAMPLE_RATE, channel_count=1, **options):
    buffer = io.BytesIO()
    samples = generate_sweep(seconds, sample_rate, channel_count)
    soundfile.write(buffer, samples, sample_rate, format=container, **options)
    return buffer.getvalue()


def encode_aac(container_format="ipod"):
    buffer = io.BytesIO()
    with av.open(buffer, "w", container_format) as container:
        stream = container.add_stream("aac", rate=SAMPLE_RATE, layout="mono", options={"aac_pns": "0"})
        frame = av.AudioFrame.from_ndarray(generate_sweep().T.astype("float32"), format="fltp", layout="mono")
        frame.sample_rate = SAMPLE_RATE
        frame.pts = 0
        container.mux(stream.encode(frame) + stream.encode(None))
    return buffer.getvalue()


def remove_xing_frame(mp3):
    return mp3[mp3.index(mp3[:2], 4) :]


def set_wav_length(wav, byte_count):
    offset = wav.index(b"data") + 4
    riff_size = struct.pack("<I", min(offset - 4 + byte_count, 2**32 - 1))
    return wav[:4] + riff_size + wav[8:offset] + struct.pack("<I", byte_count) + wav[offset + 4 :]


def set_flac_length(flac, sample_count):
    return flac[:22] + struct.pack(">I", sample_count) + flac[26:]


def write_file(directory, content, name="a.wav"):
    (directory / name).write_bytes(content)
    return directory / name


def assert_samples(path, expected, tolerance):
    samples = read_audio(path, SAMPLE_RATE)
    assert len(samples) == len(expected)
    assert read_audio_info(path).seconds == pytest.approx(len(expected) / SAMPLE_RATE)
    assert np.sqrt(np.mean((samples - expected.ravel()) ** 2)) < tolerance


@pytest.mark.parametrize("byte_count", [0, 1200, 2**31, 2**32 - 1])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
@pytest.mark.parametrize("trailer", [b"", LIST_CHUNK], ids=["no_trailer", "list_chunk"])
def test_wav_with_wrong_length_is_read_in_full(tmp_path, byte_count, subtype, trailer):
    wav = set_wav_length(encode("WAV", channel_count=2, subtype=subtype), byte_count)
    assert_samples(write_file(tmp_path, wav + trailer), generate_sweep(), 1e-4)


@pytest.mark.parametrize("container", ["AIFF", "RF64"])
def test_samples_after_the_stated_end_are_read(tmp_path, container):
    short = encode(container, 1)
    content = short + encode(container)[len(short) :]
    assert_samples(write_file(tmp_path, content), generate_sweep(), 1e-4)


@pytest.mark.parametrize(
    "trailer",
    [LIST_CHUNK, b"guan\3\0\0\0abc\0" + LIST_CHUNK, b"abcd\1\0\0\0x", LIST_CHUNK[:-5], ID3V1_TAG, ID3V2_TAG, bytes(99)],
    ids=["list", "guano", "unknown", "truncated", "id3v1", "id3v2", "padding"],
)
def test_wav_trailer_is_not_read_as_samples(tmp_path, trailer):
    assert_samples(write_file(tmp_path, encode("WAV") + trailer), generate_sweep(), 1e-4)


@pytest.mark.parametrize("sample_count", [0, 20_000, 500_000])
def test_flac_with_wrong_length_is_read_in_full(tmp_path, sample_count):
    assert_samples(write_file(tmp_path, set_flac_length(encode("FLAC"), sample_count)), generate_sweep(), 1e-4)


@pytest.mark.parametrize("container", ["WAV", "FLAC", "OGG", "MP3"])
@pytest.mark.parametrize("second_format", [(SAMPLE_RATE, 1), (44_100, 2)], ids=["same_format", "other_format"])
def test_concatenated_files_are_read_without_a_gap(tmp_path, container, second_format):
    content = encode(container) + encode(container, 3, *second_format)
    assert_samples(write_file(tmp_path, content), np.r_[generate_sweep(), generate_sweep()], 0.02)


def test_concatenated_mp3_files_may_have_tags(tmp_path):
    content = (ID3V2_TAG + encode("MP3") + ID3V1_TAG) * 3
    assert_samples(write_file(tmp_path, content), np.tile(generate_sweep(), (3, 1)), 0.02)


def test_mp3_without_xing_header_is_read_in_full(tmp_path):
    path = write_file(tmp_path, remove_xing_frame(encode("MP3", bitrate_mode="VARIABLE", compression_level=0.5)))
    samples = read_audio(path, SAMPLE_RATE)
    assert read_audio_info(path).seconds == len(samples) / SAMPLE_RATE
    # Only the Xing header records LAME's delay of 1105 samples.
    assert np.std(samples[1105:][: 3 * SAMPLE_RATE] - generate_sweep()[:, 0]) < 0.02


def test_mp3_without_xing_header_may_change_format(tmp_path):
    content = remove_xing_frame(encode("MP3")) + remove_xing_frame(encode("MP3", 3, 44_100, 2))
    path = write_file(tmp_path, content)
    assert read_audio_info(path).seconds == pytest.approx(6.1, abs=0.05)
    assert len(read_audio(path, SAMPLE_RATE)) / SAMPLE_RATE == pytest.approx(read_audio_info(path).seconds, abs=0.02)


@pytest.mark.parametrize("container", ["WAV", "FLAC", "OGG", "MP3"])
def test_truncated_file_is_read_to_its_end(tmp_path, container):
    content = encode(container, 12)
    path = write_file(tmp_path, content[: len(content) * 3 // 4 + 1])
    sample_count = round(read_audio_info(path).seconds * SAMPLE_RATE)
    assert 6 < sample_count / SAMPLE_RATE < 10
    assert_samples(path, generate_sweep(12)[:sample_count], 0.02)


def test_corrupt_frame_does_not_shift_later_samples(tmp_path):
    flac = bytearray(set_flac_length(encode("FLAC"), 0))
    flac[len(flac) // 2 : len(flac) // 2 + 2000] = bytes(2000)
    samples = read_audio(write_file(tmp_path, flac), SAMPLE_RATE)
    np.testing.assert_allclose(samples[2 * SAMPLE_RATE :], generate_sweep()[2 * SAMPLE_RATE :, 0], atol=1e-4)


def test_m4a_is_read_without_encoder_delay(tmp_path):
    assert_samples(write_file(tmp_path, encode_aac(), "a.m4a"), generate_sweep(), 0.02)


@pytest.fixture(scope="module")
def seekable_files(tmp_path_factory):
    directory = tmp_path_factory.mktemp("seeking")
    contents = {
        "unfinalized.wav": set_wav_length(encode("WAV", channel_count=2), 0),
        "no_length.flac": set_flac_length(encode("FLAC"), 0),
        "plain.mp3": encode("MP3"),
        "no_xing.mp3": remove_xing_frame(encode("MP3")),
        "truncated.mp3": encode("MP3", 4)[:-500],
        "concatenated.mp3": encode("MP3", 1) * 3,
        "concatenated.ogg": encode("OGG", 1.5) * 2,
        "plain.m4a": encode_aac(),
        "plain.aac": encode_aac("adts"),
    }
    paths = [write_file(directory, content, name) for name, content in contents.items()]
    return {path: read_audio(path, SAMPLE_RATE) for path in paths}


@given(start=st.integers(0, 3 * SAMPLE_RATE - 1), sample_count=st.integers(1, SAMPLE_RATE))
def test_excerpt_equals_the_same_samples_of_the_whole_file(seekable_files, start, sample_count):
    for path, samples in seekable_files.items():
        excerpt = read_audio(path, SAMPLE_RATE, start=start / SAMPLE_RATE, seconds=sample_count / SAMPLE_RATE)
        np.testing.assert_allclose(excerpt, samples[start : start + sample_count], atol=1e-4, err_msg=path.name)


@pytest.mark.parametrize("start", [1, 130_000, 150_000, 199_000])
def test_seek_within_the_last_ogg_page_is_exact(tmp_path, start):
    path = write_file(tmp_path, encode("OGG", 6.26))
    excerpt = read_audio(path, SAMPLE_RATE, start=start / SAMPLE_RATE)
    np.testing.assert_allclose(excerpt, read_audio(path, SAMPLE_RATE)[start:], atol=1e-6)


def test_modified_file_is_scanned_again(tmp_path):
    assert read_audio_info(write_file(tmp_path, encode("WAV", 1))).seconds == 1
    assert read_audio_info(write_file(tmp_path, encode("WAV", 2))).seconds == 2


@pytest.mark.skipif(sys.platform != "linux", reason="other systems reject these names")
@pytest.mark.parametrize("name", ["a:b.wav", os.fsdecode(b"caf\xe9.wav")], ids=["colon", "latin1"])
@pytest.mark.parametrize("sample_count", [0, 3 * SAMPLE_RATE], ids=["ffmpeg", "libsndfile"])
def test_unusual_file_name_is_read(tmp_path, name, sample_count):
    assert_samples(write_file(tmp_path, set_flac_length(encode("FLAC"), sample_count), name), generate_sweep(), 1e-4)


@pytest.mark.parametrize("name", ["list.mp3", "list.m4a"])
def test_playlist_is_not_followed(tmp_path, name):
    write_file(tmp_path, encode("WAV"))
    with pytest.raises(SedlmError, match="not readable as audio"):
        read_audio_info(write_file(tmp_path, b"ffconcat version 1.0\nfile a.wav\n", name))


@pytest.mark.parametrize("container", ["WAV", "FLAC", "OGG", "MP3"])
@pytest.mark.parametrize("byte_count", [0, 3, 14, 30, 43])
def test_file_truncated_within_its_header_is_named(tmp_path, container, byte_count):
    with pytest.raises(SedlmError, match=r"a\.wav: "):
        read_audio_info(write_file(tmp_path, encode(container, 0.1)[:byte_count]))


def test_well_formed_files_do_not_import_av(tmp_path):
    paths = [write_file(tmp_path, encode(name), f"a.{name}") for name in ("WAV", "FLAC", "OGG", "MP3")]
    paths.append(write_file(tmp_path, ID3V2_TAG + encode("MP3") + ID3V1_TAG, "tagged.mp3"))
    code = (
        "import pathlib, sys; from sedlm_keras.audio.reading import read_audio\n"
        "for path in sys.argv[1:]: read_audio(pathlib.Path(path), 8000)\n"
        "print('av' in sys.modules)"
    )
    assert run_python(code, *paths) == "False\n"


def test_truncated_caf_is_read_to_its_end(tmp_path):
    path = tmp_path / "a.caf"
    path.write_bytes(encode("CAF", subtype="PCM_16")[: -2 * SAMPLE_RATE])
    np.testing.assert_allclose(read_audio(path, SAMPLE_RATE), generate_sweep(2)[:, 0], atol=1e-4)


def test_adpcm_wav_of_stated_size_zero_is_read(tmp_path):
    content = encode("WAV", subtype="IMA_ADPCM")
    size_offset = content.index(b"data") + 4
    path = tmp_path / "a.wav"
    path.write_bytes(content[:size_offset] + bytes(4) + content[size_offset + 4 :])
    assert np.corrcoef(read_audio(path, SAMPLE_RATE)[: 3 * SAMPLE_RATE], generate_sweep()[:, 0])[0, 1] > 0.99


def test_wav_that_holds_mp3_frames_is_read_to_its_end(tmp_path):
    path = tmp_path / "a.wav"
    with av.open(path, "w") as container:
        stream = container.add_stream("mp3", rate=SAMPLE_RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(generate_sweep(20).T.astype("float32"), format="fltp", layout="mono")
        frame.sample_rate = SAMPLE_RATE
        container.mux(stream.encode(frame) + stream.encode(None))
    encoder_delay = 1105
    samples = read_audio(path, SAMPLE_RATE)[encoder_delay : encoder_delay + 20 * SAMPLE_RATE]
    assert np.corrcoef(samples, generate_sweep(20)[:, 0])[0, 1] > 0.99
