"""Plots of a model: its learning curves, its embeddings and its NMF dictionary."""

import math
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, cast

import numpy as np
from matplotlib.figure import Figure

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.evaluation import Evaluation
from sedlm_keras.features.sources import extract_recordings
from sedlm_keras.inference.detector import Detector
from sedlm_keras.plotting import format_plot_label
from sedlm_keras.runs.run import History

if TYPE_CHECKING:
    from sedlm_keras.inference.predictors.nmf import NMFPredictor

CLASSES_PER_PLOT = 5
EVENTS_PER_CLASS = 8
FRAMES_PER_EVENT = 4
MAX_EVENT_FRAME_COUNT = 256
CONTEXT_FRAME_COUNT = 48
MAX_TICK_LABEL_COUNT = 24
# Panel title -> history key -> legend label.
CURVE_PANELS = {
    "Loss": {"loss": "training", "val_loss": "validation"},
    "Validation frames": {"val_f1": "F1", "val_average_precision": "average precision"},
    "Teacher forcing": {"teacher_ratio": "teacher ratio"},
    "Validation tokens": {"val_token_error_rate": "error rate"},
}


def compute_features(detector: Detector, recording: Recording) -> np.ndarray:
    """Returns all features of `recording`: (frame_count, band_count)."""
    return np.concatenate(list(next(extract_recordings(detector.extractor, [recording]))))


def plot_learning_curves(history: History) -> Figure | None:
    """Returns None for a model that is not trained by gradient descent."""
    if not history or "loss" not in history[0]:
        return None
    panels = {title: curves for title, curves in CURVE_PANELS.items() if curves.keys() & history[0].keys()}
    steps = [epoch["step"] for epoch in history]
    figure = Figure((10, 2.5))
    figure.subplots_adjust(0.06, 0.2, 0.97, 0.88, 0.3)
    for axes, (title, curves) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True):
        for key, label in curves.items():
            if key in history[0]:
                axes.plot(steps, [epoch[key] for epoch in history], ".-", label=label)
        axes.set(title=title, xlabel="step")
        axes.legend(frameon=False, fontsize=8)
    return figure


def _compute_lstm_outputs(detector: Detector, features: np.ndarray) -> dict[str, np.ndarray]:
    joined = detector.predictor.compute_embeddings(features)
    forward, backward = np.split(joined, 2, 1)
    return {"forward": forward, "backward": backward, "joined": joined}


def _sample_embeddings(detector: Detector, evaluation: Evaluation, label: str) -> Iterator[dict[str, np.ndarray]]:
    """Yields, for up to EVENTS_PER_CLASS events of `label`, each embedding by name: (FRAMES_PER_EVENT, size)."""
    occurrences = [
        (recording, event) for recording in evaluation.recordings for event in recording.events if event.label == label
    ]
    stride = max(1, len(occurrences) // EVENTS_PER_CLASS)
    context_seconds = CONTEXT_FRAME_COUNT * detector.hop_seconds
    for recording, event in occurrences[::stride][:EVENTS_PER_CLASS]:
        start = max(0, event.onset - context_seconds)
        end = min(event.offset, event.onset + MAX_EVENT_FRAME_COUNT * detector.hop_seconds)
        excerpt = recording.slice_segment(start, min(end + context_seconds, recording.seconds))
        embeddings = _compute_lstm_outputs(detector, compute_features(detector, excerpt))
        sample_times = np.linspace(event.onset, end, FRAMES_PER_EVENT + 2)[1:-1]
        frame_indices = ((sample_times - start) / detector.hop_seconds).astype(int)
        yield {name: embedding.take(frame_indices, 0, mode="clip") for name, embedding in embeddings.items()}


def _project_with_tsne(vectors: np.ndarray) -> np.ndarray:
    from sklearn.manifold import TSNE  # slow to import, and most models have no embeddings

    tsne = TSNE(method="exact", perplexity=min(15, len(vectors) / 3), max_iter=350, init="random", random_state=0)
    return tsne.fit_transform(vectors)


def plot_embeddings(detector: Detector, evaluation: Evaluation) -> Figure | None:
    """Plots a t-SNE of each embedding, for the classes of highest and lowest AUC. Returns None without embeddings."""
    aucs = {label: scores["auc"] for label, scores in evaluation.scores["classes"].items() if "auc" in scores}
    ranked_labels = sorted(aucs, key=lambda label: -aucs[label])
    if detector.settings.method_spec.model != "bilstm" or not aucs:
        return None
    embedding_names = list(next(_sample_embeddings(detector, evaluation, ranked_labels[0])))
    groups = {"Best": ranked_labels[:CLASSES_PER_PLOT]}
    if len(ranked_labels) > CLASSES_PER_PLOT:
        groups["Worst"] = ranked_labels[-CLASSES_PER_PLOT:]
    figure = Figure((10, 2.7 * len(groups)))
    figure.subplots_adjust(0.01, 0.02, 0.76, 1 - 0.1 / len(groups), 0.05, 0.2)
    axes_rows = figure.subplots(len(groups), len(embedding_names), squeeze=False)
    for axes_row, (title, labels) in zip(axes_rows, groups.items(), strict=True):
        samples = [(label, sample) for label in labels for sample in _sample_embeddings(detector, evaluation, label)]
        class_indices = np.repeat([labels.index(label) for label, _ in samples], FRAMES_PER_EVENT)
        for axes, name in zip(axes_row, embedding_names, strict=True):
            points = _project_with_tsne(np.concatenate([sample[name] for _, sample in samples]))
            handles = [axes.scatter(*points[class_indices == index].T, 12) for index in range(len(labels))]
            axes.set(title=f"{title} classes: {name}", xticks=[], yticks=[])
        legend_labels = [f"AUC {aucs[label]:.3f}: {format_plot_label(label)}" for label in labels]
        axes_row[-1].legend(
            handles, legend_labels, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=8
        )
    return figure


def plot_dictionary(detector: Detector, features: np.ndarray, start_seconds: float, end_seconds: float) -> Figure:
    """Plots one row per NMF component: its spectrum, and its activations from `start_seconds` to `end_seconds`."""
    figure = Figure((10, 5))
    figure.subplots_adjust(0.16, 0.1, 0.98, 0.93, 0.04)
    spectrum_axes, activation_axes = figure.subplots(1, 2, sharey=True, width_ratios=(1, 2))
    model = cast("NMFPredictor", detector.predictor).model
    spectra = model.dictionary.reshape(len(model.dictionary), -1, model.band_count).sum(1)
    activations = np.concatenate(list(model.compute_activations([features])))
    class_names = [*detector.labels, "(background)"]
    component_count, band_count = spectra.shape
    style = {"cmap": "magma", "aspect": "auto", "interpolation": "nearest"}
    spectra = spectra / spectra.max(1, keepdims=True)
    spectrum_axes.imshow(np.sqrt(spectra), extent=(0, band_count, component_count, 0), **style)
    activation_axes.imshow(np.sqrt(activations.T), extent=(start_seconds, end_seconds, component_count, 0), **style)
    label_rows = groupby(range(component_count), key=lambda row: class_names[model.component_classes[row]])
    ticks = [(np.mean(list(rows)) + 0.5, format_plot_label(label)) for label, rows in label_rows]
    tick_positions, tick_labels = zip(*ticks[:: math.ceil(len(ticks) / MAX_TICK_LABEL_COUNT)], strict=True)
    spectrum_axes.set_yticks(tick_positions, tick_labels, fontsize=8)
    spectrum_axes.set(title="Dictionary", xlabel="band")
    activation_axes.set(title="Activations", xlabel="seconds")
    return figure
