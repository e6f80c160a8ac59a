"""Fits frame post-processing on validation data.

A few parameters are searched for all classes together. Those for durations are multiples of each class's short
events and gaps in training, so that a rare class also gets limits of its own scale. A polyphonic class with enough
validation events is then searched individually.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.events import group_by_label
from sedlm_keras.postprocessing.frame_postprocessor import FramePostProcessor
from sedlm_keras.postprocessing.segmentation import SegmentationRule, shift_logit
from sedlm_keras.settings import ResolvedSettings
from sedlm_keras.training.calibration.context_models import add_context_model
from sedlm_keras.training.calibration.duration_statistics import (
    DurationStatistics,
    measure_durations,
    measure_min_truncated_seconds,
)
from sedlm_keras.training.calibration.scorer import MIN_STANDARD_ERRORS, CalibrationScorer, estimate_f1_gain

SearchSpace = dict[str, tuple[float, ...]]

POLYPHONIC_SEARCH_SPACE: SearchSpace = {
    "threshold": (0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7),
    "margin_log_odds": (0, 0.2, 0.4, 0.6, 0.8, 1.2),
    "smoothing_factor": (0, 0.1, 0.2, 0.4),
    "gap_factor": (0, 0.25, 0.5, 1),
    "duration_factor": (0, 0.25, 0.5, 0.75, 1),
    "min_valley_depth": (1, 0.4, 0.2),
}
# Without the finer thresholds, the search would use a margin to move boundaries, and drop correct events with it.
MONOPHONIC_SEARCH_SPACE = POLYPHONIC_SEARCH_SPACE | {
    "threshold": (*POLYPHONIC_SEARCH_SPACE["threshold"], 0.45, 0.55),
    "switch_factor": (0.1, 0.25, 0.5, 1, 4),
}
SEARCH_PASS_COUNT = 2
BOUNDARY_VALLEY_DEPTH = 0.3
MIN_EVENTS_FOR_CLASS_RULE = 30
MIN_CLASS_F1_GAIN = 0.02  # over the pooled rule
MIN_EVENT_FRAMES_FOR_MARGIN = 5
MAX_SMOOTHING_FRAMES = 100
MAX_CAUSAL_SMOOTHING_FRAMES = 2


@dataclass(frozen=True)
class Parameters:
    """A point of the search space. Each factor multiplies a duration of `DurationStatistics`."""

    threshold: float
    margin_log_odds: float  # boundaries are set this far below `threshold`, and the minimum confidence this far above
    switch_factor: float
    smoothing_factor: float = 0.1
    gap_factor: float = 0.5
    duration_factor: float = 0.5
    min_valley_depth: float = 1


@dataclass(frozen=True)
class RuleFactory:
    """Creates segmentation rules from `Parameters` and the statistics of the training annotations."""

    class_statistics: list[DurationStatistics]
    shared_statistics: DurationStatistics
    min_truncated_seconds: float
    hop_seconds: float
    max_smoothing_frames: int
    target_gap_seconds: float

    @classmethod
    def from_annotations(cls, train: Sequence[Recording], labels: list[str], settings: ResolvedSettings) -> Self:
        hop_seconds = settings.features.hop_seconds
        target_gap_seconds = settings.decoding.boundary_gap_seconds
        grouped_events = [group_by_label(recording.events) for recording in train]
        return cls(
            [
                measure_durations([events.get(label, []) for events in grouped_events], hop_seconds, target_gap_seconds)
                for label in labels
            ],
            measure_durations([recording.events for recording in train], hop_seconds, target_gap_seconds),
            measure_min_truncated_seconds(train, hop_seconds),
            hop_seconds,
            MAX_CAUSAL_SMOOTHING_FRAMES if settings.network.causal else MAX_SMOOTHING_FRAMES,
            target_gap_seconds,
        )

    def apply_parameters(self, postprocessor: FramePostProcessor, parameters: Parameters) -> FramePostProcessor:
        """Returns `postprocessor` with every rule created from `parameters`."""
        shared = self.shared_statistics
        if not self.target_gap_seconds:
            # Targets then widen only the gaps within a class, so the shared rule takes their width from the classes.
            class_gaps = [statistics.narrow_gap_seconds for statistics in self.class_statistics]
            narrow_gaps = [gap for gap in class_gaps if gap is not None]
            shared = shared._replace(narrow_gap_seconds=float(np.median(narrow_gaps)) if narrow_gaps else None)
        return postprocessor.model_copy(
            update={
                "rules": [self._create_rule(parameters, statistics) for statistics in self.class_statistics],
                "shared_rule": self._create_rule(parameters, shared),
                "switch_penalty_frames": parameters.switch_factor * shared.short_event_seconds / self.hop_seconds,
            }
        )

    def apply_class_parameters(
        self, postprocessor: FramePostProcessor, class_index: int, parameters: Parameters
    ) -> FramePostProcessor:
        """Returns `postprocessor` with the rule at `class_index` created from `parameters`."""
        rules = list(postprocessor.rules)
        rules[class_index] = self._create_rule(parameters, self.class_statistics[class_index])
        return postprocessor.model_copy(update={"rules": rules})

    def _create_rule(self, parameters: Parameters, statistics: DurationStatistics) -> SegmentationRule:
        margin = parameters.margin_log_odds
        smoothing_seconds = parameters.smoothing_factor * min(
            statistics.short_event_seconds, 2 * statistics.short_gap_seconds
        )
        return SegmentationRule(
            threshold=shift_logit(parameters.threshold, -margin),
            min_confidence=shift_logit(parameters.threshold, margin) if margin else 0,
            min_valley_depth=parameters.min_valley_depth,
            smoothing_frames=min(round(smoothing_seconds / self.hop_seconds), self.max_smoothing_frames),
            min_gap_seconds=parameters.gap_factor * statistics.short_gap_seconds,
            min_event_seconds=parameters.duration_factor * statistics.short_event_seconds,
            min_truncated_seconds=self.min_truncated_seconds,
            narrow_gap_seconds=statistics.narrow_gap_seconds,
            target_gap_seconds=self.target_gap_seconds,
        )


def calibrate_postprocessor(
    train: Sequence[Recording],
    validation: Sequence[Recording],
    probabilities: Sequence[np.ndarray],
    labels: list[str],
    settings: ResolvedSettings,
) -> FramePostProcessor:
    """Fits a post-processor to `probabilities`, one (frame_count, class_count) array per validation recording.

    `settings` must be resolved. Without `validation` or `decoding.fit`, the result only applies `decoding.threshold`.
    """
    hop_seconds = settings.features.hop_seconds
    monophonic = settings.decoding.exclusive
    causal = settings.network.causal
    rule = SegmentationRule(threshold=settings.decoding.threshold)
    baseline = FramePostProcessor(
        labels=labels, hop_seconds=hop_seconds, rules=[rule] * len(labels), exclusive=monophonic, shared_rule=rule
    )
    if not (settings.decoding.fit and validation):
        return baseline

    factory = RuleFactory.from_annotations(train, labels, settings)
    all_statistics = [factory.shared_statistics, *factory.class_statistics]
    max_gap_seconds = max(factory.target_gap_seconds, *(statistics.short_gap_seconds for statistics in all_statistics))
    spacing_seconds = 2 * max_gap_seconds + settings.scoring.collar + 8 * hop_seconds
    scorer = CalibrationScorer(validation, probabilities, labels, hop_seconds, settings.scoring, spacing_seconds)
    parameters, _ = _search_parameters(
        _select_initial_parameters(baseline, factory),
        MONOPHONIC_SEARCH_SPACE if monophonic else POLYPHONIC_SEARCH_SPACE,
        lambda candidate: scorer.count_detections(factory.apply_parameters(baseline, candidate), baseline.class_groups),
    )
    postprocessor = factory.apply_parameters(baseline, parameters)
    if not monophonic:
        for class_group in postprocessor.class_groups:
            postprocessor = _fit_class_rule(postprocessor, class_group, parameters, factory, scorer)
    elif settings.decoding.neighbours and not causal:  # a live stream cannot wait for later events
        postprocessor = add_context_model(postprocessor, train, validation, scorer)
    return postprocessor


def _select_initial_parameters(baseline: FramePostProcessor, factory: RuleFactory) -> Parameters:
    statistics = factory.shared_statistics
    has_short_events = statistics.short_event_seconds < MIN_EVENT_FRAMES_FOR_MARGIN * baseline.hop_seconds
    parameters = Parameters(
        threshold=baseline.shared_rule.threshold,
        # A correct event has a low confidence if two classes share its probability, or if it is mostly boundaries.
        margin_log_odds=0 if baseline.exclusive or has_short_events else 0.4,
        # If events are rarely adjacent, a change of class within a segment is more likely an error than a boundary.
        switch_factor=1 if statistics.narrow_gap_seconds is None else 0.25,
    )
    if factory.target_gap_seconds:  # the network marks every boundary by a valley, also between two classes
        return replace(parameters, min_valley_depth=BOUNDARY_VALLEY_DEPTH, switch_factor=1)
    return parameters


def _fit_class_rule(
    postprocessor: FramePostProcessor,
    class_group: slice,
    pooled_parameters: Parameters,
    factory: RuleFactory,
    scorer: CalibrationScorer,
) -> FramePostProcessor:
    """Gives the one class of `class_group` individual parameters, if they clearly improve its F1."""
    class_index = class_group.start
    if len(scorer.reference_times[class_index]) < MIN_EVENTS_FOR_CLASS_RULE:
        return postprocessor

    def count_detections(candidate: Parameters) -> np.ndarray:
        return scorer.count_detections(
            factory.apply_class_parameters(postprocessor, class_index, candidate), [class_group]
        )

    parameters, gain = _search_parameters(pooled_parameters, POLYPHONIC_SEARCH_SPACE, count_detections)
    if gain <= MIN_CLASS_F1_GAIN:
        return postprocessor
    return factory.apply_class_parameters(postprocessor, class_index, parameters)


def _search_parameters(
    initial: Parameters, search_space: SearchSpace, count_detections: Callable[[Parameters], np.ndarray]
) -> tuple[Parameters, float]:
    """Coordinate ascent that accepts only significant steps. Returns the result and its F1 gain over `initial`."""
    get_counts = cache(count_detections)
    best = initial

    def compute_gain_lower_bound(candidate: Parameters) -> float:
        gain, standard_error = estimate_f1_gain(get_counts(candidate), get_counts(best))
        return gain - MIN_STANDARD_ERRORS * standard_error

    for name in SEARCH_PASS_COUNT * list(search_space):
        candidates = [replace(best, **{name: value}) for value in search_space[name]]
        best = max([best, *candidates], key=compute_gain_lower_bound)
    total_gain, _ = estimate_f1_gain(get_counts(best), get_counts(initial))
    return best, total_gain
