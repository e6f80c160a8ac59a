"""What a release stored must open in every later one. No file in stored_runs/ is ever regenerated."""

import json
import shutil

import numpy as np
import pytest

import sedlm_keras
from sedlm_keras.runs.run import Run
from tests.stored_runs import inputs
from tests.support import ROOT, generate_tone

FORMAT_1 = ROOT / "tests/stored_runs/format_1"
RESULT_FILES = sorted(ROOT.glob("tests/stored_runs/format_*/expected_results.json"))
NEURAL_RUNS = [name for name in inputs.RUNS if name != "nmf"]

for_each_version = pytest.mark.parametrize("results_path", RESULT_FILES, ids=lambda path: path.parent.name)


def assert_events_equal(events, expected_rows):
    rows = [[event.onset, event.offset, event.label, event.confidence] for event in events]
    assert rows == [pytest.approx(row, abs=2e-3) for row in expected_rows]


def generate_two_tones():
    """At 8 kHz: a low tone from 0.5 to 1 s and a high one from 1.5 to 2 s, over faint noise."""
    noise = 0.03 * (np.sin(np.arange(20_000.0) ** 2) - 0.5 * np.sin(0.3 * np.arange(20_000.0) ** 2))
    low_tone = np.pad(generate_tone(300, 0.5), (4000, 12_000))
    return noise + low_tone + np.pad(generate_tone(2000, 0.5), (12_000, 4000))


@pytest.fixture
def copy_fixture(tmp_path):
    """Opening a run may add a cache to its directory."""
    return lambda directory: shutil.copytree(directory, tmp_path / directory.name)


@pytest.mark.every_backend
@for_each_version
@pytest.mark.parametrize("name", inputs.RUNS)
def test_run_gives_its_stored_results(results_path, name, copy_fixture):
    expected = json.loads(results_path.read_text())[name]
    detector = sedlm_keras.load(copy_fixture(results_path.parent / name))
    probe = inputs.generate_probe()
    np.testing.assert_allclose(detector.probabilities(probe)[::8], expected["probabilities"], atol=2e-3)
    assert_events_equal(detector.detect(probe), expected["events"])


@pytest.mark.any_backend
@pytest.mark.usefixtures("no_report")
@pytest.mark.parametrize("name", NEURAL_RUNS)
def test_stored_settings_reproduce_the_stored_losses(name, tmp_path):
    stored_run = Run(FORMAT_1 / name)
    detector = sedlm_keras.train(
        *inputs.write_tables(tmp_path), out=tmp_path / "run", settings=stored_run.read_settings()
    )
    losses, expected = ([epoch["loss"] for epoch in run.read_history()] for run in (detector.run, stored_run))
    # Rounding differs between processors, and grows with each step.
    assert losses[0] == pytest.approx(expected[0], rel=2e-3)
    assert losses[:4] == pytest.approx(expected[:4], rel=0.1)


@for_each_version
def test_search_gives_its_best_run(results_path):
    detector = sedlm_keras.load(results_path.parent / "search/best")
    expected = json.loads(results_path.read_text())["search"]
    assert_events_equal(detector.detect(inputs.generate_probe()), expected["events"])


@for_each_version
def test_search_continues_with_a_larger_budget(results_path, copy_fixture, tmp_path):
    search = copy_fixture(results_path.parent / "search")
    settings = sedlm_keras.Settings.model_validate(json.loads((search / "plan.json").read_text())["settings"])
    stored_scores = json.loads((search / "trials/001.json").read_text())["scores"]
    trials = sedlm_keras.tune(
        *inputs.write_tables(tmp_path), out=search, settings=settings, tuner="random", max_trials=3
    )
    scores = {trial["trial"]: trial["mean_f1"] for trial in trials}
    assert scores.keys() == {0, 1, 2}
    assert scores[1] == stored_scores["mean_f1"]


@for_each_version
def test_export_metadata_gives_the_stored_events(results_path, copy_fixture):
    probabilities = sedlm_keras.load(copy_fixture(results_path.parent / "order")).probabilities(inputs.generate_probe())
    events = sedlm_keras.events_from_probabilities(probabilities, results_path.with_name("export_metadata.json"))
    assert_events_equal(events, json.loads(results_path.read_text())["order"]["events"])


@for_each_version
def test_synn_learner_gives_its_stored_probabilities(results_path):
    learner = sedlm_keras.LifelongClassifier.load(results_path.parent / "synn")
    expected = json.loads(results_path.read_text())["synn"]["probabilities"]
    np.testing.assert_allclose(learner.predict_proba(inputs.generate_clips(2)[0], "marsh"), expected, atol=1e-3)


def test_run_without_the_later_keys_of_version_1_gives_its_stored_events(copy_fixture):
    detector = sedlm_keras.load(copy_fixture(FORMAT_1 / "run"))
    expected = json.loads((FORMAT_1 / "expected.json").read_text())
    assert_events_equal(detector.detect(generate_two_tones()), expected["events"])
    assert len(detector.run.read_history()) == expected["epochs"]


def test_synf_learner_gives_its_stored_probabilities_and_takes_a_new_task():
    learner = sedlm_keras.LifelongClassifier.load(FORMAT_1 / "learner")
    clips = [generate_two_tones()[4000:8000], generate_two_tones()[12_000:16_000]]
    expected = json.loads((FORMAT_1 / "expected.json").read_text())["probabilities"]
    np.testing.assert_allclose(learner.predict_proba(clips, "marsh"), expected, atol=1e-3)
    assert list(learner.add_task(clips * 3, ["a", "b"] * 3, "new").tasks_) == ["marsh", "wood", "new"]
