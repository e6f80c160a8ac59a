import shutil

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

from sedlm_keras import LifelongClassifier, SedlmError
from tests.lifelong.support import list_clips
from tests.support import ROOT, generate_tone

WAVEFORMS = [generate_tone(hz + index, 0.3 + index / 99) for hz in (300, 900) for index in range(9)]
LABELS = [7] * 9 + [8] * 9


@pytest.fixture
def learner():
    return LifelongClassifier(trees=5, sample_rate=8000)


def test_predict_before_fit_raises_not_fitted_error(learner):
    with pytest.raises(NotFittedError):
        learner.predict(WAVEFORMS)


def test_scikit_learn_can_clone_and_cross_validate(learner):
    assert cross_val_score(clone(learner), WAVEFORMS, LABELS, cv=2).tolist() == [1, 1]


def test_classes_keep_the_type_of_the_labels(learner):
    assert learner.fit(WAVEFORMS, LABELS).classes_.tolist() == [7, 8]


def test_probabilities_are_finite_for_silent_and_constant_clips(learner):
    assert np.isfinite(learner.fit(WAVEFORMS, LABELS).predict_proba([np.zeros(3), np.ones(90_000)])).all()


@pytest.mark.parametrize("method", ["synf", "synn"])
def test_saving_and_loading_between_tasks_does_not_change_predictions(sites, tmp_path, method):
    reference = LifelongClassifier(method).add_task(*list_clips(sites / "marsh"), "marsh")
    reference.save(tmp_path)
    LifelongClassifier.load(tmp_path).add_task(*list_clips(sites / "wood"), "wood").save(tmp_path)
    reference.add_task(*list_clips(sites / "wood"), "wood")
    loaded = LifelongClassifier.load(tmp_path)
    for task in ("marsh", "wood"):
        paths, labels = list_clips(sites / task)
        np.testing.assert_array_equal(loaded.predict_proba(paths, task), reference.predict_proba(paths, task))
        assert loaded.score(paths, labels, task) > 0.9


def test_save_does_not_overwrite_another_learner(learner, tmp_path):
    learner.fit(WAVEFORMS, LABELS, "marsh").save(tmp_path)
    with pytest.raises(SedlmError, match="contains tasks that this learner lacks"):
        learner.fit(WAVEFORMS, LABELS, "hill").save(tmp_path)
    assert list(LifelongClassifier.load(tmp_path).tasks_) == ["marsh"]


def test_documented_example_classifies_its_clips(sites, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(sites, tmp_path / "sites"))
    namespace = {}
    exec((ROOT / "docs/lifelong.md").read_text().split("```python\n")[1].split("```")[0], namespace)
    assert namespace["labels"].tolist() == list_clips(sites / "wood")[1]
    assert namespace["probabilities"].shape == (21, 3)
