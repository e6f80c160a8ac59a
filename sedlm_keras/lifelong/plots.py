"""The plots of a transfer experiment."""

from collections import Counter
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sedlm_keras.plotting import format_plot_label, save_figure

MAX_DISPLAYED_TASK_COUNT = 12
EXAMPLES_PER_TASK = 3


def plot_transfer_curves(path: Path, curves: dict[str, np.ndarray], task_names: list[str]) -> None:
    """Draws a subplot per entry of `curves`, each (tasks, stages). All but the first are ratios, with a line at 1."""
    figure = Figure((12, 3), layout="constrained")
    for index, (axes, title) in enumerate(zip(figure.subplots(1, len(curves)), curves, strict=True)):
        lines = axes.plot(np.arange(1, len(task_names) + 1), curves[title].T, "o-", markersize=4)
        if index:
            axes.axhline(1, color="grey", linestyle="--", linewidth=1)
        axes.set(title=title, xlabel="tasks seen")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend_labels = [format_plot_label(name) for name in task_names[:MAX_DISPLAYED_TASK_COUNT]]
    figure.legend(lines[: len(legend_labels)], legend_labels, loc="outside right center", frameon=False, fontsize=8)
    save_figure(figure, path)


def plot_example_spectrograms(path: Path, datasets: dict[str, tuple[np.ndarray, np.ndarray]]) -> None:
    """Draws a column of spectrograms per task, for the label that occurs in the most tasks."""
    task_counts = Counter(str(label) for _, labels in datasets.values() for label in np.unique(labels))
    label, _ = task_counts.most_common(1)[0]
    examples = [
        (name, spectrograms[labels == label]) for name, (spectrograms, labels) in datasets.items() if label in labels
    ]
    examples = examples[:MAX_DISPLAYED_TASK_COUNT]
    figure = Figure((max(4, 1.5 * len(examples)), 4.2), layout="constrained")
    columns = figure.subplots(EXAMPLES_PER_TASK, len(examples), squeeze=False).T
    for column, (name, spectrograms) in zip(columns, examples, strict=True):
        column[0].set_title(format_plot_label(name), fontsize=9)
        for axes, spectrogram in zip(column, spectrograms, strict=False):
            axes.imshow(spectrogram.T, "magma", aspect="auto", origin="lower")
            axes.set(xticks=[], yticks=[])
    figure.suptitle(f"The label {format_plot_label(label)} in each task (x: time, y: frequency)", fontsize=10)
    save_figure(figure, path)
