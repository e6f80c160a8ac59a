"""Fits the post-processing that depends on neighboring events: the bigram model and the isolated event filter."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from sedlm_keras.datasets.recording import Recording
from sedlm_keras.datasets.recording_queries import find_pauses
from sedlm_keras.events import Event, group_by_label, sort_events
from sedlm_keras.postprocessing.bigram_model import PAUSE_PERIOD_COUNT, DurationDistribution, EventBigramModel
from sedlm_keras.postprocessing.frame_postprocessor import FramePostProcessor
from sedlm_keras.postprocessing.isolated_events import IsolatedEventFilter
from sedlm_keras.training.calibration.scorer import MIN_STANDARD_ERRORS, CalibrationScorer, estimate_f1_gain

MIN_TRAINING_TRANSITIONS = 200
MIN_VALIDATION_TRANSITIONS = 30
MIN_MEAN_TRANSITION_SCORE = 1  # of the validation annotations
SINGLE_EXAMPLE_LOG_SCALE = 0.5
MIN_LOG_SCALE = 0.05
MAD_TO_STANDARD_DEVIATION = 1.48

MIN_EVENTS_FOR_FILTER = 1000
MIN_EXPECTED_ISOLATED_EVENTS = 100  # if the training events were at uniformly random times
ISOLATED_CONFIDENCE_PERCENTILE = 5


def add_context_model(
    postprocessor: FramePostProcessor,
    train: Sequence[Recording],
    validation: Sequence[Recording],
    scorer: CalibrationScorer,
) -> FramePostProcessor:
    """Adds a bigram model if it predicts `validation` and does not significantly lower F1, and then the filter."""
    model = fit_bigram_model(train, postprocessor.hop_seconds)
    if model and _predicts_transitions(model, validation):
        candidate = postprocessor.model_copy(update={"bigram_model": model})
        gain, standard_error = estimate_f1_gain(
            scorer.count_final_events(candidate), scorer.count_final_events(postprocessor)
        )
        if gain >= -MIN_STANDARD_ERRORS * standard_error:
            postprocessor = candidate
    event_filter = fit_isolated_event_filter(train, postprocessor.stream([scorer.probabilities]))
    return postprocessor.model_copy(update={"isolated_event_filter": event_filter})


def fit_bigram_model(train: Sequence[Recording], hop_seconds: float) -> EventBigramModel | None:
    """Returns None if `train` has too few transitions. An overlap counts as a gap of zero."""
    transitions = _collect_transitions(train)
    if len(transitions) < MIN_TRAINING_TRANSITIONS:
        return None
    period_seconds = max(float(np.median([later.onset - earlier.onset for earlier, later in transitions])), hop_seconds)
    gaps_by_labels: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for earlier, later in transitions:
        if (gap_seconds := max(later.onset - earlier.offset, 0)) <= PAUSE_PERIOD_COUNT * period_seconds:
            gaps_by_labels[earlier.label][later.label].append(gap_seconds)
    events_by_label = group_by_label(event for recording in train for event in recording.events)
    return EventBigramModel(
        period_seconds=period_seconds,
        durations={
            label: _fit_distribution([event.seconds for event in events], hop_seconds)
            for label, events in events_by_label.items()
        },
        gaps={
            earlier_label: {label: _fit_distribution(gaps, hop_seconds) for label, gaps in gaps_by_label.items()}
            for earlier_label, gaps_by_label in gaps_by_labels.items()
        },
    )


def fit_isolated_event_filter(
    train: Sequence[Recording], validation_detections: Iterable[Event]
) -> IsolatedEventFilter | None:
    """Returns None unless `train` has many events, and long pauses that contain no isolated one."""
    nearest_gaps = np.concatenate([_measure_nearest_gaps(recording) for recording in train])
    if len(nearest_gaps) < MIN_EVENTS_FOR_FILTER:
        return None
    max_gap_seconds = max(float(nearest_gaps.max()), 0)
    isolated_seconds = sum(
        max(end - start - 2 * max_gap_seconds, 0) for recording in train for start, end in find_pauses(recording)
    )
    expected_isolated_count = len(nearest_gaps) * isolated_seconds / sum(recording.seconds for recording in train)
    if expected_isolated_count < MIN_EXPECTED_ISOLATED_EVENTS:
        return None
    confidences = [event.confidence or 0 for event in validation_detections] or [0]
    min_confidence = min(float(np.percentile(confidences, ISOLATED_CONFIDENCE_PERCENTILE)), 1)
    return IsolatedEventFilter(max_gap_seconds=max_gap_seconds, min_confidence=min_confidence)


def _collect_transitions(recordings: Sequence[Recording]) -> list[tuple[Event, Event]]:
    return [pair for recording in recordings for pair in pairwise(sort_events(recording.events))]


def _predicts_transitions(model: EventBigramModel, recordings: Sequence[Recording]) -> bool:
    scores = [model.score_transition(earlier, later) for earlier, later in _collect_transitions(recordings)]
    return len(scores) >= MIN_VALIDATION_TRANSITIONS and bool(np.mean(scores) >= MIN_MEAN_TRANSITION_SCORE)


def _fit_distribution(seconds: Sequence[float], hop_seconds: float) -> DurationDistribution:
    """The scale grows when there are few examples, and when `hop_seconds` is long relative to them."""
    offset_seconds = 2 * hop_seconds
    log_seconds = np.log(np.add(seconds, offset_seconds))
    log_median = float(np.median(log_seconds))
    log_scale = math.hypot(
        MAD_TO_STANDARD_DEVIATION * np.median(abs(log_seconds - log_median)),
        SINGLE_EXAMPLE_LOG_SCALE / math.sqrt(len(seconds)),
        MIN_LOG_SCALE,
        hop_seconds / math.exp(log_median),
    )
    return DurationDistribution(
        count=len(seconds), log_median=log_median, log_scale=log_scale, offset_seconds=offset_seconds
    )


def _measure_nearest_gaps(recording: Recording) -> np.ndarray:
    """Returns the seconds from each event to its nearest neighbor or recording boundary; negative for an overlap."""
    boundaries = [time for event in recording.events for time in (event.onset, event.offset)]
    gap_seconds = np.diff([0, *boundaries, recording.seconds])[::2]
    return np.minimum(gap_seconds[:-1], gap_seconds[1:])
