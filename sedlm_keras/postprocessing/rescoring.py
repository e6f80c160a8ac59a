"""Rescores candidate segments with an event bigram model, by a streaming Viterbi search."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter, is_, itemgetter

from sedlm_keras.events import Event
from sedlm_keras.postprocessing.bigram_model import EventBigramModel
from sedlm_keras.postprocessing.candidates import CandidateSegment

MODE_SWITCH_SCORE = -30  # to or from the unconstrained hypothesis; about five unseen transitions
_get_score = attrgetter("score")


@dataclass(slots=True)
class Hypothesis:
    """The best sequence that ends with `last_event`, which is None after a pause, when any event may follow."""

    score: float
    pending_events: tuple[Event, ...] = ()
    last_event: Event | None = None


def rescore_candidates(
    candidates: Iterable[CandidateSegment], model: EventBigramModel, get_duration: Callable[[], float]
) -> Iterator[Event]:
    """Yields the best event sequence, each event as soon as all hypotheses contain it.

    An unconstrained hypothesis follows the network alone, for passages that `model` does not describe.
    `get_duration` returns the recording's seconds once `candidates` are exhausted.
    """
    hypotheses = [Hypothesis(0)]
    unconstrained = Hypothesis(MODE_SWITCH_SCORE)
    for candidate in candidates:
        hypotheses = _merge_paused_hypotheses(candidate.onset, hypotheses, unconstrained, model)
        best = max(hypotheses, key=_get_score)
        if best.score + MODE_SWITCH_SCORE > unconstrained.score:
            unconstrained = Hypothesis(best.score + MODE_SWITCH_SCORE, best.pending_events)
        _extend_unconstrained(unconstrained, candidate, model)
        hypotheses = _extend_hypotheses(hypotheses, candidate, model)
        yield from _pop_common_prefix([unconstrained, *hypotheses])
    hypotheses = _merge_paused_hypotheses(get_duration(), hypotheses, unconstrained, model)
    yield from max(unconstrained, *hypotheses, key=_get_score).pending_events


def _pop_common_prefix(hypotheses: list[Hypothesis]) -> tuple[Event, ...]:
    prefix = hypotheses[0].pending_events
    for hypothesis in hypotheses:
        are_shared = [*map(is_, prefix, hypothesis.pending_events), False]
        prefix = prefix[: are_shared.index(False)]
    for hypothesis in hypotheses:
        hypothesis.pending_events = hypothesis.pending_events[len(prefix) :]
    return prefix


def _merge_paused_hypotheses(
    time_seconds: float, hypotheses: list[Hypothesis], unconstrained: Hypothesis, model: EventBigramModel
) -> list[Hypothesis]:
    """Keeps only the best of the hypotheses that are in a pause at `time_seconds`, since they share one state."""
    pause_seconds = model.pause_seconds
    active = []
    paused = []
    for hypothesis in hypotheses:
        if hypothesis.last_event is None:
            paused.append(hypothesis)
        elif time_seconds - hypothesis.last_event.offset <= pause_seconds:
            active.append(hypothesis)
        else:
            score = hypothesis.score + model.score_pause(hypothesis.last_event)
            paused.append(Hypothesis(score, hypothesis.pending_events))
    paused.append(Hypothesis(unconstrained.score + MODE_SWITCH_SCORE, unconstrained.pending_events))
    return [*active, max(paused, key=_get_score)]


def _extend_hypotheses(
    hypotheses: list[Hypothesis], candidate: CandidateSegment, model: EventBigramModel
) -> list[Hypothesis]:
    extended = []
    for event, score in candidate.label_log_probabilities.items():
        if event is None:
            extended += [Hypothesis(old.score + score, old.pending_events, old.last_event) for old in hypotheses]
            continue
        scores = [
            old.score + model.score_transition(old.last_event, event) if old.last_event else old.score
            for old in hypotheses
        ]
        best_score = max(scores)
        pending_events = (*hypotheses[scores.index(best_score)].pending_events, event)
        duration_score = 0 if candidate.is_truncated else model.score_duration(event)
        extended.append(Hypothesis(best_score + (score + duration_score), pending_events, event))
    return extended


def _extend_unconstrained(hypothesis: Hypothesis, candidate: CandidateSegment, model: EventBigramModel) -> None:
    """Appends the network's most probable label. A typical duration is rewarded as in the other hypotheses."""
    event, score = max(candidate.label_log_probabilities.items(), key=itemgetter(1))
    if event:
        score += 0 if candidate.is_truncated else max(model.score_duration(event), 0)
        hypothesis.pending_events += (event,)
    hypothesis.score += score
