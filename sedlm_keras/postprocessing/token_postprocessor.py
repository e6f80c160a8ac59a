"""Converts CTC token probabilities to events. Token 0 is the blank; class c starts with 2c + 1 and ends with 2c + 2."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from sedlm_keras.audio.chunks import iterate_chunks
from sedlm_keras.events import Event, sort_events
from sedlm_keras.postprocessing.base import PostProcessor

CHUNK_FRAMES = 1 << 13
FrameCount = Annotated[int, Field(ge=1, le=10_000_000)]


def events_to_tokens(events: Iterable[Event], labels: Sequence[str]) -> list[int]:
    """Returns tokens sorted by time, with end tokens first at equal times. An unknown label's tokens are negative."""
    class_indices = {label: index for index, label in enumerate(labels)}
    boundaries = []
    for event in events:
        start_token = 2 * class_indices.get(event.label, -2) + 1
        boundaries.append((event.onset, True, start_token))
        boundaries.append((max(event.offset, event.onset + 1e-9), False, start_token + 1))
    return [token for _time, _is_start, token in sorted(boundaries)]


class TokenPostProcessor(PostProcessor):
    """Pairs each start token with the next token of its class, if that is an end token. Other end tokens are dropped.

    Attributes:
        default_frame_counts: Per class, the duration of an event without an end token, unless the class restarts.
        max_frame_counts: Per class, the maximum distance between paired tokens.
        blank_penalty: Subtracted from the log-probability of the blank before best-path decoding.
    """

    kind: Literal["tokens"] = "tokens"
    default_frame_counts: Annotated[list[FrameCount], Field(alias="typical_frames")]
    max_frame_counts: Annotated[list[FrameCount], Field(alias="longest_frames")]
    blank_penalty: Annotated[float, Field(ge=-50, le=50)] = 0

    @model_validator(mode="after")
    def _check_list_lengths(self) -> Self:
        if not self.labels or not len(self.labels) == len(self.default_frame_counts) == len(self.max_frame_counts):
            raise ValueError("typical_frames and longest_frames must have one entry for each label")
        return self

    @property
    def columns(self) -> list[str]:
        return ["blank", *(f"{label} {boundary}" for label in self.labels for boundary in ("start", "end"))]

    def shift_thresholds(self, event_log_odds: float) -> Self:
        return self.model_copy(update={"blank_penalty": self.blank_penalty + event_log_odds})

    def count_output_errors(self, reference: Sequence[Event], probabilities: np.ndarray) -> dict[str, tuple[int, int]]:
        from rapidfuzz.distance import Levenshtein  # a device that only detects does not install it

        reference_tokens = events_to_tokens(reference, self.labels)
        detected_tokens = [token for token, *_ in self._find_best_path(probabilities)]
        return {"token_error_rate": (Levenshtein.distance(reference_tokens, detected_tokens), len(reference_tokens))}

    def stream(self, blocks: Iterable[np.ndarray]) -> Iterator[Event]:
        margin = self._context_frame_count
        for chunk_index, (chunk, frame_count) in enumerate(iterate_chunks(blocks, (CHUNK_FRAMES,), (margin, margin))):
            first_frame = chunk_index * CHUNK_FRAMES - margin
            yield from sort_events(
                self._create_event(start, stop, class_index, confidence, first_frame)
                for start, stop, class_index, confidence in self._pair_tokens(chunk[: frame_count + 2 * margin])
                if 0 <= start - margin < frame_count
            )

    def iterate_class_scores(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Yields each event's confidence in its frames, and 0 elsewhere."""
        margin = self._context_frame_count
        for chunk, frame_count in iterate_chunks(blocks, (CHUNK_FRAMES,), (margin, margin)):
            scores = np.zeros((margin + frame_count, len(self.labels)), "float32")
            for start, stop, class_index, confidence in self._pair_tokens(chunk[: frame_count + 2 * margin]):
                scores[start:stop, class_index] = confidence
            yield scores[margin:]

    @property
    def _context_frame_count(self) -> int:
        """The margin with which a chunk gives the same events as the whole recording."""
        return 2 * max(*self.max_frame_counts, *self.default_frame_counts)

    def _find_best_path(self, probabilities: np.ndarray) -> list[tuple[int, int, float]]:
        """Returns (token, frame, probability) for each run of a non-blank token, at its most probable frame."""
        max_probabilities = probabilities[:, 1:].max(1)
        is_non_blank = max_probabilities > probabilities[:, 0] * np.exp(-self.blank_penalty)
        path = (1 + probabilities[:, 1:].argmax(1)) * is_non_blank
        boundaries = np.flatnonzero(np.diff(path, prepend=-1, append=-1)).tolist()
        peak_frames = [
            start + int(max_probabilities[start:stop].argmax()) for start, stop in pairwise(boundaries) if path[start]
        ]
        return [(int(path[frame]), frame, float(max_probabilities[frame])) for frame in peak_frames]

    def _pair_tokens(self, probabilities: np.ndarray) -> Iterator[tuple[int, int, int, float]]:
        """Yields the start frame, the exclusive stop frame, the class index and the confidence of each event."""
        next_token_by_class: dict[int, tuple[int, float, float]] = {}
        for token, frame, probability in reversed(self._find_best_path(probabilities)):
            class_index, is_end = divmod(token - 1, 2)
            next_is_end, next_frame, next_probability = next_token_by_class.get(class_index, (False, np.inf, 0))
            next_token_by_class[class_index] = (is_end, frame, probability)
            if is_end:
                continue
            if next_is_end and next_frame - frame <= self.max_frame_counts[class_index]:
                yield frame, int(next_frame) + 1, class_index, (probability + next_probability) / 2
            else:
                stop = int(min(frame + self.default_frame_counts[class_index], next_frame))
                yield frame, stop, class_index, probability / 2
