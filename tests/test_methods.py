"""CBRNN, CTC and NMF through the commands that all methods share."""

import numpy as np
import pytest

import sedlm_keras
from sedlm_keras import SedlmError

for_each_method = pytest.mark.parametrize("method", ["cbrnn", "ctc", "nmf"])


@for_each_method
def test_method_finds_the_test_events(request, scenes, method):
    scores = sedlm_keras.evaluate(request.getfixturevalue(method), scenes / "test.tsv")
    assert scores["event_f1"] > 0.7
    assert scores["psds2"] > 0.3
    assert scores["classes"]["bell"]["auc"] > 0.85
    assert ("token_error_rate" in scores) == (method == "ctc")
    assert scores.get("token_error_rate", 0) < 0.3


@pytest.mark.parametrize(("method", "plot_id"), [("cbrnn", "embeddings"), ("ctc", "embeddings"), ("nmf", "dictionary")])
def test_report_plots_the_model(request, method, plot_id):
    assert f'id="{plot_id}"' in (request.getfixturevalue(method).run.directory / "report.html").read_text()


@for_each_method
def test_detect_writes_the_evaluated_events_and_one_score_per_class(request, sedlm, scenes, tmp_path, method):
    detector = request.getfixturevalue(method)
    table = tmp_path / "events.tsv"
    assert sedlm("detect", detector.run.directory, scenes / "test", "--out", table, "--scores", tmp_path)[0] == 0
    expected = sedlm_keras.evaluate(detector, scenes / "test.tsv")["event_f1"]
    assert sedlm_keras.score(scenes / "test.tsv", table)["event_f1"] == expected
    frame_count = len(detector.probabilities(scenes / "test/scene_00.wav"))
    assert np.loadtxt(tmp_path / "scene_00.tsv", skiprows=1).shape == (frame_count, 2 + 5)


@for_each_method
def test_causal_preset_is_refused(method):
    with pytest.raises(SedlmError, match="non-causal"):
        sedlm_keras.load_settings("live", {"method": method})


@pytest.mark.parametrize(("method", "export_format"), [("cbrnn", "onnx"), ("ctc", "savedmodel"), ("ctc", "litert")])
def test_export_metadata_gives_the_events_of_detect(request, scenes, tmp_path, method, export_format):
    detector = request.getfixturevalue(method)
    audio = scenes / "test/scene_00.wav"
    sedlm_keras.export(detector, tmp_path, format=export_format)
    events = sedlm_keras.events_from_probabilities(
        detector.probabilities(audio), tmp_path / "metadata.json", seconds=10
    )
    assert [(event.span, event.label) for event in events] == [(e.span, e.label) for e in detector.detect(audio)]
