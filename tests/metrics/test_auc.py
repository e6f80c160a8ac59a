import numpy as np

from sedlm_keras import Event
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.metrics.auc import AucScorer
from sedlm_keras.metrics.scores import score_recordings
from sedlm_keras.settings.schema import ScoringSettings


def test_a_label_whose_event_is_mostly_unannotated_has_an_auc_and_a_class_entry():
    recording = Recording("r", [Event(2, 9, "a")], 10, [(4, 10)])
    scorer = AucScorer(["a"])
    scorer.add_recording(recording, np.array([[0.1, 0.1, 0.8, 0.8, 0, 0, 0, 0, 0, 1]]).T, 1)
    assert scorer.compute_aucs() == {"a": 1}
    assert "a" in score_recordings([recording], [[]], ScoringSettings())["classes"]
