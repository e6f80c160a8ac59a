from types import SimpleNamespace

import numpy as np

from sedlm_keras import Event
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.evaluation import Evaluation
from sedlm_keras.report import model_plots
from tests.fakes import create_settings


def test_learning_curves_have_a_panel_for_each_recorded_quantity():
    figure = model_plots.plot_learning_curves([{"step": 5, "loss": 2.0}, {"step": 10, "loss": 1.0}])
    assert [axes.get_title() for axes in figure.axes] == ["Loss"]
    assert figure.axes[0].lines[0].get_xydata().tolist() == [[5, 2], [10, 1]]


def test_the_embedding_legend_is_sorted_by_auc(monkeypatch):
    rng = np.random.default_rng(0)
    monkeypatch.setattr(model_plots, "compute_features", lambda *_: rng.normal(size=(100, 4)))
    predictor = SimpleNamespace(compute_embeddings=lambda features: features)
    detector = SimpleNamespace(hop_seconds=0.1, settings=create_settings(preset="cbrnn"), predictor=predictor)
    recording = Recording("r", [Event(1, 2, "a"), Event(3, 4, "b")], 10)
    evaluation = Evaluation([recording], [[]], {"classes": {"a": {"auc": 0.6}, "b": {"auc": 0.9}}})
    legend = model_plots.plot_embeddings(detector, evaluation).axes[-1].get_legend()
    assert [text.get_text() for text in legend.get_texts()] == ["AUC 0.900: b", "AUC 0.600: a"]
