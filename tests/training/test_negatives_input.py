import numpy as np
import pytest
import soundfile

import sedlm_keras
from sedlm_keras import SedlmError, load_settings
from sedlm_keras.training.inputs import read_training_data
from tests.support import TINY_SETTINGS, generate_tone

SAMPLE_RATE = 8000
ONSETS = np.arange(0.5, 10, 1)


def write_tones(path, hz, seed=0):
    samples = np.random.default_rng(seed).normal(0, 0.01, 10 * SAMPLE_RATE)
    tone = generate_tone(hz, 0.3)
    for onset in ONSETS:
        samples[round(onset * SAMPLE_RATE) :][: len(tone)] += tone
    path.parent.mkdir(exist_ok=True)
    soundfile.write(path, samples, SAMPLE_RATE)
    return path


@pytest.fixture
def table(tmp_path):
    rows = ["filename\tonset\toffset\tevent_label"]
    for seed in range(3):
        write_tones(tmp_path / f"{seed}.wav", 1000, seed)
        rows += [f"{seed}.wav\t{onset}\t{onset + 0.3}\tcall" for onset in ONSETS]
    (tmp_path / "train.tsv").write_text("\n".join(rows))
    return tmp_path / "train.tsv"


@pytest.mark.any_backend
@pytest.mark.usefixtures("no_report")
@pytest.mark.parametrize("has_negatives", [False, True])
def test_similar_sound_is_detected_unless_it_is_among_the_negatives(table, tmp_path, has_negatives):
    negatives = [write_tones(tmp_path / "negatives/a.wav", 1150).parent] if has_negatives else []
    overrides = TINY_SETTINGS | {"training.epochs": 2, "augmentation.synthetic_negative_share": 0}
    detector = sedlm_keras.train(table, out=tmp_path / "run", negatives=negatives, overrides=overrides)
    assert len(detector.detect(write_tones(tmp_path / "target.wav", 1000, 9))) == len(ONSETS)
    assert bool(detector.detect(write_tones(tmp_path / "similar.wav", 1150, 9))) != has_negatives


def test_annotated_recording_is_refused_as_a_negative(table):
    with pytest.raises(SedlmError, match=r"0\.wav: has annotated events"):
        read_training_data(table, None, load_settings(), [table.with_name("0.wav")])


def test_nmf_refuses_negatives(table, tmp_path):
    with pytest.raises(SedlmError, match="`negatives` needs a neural method"):
        read_training_data(table, None, load_settings("nmf"), [write_tones(tmp_path / "negatives/a.wav", 2000)])


def test_missing_negatives_are_named(table, tmp_path):
    with pytest.raises(SedlmError, match="absent: no such file or directory"):
        read_training_data(table, None, load_settings(), [tmp_path / "absent"])


def test_other_negatives_are_another_command(table, tmp_path):
    settings = load_settings()
    data = read_training_data(table, None, settings, [write_tones(tmp_path / "negatives/a.wav", 2000)])
    assert data.describe_command(settings) != read_training_data(table, None, settings).describe_command(settings)
