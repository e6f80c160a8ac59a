"""The evaluation report."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from sedlm_keras.evaluation import Evaluation
from sedlm_keras.files import write_text
from sedlm_keras.inference.detector import Detector
from sedlm_keras.metrics.names import LEVEL_METRIC_TITLES, LEVELS, OPERATING_POINT_TITLES, OTHER_METRIC_TITLES
from sedlm_keras.metrics.operating_points import list_threshold_warnings
from sedlm_keras.report.error_analysis import (
    ErrorKind,
    LabelPairCounts,
    analyze_errors,
    count_label_bigrams,
    count_outcomes,
    select_examples,
)
from sedlm_keras.report.excerpts import figure_to_uri, plot_example_dictionary, render_error, render_example
from sedlm_keras.report.glossary import GLOSSARY
from sedlm_keras.report.model_plots import plot_embeddings, plot_learning_curves
from sedlm_keras.report.plain_summary import list_summary_sentences
from sedlm_keras.report.rendering import render_template
from sedlm_keras.settings.yaml_files import format_yaml

MAX_EXAMPLE_COUNT = 3
MAX_ERROR_COUNT = 8
MAX_MATRIX_LABEL_COUNT = 24
MAX_SUBSTITUTION_COUNT = 12
MAX_CURVE_POINT_COUNT = 60
VISIBLE_CURVE_COUNT = 12


def write_report(path: Path, detector: Detector, evaluation: Evaluation, data_name: str) -> None:
    """Writes the HTML report of `evaluation` to `path`. `data_name` names the evaluated data in the heading."""
    recordings = evaluation.recordings
    scores = evaluation.scores
    class_scores = scores["classes"]
    confusion_counts, errors = analyze_errors(evaluation) if recordings[0].has_timestamps else (Counter(), [])
    substitutions = [
        (pair, count) for pair, count in confusion_counts.most_common() if all(pair) and pair[0] != pair[1]
    ]
    labels_by_frequency = sorted(class_scores, key=lambda label: -class_scores[label]["events"])
    matrix_labels = sorted(labels_by_frequency[:MAX_MATRIX_LABEL_COUNT])
    bigram_counts = {
        "Reference": count_label_bigrams(recording.events for recording in recordings),
        "Detections": count_label_bigrams(evaluation.detections),
    }
    class_counts = [len({event.label for event in recording.events}) for recording in recordings]
    example_indices = sorted(range(len(recordings)), key=lambda index: -class_counts[index])[:MAX_EXAMPLE_COUNT]
    total_outcomes, class_outcomes = count_outcomes(class_scores, errors)
    threshold_warnings = []
    if "thresholds" in scores:
        threshold_warnings = list_threshold_warnings(scores["thresholds"], scores["target_precision"])

    html = render_template(
        "page.html",
        run_name=detector.run.directory.resolve().name,
        data_name=data_name,
        scores=scores,
        summary_sentences=list_summary_sentences(scores, total_outcomes),
        labels_by_frequency=labels_by_frequency,
        curve_cards=[
            _describe_curve(evaluation, label)
            for label in labels_by_frequency
            if label in evaluation.curves and class_scores[label]["detections"]
        ],
        visible_curve_count=VISIBLE_CURVE_COUNT,
        operating_point_titles=OPERATING_POINT_TITLES,
        threshold_warnings=threshold_warnings,
        error_kinds=list(ErrorKind),
        total_outcomes=total_outcomes,
        class_outcomes=class_outcomes,
        glossary=GLOSSARY,
        levels=LEVELS,
        level_metric_titles=LEVEL_METRIC_TITLES,
        other_metric_titles=OTHER_METRIC_TITLES,
        has_timestamps=recordings[0].has_timestamps,
        learning_curves_uri=figure_to_uri(plot_learning_curves(detector.run.read_history())),
        embeddings_uri=figure_to_uri(plot_embeddings(detector, evaluation)),
        dictionary_uri=figure_to_uri(plot_example_dictionary(detector, recordings[example_indices[0]])),
        matrix_labels=matrix_labels,
        confusion_matrix=_build_matrix(confusion_counts, [*matrix_labels, ""]),
        substitutions=substitutions[:MAX_SUBSTITUTION_COUNT],
        bigram_matrices={title: _build_matrix(counts, matrix_labels) for title, counts in bigram_counts.items()},
        examples=[render_example(detector, evaluation, index) for index in example_indices],
        error_cards=[render_error(detector, evaluation, error) for error in select_examples(errors, MAX_ERROR_COUNT)],
        settings=format_yaml(detector.settings.model_dump()),
    )
    write_text(path, html)


def _describe_curve(evaluation: Evaluation, label: str) -> dict[str, Any]:
    curve = evaluation.curves[label]
    indices = np.unique(np.linspace(0, len(curve.thresholds) - 1, MAX_CURVE_POINT_COUNT).round().astype(int))
    operating_point = evaluation.scores.get("thresholds", {}).get(label)
    return {
        "label": label,
        "average_precision": curve.average_precision,
        "precision_points": np.column_stack([curve.recall, curve.precision])[indices].tolist(),
        "rate_points": np.column_stack([curve.thresholds, curve.false_positives_per_hour])[indices].tolist(),
        "chosen": operating_point if operating_point and operating_point["detections"] else None,
    }


def _build_matrix(counts: LabelPairCounts, labels: list[str]) -> dict[str, list[tuple[int, float]]]:
    """Returns, for each row label, each cell's count and its fraction of the row's total."""
    row_totals = Counter[str]()
    for (row, _), count in counts.items():
        row_totals[row] += count
    return {
        row: [(counts[row, column], counts[row, column] / max(row_totals[row], 1)) for column in labels]
        for row in labels
    }
