import pytest

import sedlm_keras
from sedlm_keras import SedlmError
from sedlm_keras.annotations.thresholds import read_thresholds
from tests.annotated_tones import write_annotated_tones
from tests.fakes import create_fake_detector
from tests.support import run_python


@pytest.fixture
def detector(tmp_path):
    return create_fake_detector(tmp_path / "run")


@pytest.fixture
def table_path(tmp_path):
    return write_annotated_tones(tmp_path)


def select_common_keys(scores, other):
    return {
        key: select_common_keys(value, other[key]) if isinstance(value, dict) else value
        for key, value in scores.items()
        if key in other
    }


def test_an_unseen_label_is_missed_and_named(detector, tmp_path, caplog):
    scores = sedlm_keras.evaluate(detector, write_annotated_tones(tmp_path, "tones.wav\t1\t2\towl\n"))
    assert scores["event_recall"] == pytest.approx(8 / 9, abs=1e-6)
    assert scores["unseen_labels"] == ["owl"]
    assert "owl" in caplog.text


def test_false_positives_are_per_hour_for_each_class(detector, table_path):
    class_scores = sedlm_keras.evaluate(detector, table_path)["classes"]
    assert class_scores["low"]["false_positives_per_hour"] == pytest.approx(4 * 3600 / 25)
    assert class_scores["high"]["false_positives_per_hour"] == pytest.approx(12 * 3600 / 25)


@pytest.mark.parametrize(("target_precision", "expected_count"), [(1, 8), (0.8, 10), (0.5, 12)])
def test_detection_with_the_thresholds_has_the_promised_scores(
    detector, table_path, tmp_path, target_precision, expected_count
):
    path = tmp_path / "thresholds.csv"
    scores = sedlm_keras.evaluate(detector, table_path, target_precision=target_precision, thresholds_out=path)
    sedlm_keras.detect_files(detector, tmp_path / "tones.wav", tmp_path / "events.tsv", thresholds=path)
    class_scores = sedlm_keras.score(table_path, tmp_path / "events.tsv")["classes"]
    point = scores["thresholds"]["low"]
    assert class_scores.keys() == {"low"}
    assert class_scores["low"]["detections"] == point["detections"] == expected_count
    assert class_scores["low"]["event_precision"] == point["precision"]
    assert class_scores["low"]["event_recall"] == point["recall"]


@pytest.mark.parametrize("arguments", [{}, {"min_confidence": 0.9}, {"thresholds": {"high": 0.95}}])
def test_detect_then_score_equals_evaluate(detector, table_path, tmp_path, arguments):
    sedlm_keras.detect_files(detector, tmp_path / "tones.wav", tmp_path / "events.tsv", **arguments)
    expected = sedlm_keras.score(table_path, tmp_path / "events.tsv")
    scores = sedlm_keras.evaluate(detector, table_path, **arguments)
    assert scores["classes"].keys() == expected["classes"].keys()
    assert select_common_keys(scores, expected) == expected


def test_a_class_that_cannot_reach_the_target_is_excluded_and_named(detector, table_path, tmp_path, caplog):
    sedlm_keras.evaluate(detector, table_path, target_precision=0.9, thresholds_out=tmp_path / "thresholds.csv")
    assert read_thresholds(tmp_path / "thresholds.csv")["high"] == 1
    assert "cannot be reached for high" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"target_precision": 90}, "`target_precision` must be above 0 and at most 1"),
        ({"min_confidence": float("nan")}, "`min_confidence` must be from 0 to 1"),
        ({"thresholds_out": "thresholds.csv"}, "needs a `target_precision`"),
    ],
)
def test_an_invalid_argument_is_an_error(detector, table_path, arguments, message):
    with pytest.raises(SedlmError, match=message):
        sedlm_keras.evaluate(detector, table_path, **arguments)


def test_thresholds_never_replace_the_annotations(detector, table_path):
    with pytest.raises(SedlmError, match="is an input"):
        sedlm_keras.evaluate(detector, table_path, target_precision=0.9, thresholds_out=table_path, overwrite=True)


def test_a_target_precision_needs_timestamps(detector, table_path):
    table_path.write_text("filename\tevent_label\ntones.wav\tlow\ntones.wav\thigh\n")
    with pytest.raises(SedlmError, match="has no onsets and offsets"):
        sedlm_keras.evaluate(detector, table_path, target_precision=0.9)


def test_evaluation_without_a_report_imports_no_large_library(table_path):
    code = """
import pathlib, sys, sedlm_keras
from tests.fakes import create_fake_detector
table_path = pathlib.Path(sys.argv[1])
sedlm_keras.evaluate(create_fake_detector(table_path.parent / "run"), table_path, target_precision=0.9)
print(*{"keras", "matplotlib", "sklearn", "tensorflow"} & sys.modules.keys())
"""
    assert run_python(code, table_path).split() == []
