import numpy as np
import pytest
import soundfile
import soxr

from sedlm_keras import SedlmError
from sedlm_keras.audio import reading
from sedlm_keras.audio.reading import find_common_sample_rate, read_audio


@pytest.mark.parametrize(
    ("name", "subtype"), [("a.WAV", "PCM_24"), ("é b.flac", None), ("c.ogg", None), ("d.Mp3", None), ("e.w64", None)]
)
def test_blocks_equal_the_whole_file(tmp_path, monkeypatch, name, subtype):
    tone = 0.3 * np.sin(np.arange(60_000) * 0.1)
    soundfile.write(tmp_path / name, np.c_[tone, tone / 2], 44_100, subtype)
    mono = soundfile.read(tmp_path / name, dtype="float32")[0].mean(1)
    monkeypatch.setattr(reading, "BLOCK_SAMPLES", 5000)
    np.testing.assert_allclose(read_audio(tmp_path / name, 16_000), soxr.resample(mono, 44_100, 16_000), atol=1e-5)


@pytest.mark.parametrize(("samples", "cause"), [([], "no samples"), ([0, np.nan], "NaN")])
def test_invalid_samples_are_rejected_with_the_file_name(tmp_path, samples, cause):
    soundfile.write(tmp_path / "a.wav", np.array(samples), 8000, "FLOAT")
    with pytest.raises(SedlmError, match=rf"a\.wav: .*{cause}"):
        read_audio(tmp_path / "a.wav", 8000)


def test_text_file_is_rejected_with_the_file_name(tmp_path):
    (tmp_path / "a.wav").write_text("words")
    with pytest.raises(SedlmError, match=r"a\.wav: not readable"):
        read_audio(tmp_path / "a.wav", 8000)


def test_highest_sample_rate_wins_a_tie(tmp_path):
    paths = [tmp_path / "low.wav", tmp_path / "high.wav"]
    soundfile.write(paths[0], np.zeros(10), 8000)
    soundfile.write(paths[1], np.zeros(10), 96_000)
    assert find_common_sample_rate(paths) == find_common_sample_rate(paths[::-1]) == 96_000
