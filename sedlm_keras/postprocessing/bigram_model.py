"""A bigram model of monophonic events: which class follows which, after what gap, and with what duration.

Its scores are log-likelihood ratios against independent events at random times.
"""

import math
from functools import cached_property
from typing import Annotated

from pydantic import Field

from sedlm_keras.events import Event
from sedlm_keras.postprocessing.stored_model import StoredModel
from sedlm_keras.settings.schema import NonNegative, Positive

PAUSE_PERIOD_COUNT = 5
NULL_LOG_DURATION_RANGE = 5  # under the null hypothesis, log durations are uniform over a range of this width


class DurationDistribution(StoredModel):
    """Student's t with 4 degrees of freedom on log(seconds + `offset_seconds`), fitted to `count` examples."""

    count: NonNegative
    log_median: Annotated[float, Field(alias="centre")]
    log_scale: Annotated[Positive, Field(alias="spread")]
    offset_seconds: Annotated[Positive, Field(alias="blur")]  # keeps the logarithm of a zero gap finite

    def compute_density(self, seconds: float) -> float:
        """Returns the expected example count per unit of the logarithm."""
        standard_score = (math.log(seconds + self.offset_seconds) - self.log_median) / self.log_scale
        return self.count * 3 / 8 * (1 + standard_score**2 / 4) ** -2.5 / self.log_scale


class EventBigramModel(StoredModel):
    """All counts have add-one smoothing.

    Attributes:
        period_seconds: The median inter-onset interval.
        durations: The distribution of event durations, by label.
        gaps: The distribution of gaps up to `pause_seconds`, by the earlier and then the later label.
    """

    period_seconds: Annotated[Positive, Field(alias="period")]
    durations: Annotated[dict[str, DurationDistribution], Field(alias="lengths")]
    gaps: dict[str, dict[str, DurationDistribution]]

    @property
    def pause_seconds(self) -> float:
        """The gap beyond which consecutive events are independent."""
        return PAUSE_PERIOD_COUNT * self.period_seconds

    def score_duration(self, event: Event) -> float:
        density = self.durations[event.label].compute_density(event.seconds) if event.label in self.durations else 0
        return math.log((density * NULL_LOG_DURATION_RANGE + 1) / (self._get_event_count(event.label) + 1))

    def score_pause(self, last_event: Event) -> float:
        """Returns the log-probability that a pause follows `last_event`."""
        event_count = self._get_event_count(last_event.label)
        transition_count = sum(distribution.count for distribution in self.gaps.get(last_event.label, {}).values())
        return math.log((event_count - transition_count + 1) / (event_count + 1))

    def score_transition(self, earlier: Event, later: Event) -> float:
        gap_seconds = max(later.onset - earlier.offset, 0)
        if gap_seconds > self.pause_seconds:
            return self.score_pause(earlier)
        weighted_count = 0.0
        if gap_distribution := self.gaps.get(earlier.label, {}).get(later.label):
            class_prior = self._get_event_count(later.label) / self._total_count
            density = gap_distribution.compute_density(gap_seconds) / (gap_seconds + gap_distribution.offset_seconds)
            weighted_count = density * self.period_seconds / class_prior
        return math.log((weighted_count + 1) / (self._get_event_count(earlier.label) + 1))

    @cached_property
    def _total_count(self) -> float:
        return sum(distribution.count for distribution in self.durations.values())

    def _get_event_count(self, label: str) -> float:
        return self.durations[label].count if label in self.durations else 0
