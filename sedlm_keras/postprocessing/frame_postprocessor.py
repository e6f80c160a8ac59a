"""Converts per-class frame probabilities to events."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from sedlm_keras.events import Event, sort_events
from sedlm_keras.postprocessing.base import PostProcessor
from sedlm_keras.postprocessing.bigram_model import EventBigramModel
from sedlm_keras.postprocessing.candidates import CANDIDATE_LOG_ODDS, CandidateSegment, create_candidates
from sedlm_keras.postprocessing.isolated_events import IsolatedEventFilter
from sedlm_keras.postprocessing.pause_buffer import Chunk, PauseDefinition, cut_at_pauses
from sedlm_keras.postprocessing.rescoring import rescore_candidates
from sedlm_keras.postprocessing.segmentation import (
    SegmentationRule,
    compute_range_means,
    find_class_path,
    find_segments,
    find_single_classes,
    is_truncated,
    segments_to_frame_ranges,
)
from sedlm_keras.settings.schema import NonNegative

ONSET, OFFSET, CONFIDENCE, CLASS_INDEX = range(4)  # the columns of an array of detections
MIN_TRUNCATED_CONFIDENCE = 0.5


class FramePostProcessor(PostProcessor):
    """Segments each class independently by its rule, unless the classes are monophonic.

    Attributes:
        rules: One per label. For monophonic classes they only drop short and low-confidence events.
        exclusive: Whether the classes are monophonic, as the setting `decoding.exclusive`.
        shared_rule: Segments the summed probability of monophonic classes.
        switch_penalty_frames: The cost of a change of class within such a segment.
        bigram_model: Rescores low-confidence monophonic events.
        isolated_event_filter: Drops low-confidence events that are far from all others.
        point_labels: The labels whose events are reported as the instant at their center.
    """

    kind: Literal["frames"] = "frames"
    rules: list[SegmentationRule]
    exclusive: bool = False
    shared_rule: Annotated[SegmentationRule, Field(alias="shared")] = SegmentationRule()
    switch_penalty_frames: Annotated[NonNegative, Field(alias="switch_frames")] = 0
    bigram_model: Annotated[EventBigramModel | None, Field(alias="order")] = None
    isolated_event_filter: Annotated[IsolatedEventFilter | None, Field(alias="bouts")] = None
    point_labels: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _check_rule_count(self) -> Self:
        if not self.labels or len(self.rules) != len(self.labels):
            raise ValueError("there must be one rule for each label")
        return self

    @property
    def class_groups(self) -> list[slice]:
        """The ranges of class indices that are segmented together."""
        class_count = len(self.labels)
        return [slice(0, class_count)] if self.exclusive else [slice(index, index + 1) for index in range(class_count)]

    def shift_thresholds(self, event_log_odds: float) -> Self:
        event_filter = self.isolated_event_filter
        return self.model_copy(
            update={
                "rules": [rule.shift_thresholds(event_log_odds) for rule in self.rules],
                "shared_rule": self.shared_rule.shift_thresholds(event_log_odds),
                "isolated_event_filter": event_filter and event_filter.shift_thresholds(event_log_odds),
            }
        )

    def stream(self, blocks: Iterable[np.ndarray]) -> Iterator[Event]:
        frame_count = 0

        def count_frames(block: np.ndarray) -> np.ndarray:
            nonlocal frame_count
            frame_count += len(block)
            return block

        def get_duration() -> float:
            return frame_count * self.hop_seconds

        blocks = map(count_frames, blocks)
        if self.bigram_model:
            events = rescore_candidates(self._iterate_candidates(blocks), self.bigram_model, get_duration)
        else:
            events = chain.from_iterable(map(self._decode_chunks, self._iterate_chunks(blocks)))
        if self.isolated_event_filter:
            events = self.isolated_event_filter.filter_events(events, get_duration)
        return map(self._collapse_point, events) if self.point_labels else events

    def find_detections(self, class_group: slice, probabilities: np.ndarray) -> np.ndarray:
        """Returns rows of (onset, offset, confidence, class index) in frames, before any context model applies.

        `probabilities` has only the columns of `class_group`.
        """
        rule = self._get_group_rule(class_group)
        segments = find_segments(np.minimum(probabilities.sum(1), 1), rule, self.hop_seconds)
        if not len(segments):
            return np.zeros((0, 4))
        detections = self._assign_classes(segments, probabilities)
        columns = detections[:, CLASS_INDEX].astype(int)
        class_means = compute_range_means(probabilities, *segments_to_frame_ranges(detections, len(probabilities)))
        confidences = class_means[np.arange(len(detections)), columns]
        detections[:, CONFIDENCE] = confidences
        detections[:, CLASS_INDEX] += class_group.start

        class_rules = self.rules[class_group]
        min_durations = np.array([class_rule.min_event_seconds / self.hop_seconds for class_rule in class_rules])
        min_confidences = np.array([class_rule.min_confidence for class_rule in class_rules])
        durations = detections[:, OFFSET] - detections[:, ONSET]
        is_valid_truncation = (
            is_truncated(detections, len(probabilities))
            & (confidences > MIN_TRUNCATED_CONFIDENCE)
            & (durations >= rule.min_truncated_seconds / self.hop_seconds)
        )
        has_valid_duration = (durations >= min_durations[columns]) | is_valid_truncation
        return detections[has_valid_duration & (confidences >= min_confidences[columns])]

    def _collapse_point(self, event: Event) -> Event:
        center = round((event.onset + event.offset) / 2, 6)
        return replace(event, onset=center, offset=center) if event.label in self.point_labels else event

    def _get_group_rule(self, class_group: slice) -> SegmentationRule:
        return self.shared_rule if self.exclusive else self.rules[class_group.start]

    def _assign_classes(self, segments: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """Splits `segments` at class changes. Returns rows of (onset, offset, 0, column of `probabilities`)."""
        if probabilities.shape[1] == 1:
            return np.hstack([segments, np.zeros_like(segments)])
        starts, stops = segments_to_frame_ranges(segments, len(probabilities))
        single_columns = find_single_classes(probabilities, starts, stops, self.switch_penalty_frames)
        rows = []
        for (onset, offset), start, stop, single_column in zip(
            segments.tolist(), starts.tolist(), stops.tolist(), single_columns.tolist(), strict=True
        ):
            if single_column >= 0:
                rows.append((onset, offset, 0, single_column))
                continue
            part_starts, columns = find_class_path(probabilities[start:stop], self.switch_penalty_frames)
            boundaries = [onset, *(start + part_start for part_start in part_starts[1:]), offset]
            rows += [(*span, 0, column) for span, column in zip(pairwise(boundaries), columns, strict=True)]
        return np.array(rows)

    def _iterate_chunks(self, blocks: Iterable[np.ndarray]) -> Iterator[list[Chunk]]:
        pauses = []
        for class_group in self.class_groups:
            rule = self._get_group_rule(class_group)
            pauses.append(PauseDefinition(class_group, rule.threshold, rule.count_context_frames(self.hop_seconds)))
        return cut_at_pauses(blocks, pauses)

    def _decode_chunks(self, chunks: Iterable[Chunk]) -> list[Event]:
        return sort_events(
            self._create_event(onset, offset, class_index, confidence, first_frame)
            for class_group, probabilities, first_frame in chunks
            for onset, offset, confidence, class_index in self.find_detections(class_group, probabilities).tolist()
        )

    def _iterate_candidates(self, blocks: Iterable[np.ndarray]) -> Iterator[CandidateSegment]:
        low_threshold_processor = self.shift_thresholds(CANDIDATE_LOG_ODDS)
        chunks = chain.from_iterable(low_threshold_processor._iterate_chunks(blocks))
        for class_group, probabilities, first_frame in chunks:
            yield from create_candidates(
                probabilities,
                self.find_detections(class_group, probabilities),
                low_threshold_processor.find_detections(class_group, probabilities),
                self.shared_rule.threshold,
                partial(self._create_event, first_frame=first_frame),
            )
