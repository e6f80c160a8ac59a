"""A detector's scores on annotated recordings."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from sedlm_keras.annotations.thresholds import ConfidenceFilter
from sedlm_keras.audio.stft import Blocks
from sedlm_keras.datasets.recording import Recording, collect_labels
from sedlm_keras.errors import format_list
from sedlm_keras.events import Event
from sedlm_keras.features.sources import extract_recordings
from sedlm_keras.inference.detector import Detector
from sedlm_keras.metrics.auc import AucScorer
from sedlm_keras.metrics.curves import PrecisionRecallCurve, compute_annotated_hours, compute_curves
from sedlm_keras.metrics.names import Scores
from sedlm_keras.metrics.operating_points import choose_operating_point
from sedlm_keras.metrics.psds import PsdsScorer
from sedlm_keras.metrics.scores import score_recordings
from sedlm_keras.settings.schema import ScoringSettings

logger = logging.getLogger(__name__)
NO_FILTER = ConfidenceFilter()


@dataclass(frozen=True)
class Evaluation:
    recordings: Sequence[Recording]
    detections: list[list[Event]]  # of each recording
    scores: Scores
    curves: dict[str, PrecisionRecallCurve] = field(default_factory=dict)  # empty without timestamps


def predict_recording(detector: Detector, recording: Recording, features: Blocks) -> np.ndarray:
    """Returns the probabilities of `detect`. A bandwidth that holds no class is no error: its events are missed."""
    if recording.features is None:
        features = detector.bandwidth_adapter.adapt(
            features, recording.name, recording.sample_rate / 2, requires_class=False
        )
    return np.concatenate(list(detector.predict_features(features)))


def evaluate_recordings(
    detector: Detector,
    recordings: Sequence[Recording],
    scoring: ScoringSettings,
    *,
    sensitivity: float = 0.5,
    psds: bool = True,
    probabilities: Iterable[np.ndarray] | None = None,
    confidence_filter: ConfidenceFilter = NO_FILTER,
    target_precision: float | None = None,
) -> Evaluation:
    """`probabilities` are those of each recording, if they are already computed.

    `confidence_filter` applies to the detections, and so not to PSDS and AUC. With `target_precision`, which needs
    timestamps, the scores include the `thresholds` that reach it.
    """
    postprocessor = detector.postprocessor.with_sensitivity(sensitivity)
    unseen_labels = [label for label in collect_labels(recordings) if label not in detector.labels]
    if unseen_labels:
        logger.warning(
            "Labels that are not in the training data, counted as missed: %s.", format_list(unseen_labels, 20)
        )
    if probabilities is None:
        features = extract_recordings(detector.extractor, recordings)
        probabilities = map(partial(predict_recording, detector), recordings, features)

    has_timestamps = recordings[0].has_timestamps
    psds_scorer = PsdsScorer(recordings, detector.hop_seconds) if psds and has_timestamps else None
    auc_scorer = AucScorer(detector.labels)
    error_counts = defaultdict[str, np.ndarray](lambda: np.zeros(2))
    detections = []
    for recording, outputs in zip(recordings, probabilities, strict=True):
        detections.append(confidence_filter.select_events(postprocessor.decode(outputs, recording.seconds)))
        for name, counts in postprocessor.count_output_errors(recording.events, outputs).items():
            error_counts[name] += counts
        class_scores = np.concatenate(list(postprocessor.iterate_class_scores([outputs])))
        if has_timestamps:
            auc_scorer.add_recording(recording, class_scores, detector.hop_seconds)
        if psds_scorer:
            psds_scorer.add_recording(recording, class_scores, detector.labels)

    scores: Scores = (psds_scorer.compute_scores() if psds_scorer else {}) | score_recordings(
        recordings, detections, scoring
    )
    for label, auc in auc_scorer.compute_aucs().items():
        scores["classes"][label]["auc"] = auc
    scores |= {name: round(error_count / max(count, 1), 6) for name, (error_count, count) in error_counts.items()}
    scores["unseen_labels"] = unseen_labels
    if confidence_filter != NO_FILTER:
        scores["applied_thresholds"] = {label: confidence_filter.get_threshold(label) for label in detector.labels}
    if not has_timestamps:
        return Evaluation(recordings, detections, scores)

    curves = compute_curves(recordings, detections, sorted({*detector.labels, *scores["classes"]}), scoring.collar)
    _add_curve_scores(scores, curves, compute_annotated_hours(recordings))
    if target_precision is not None:
        scores["target_precision"] = target_precision
        scores["thresholds"] = {
            label: choose_operating_point(curves[label], target_precision) for label in detector.labels
        }
    return Evaluation(recordings, detections, scores, curves)


def _add_curve_scores(scores: Scores, curves: dict[str, PrecisionRecallCurve], annotated_hours: float) -> None:
    rates = {label: float(curve.false_positives_per_hour.max(initial=0)) for label, curve in curves.items()}
    for label, class_scores in scores["classes"].items():
        class_scores["event_average_precision"] = round(curves[label].average_precision, 6)
        class_scores["false_positives_per_hour"] = round(rates[label], 6)
    scores["annotated_hours"] = round(annotated_hours, 9)
    scores["false_positives_per_hour"] = round(sum(rates.values()), 6)
    scores["curves"] = {label: curves[label].to_columns() for label in scores["classes"]}
