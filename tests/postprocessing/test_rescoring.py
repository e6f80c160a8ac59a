import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sedlm_keras import Event, events_from_probabilities
from sedlm_keras.events import compute_gaps
from sedlm_keras.postprocessing.bigram_model import DurationDistribution
from sedlm_keras.postprocessing.candidates import CandidateSegment
from sedlm_keras.postprocessing.rescoring import rescore_candidates
from tests.postprocessing.support import (
    SONG_LABELS,
    SONG_SEQUENCE,
    calibrate_on_songs,
    events_to_times,
    generate_recording,
    generate_song,
    join_labels,
    simulate_output,
)


@pytest.fixture(scope="module")
def postprocessor():
    return calibrate_on_songs(generate_recording(30), generate_recording(4))


@pytest.mark.parametrize(
    ("class_probabilities", "expected_label"),
    [({"b": 0.2, "c": 0.8}, "b"), ({"b": 0.01, "c": 0.99}, "c"), ({"b": 0.3}, "b"), ({"b": 0.1}, "")],
    ids=["ambiguous", "confident other class", "below threshold", "below candidate threshold"],
)
def test_low_confidence_segment_gets_label_from_context(postprocessor, class_probabilities, expected_label):
    output = simulate_output(generate_song(SONG_SEQUENCE), {5: class_probabilities})
    assert join_labels(postprocessor.decode(output)) == f"abcda{expected_label}cdabcd"


def test_rescored_event_keeps_network_confidence(postprocessor):
    events = postprocessor.decode(simulate_output(generate_song(SONG_SEQUENCE), {5: {"b": 0.2, "c": 0.8}}))
    assert events[5].confidence == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize(
    ("probability", "sensitivity", "expected_label"), [(0.9, 0.5, ""), (0.9, 0.999, "b"), (1, 0.5, "b")]
)
def test_isolated_event_is_dropped_only_at_low_confidence(postprocessor, probability, sensitivity, expected_label):
    output = simulate_output([*generate_song(SONG_SEQUENCE), Event(2.1, 2.19, "b")], {12: {"b": probability}})
    events = events_from_probabilities(output, {"decoder": postprocessor.model_dump()}, sensitivity=sensitivity)
    assert join_labels(events) == SONG_SEQUENCE + expected_label


@pytest.mark.parametrize("gap_seconds", [0, 0.04])
def test_adjacent_events_are_rescored(gap_seconds):
    train = generate_recording(30, gap_seconds=gap_seconds)
    postprocessor = calibrate_on_songs(train, generate_recording(4, gap_seconds=gap_seconds))
    output = simulate_output(generate_song(SONG_SEQUENCE, gap_seconds=gap_seconds), {5: {"b": 0.3, "d": 0.7}})
    assert join_labels(postprocessor.decode(output)) == SONG_SEQUENCE


@given(st.text(SONG_LABELS, max_size=12), st.floats(0.03, 0.15))
def test_confident_events_are_kept_in_any_order(postprocessor, labels, gap_seconds):
    assert join_labels(postprocessor.decode(simulate_output(generate_song(labels, gap_seconds=gap_seconds)))) == labels


def test_passage_in_unseen_order_keeps_network_labels(postprocessor):
    events = generate_song("dcba" * 5)
    output = simulate_output(events, {index: {event.label: 0.8} for index, event in enumerate(events)})
    assert join_labels(postprocessor.decode(output)) == "dcba" * 5


@given(st.integers(0, 999), st.lists(st.integers(0, 600), max_size=60))
def test_streaming_matches_offline_rescoring(postprocessor, seed, split_indices):
    rows = np.random.default_rng(seed).dirichlet([0.3] * 5, 24)
    probabilities_by_index = {index: dict(zip(SONG_LABELS, row, strict=False)) for index, row in enumerate(rows)}
    output = simulate_output(generate_song(SONG_SEQUENCE * 2), probabilities_by_index)
    expected = postprocessor.decode(output)
    streamed = list(postprocessor.stream(np.split(output, sorted(split_indices))))
    assert join_labels(streamed) == join_labels(expected)
    np.testing.assert_allclose(events_to_times(streamed), events_to_times(expected), atol=2e-6)
    assert min(compute_gaps(streamed)) >= 0


def test_streaming_yields_events_before_reading_all_blocks(postprocessor):
    probabilities_by_index = {index: {label: 0.8} for index, label in enumerate(SONG_SEQUENCE)}
    blocks = iter([simulate_output(generate_song(SONG_SEQUENCE), probabilities_by_index)] * 50)
    assert join_labels(itertools.islice(postprocessor.stream(blocks), 120)) == SONG_SEQUENCE * 10
    assert len(list(blocks)) >= 38


@given(st.integers(0, 9999))
def test_viterbi_matches_exhaustive_search(postprocessor, seed):
    rng = np.random.default_rng(seed)
    model = postprocessor.bigram_model
    candidates = []
    onset = 0
    for _ in range(5):
        onset += rng.choice([0.1, 0.1, 0.2, 1])
        events = [None, *(Event(onset, onset + 0.06, label) for label in rng.choice(SONG_LABELS, 2, replace=False))]
        log_probabilities = dict(zip(events, np.log(rng.dirichlet([1] * 3)), strict=True))
        candidates.append(CandidateSegment(log_probabilities, is_truncated=False))

    def score_path(path):
        transitions = itertools.pairwise([*filter(None, path), Event(99, 99, "")])
        model_score = sum(
            model.score_transition(earlier, later) + model.score_duration(earlier) for earlier, later in transitions
        )
        return model_score + sum(
            candidate.label_log_probabilities[event] for candidate, event in zip(candidates, path, strict=True)
        )

    best_path = max(itertools.product(*(candidate.label_log_probabilities for candidate in candidates)), key=score_path)
    assert list(rescore_candidates(candidates, model, lambda: 99)) == [event for event in best_path if event]


@given(st.floats(0, 2))
def test_duration_density_matches_scipy_students_t(seconds):
    distribution = DurationDistribution(count=7, log_median=-2, log_scale=0.3, offset_seconds=0.01)
    assert distribution.compute_density(seconds) == pytest.approx(7 * stats.t(4, -2, 0.3).pdf(np.log(seconds + 0.01)))
