import numpy as np
import pytest

from sedlm_keras import Event
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.events import sort_events
from sedlm_keras.training.calibration.context_models import fit_bigram_model, fit_isolated_event_filter
from tests.postprocessing.support import (
    SONG_HOP_SECONDS,
    SONG_LABELS,
    SONG_SEQUENCE,
    calibrate_on_songs,
    generate_recording,
    generate_song,
    join_labels,
    simulate_output,
)


def add_overlaps(recording):
    """Adds a boundary overlap, a duplicate with another label, and an event that covers several others."""
    overlaps = [
        Event(recording.events[11].offset - 0.002, recording.events[11].offset + 0.058, "a"),
        Event(recording.events[13].onset, recording.events[13].offset, "c"),
        Event(recording.events[25].onset, recording.events[30].offset, "d"),
    ]
    return Recording(recording.name, sort_events(recording.events + overlaps), recording.seconds)


def test_bigram_model_matches_training_statistics():
    model = fit_bigram_model([generate_recording(30)], SONG_HOP_SECONDS)
    transition_counts = {
        earlier + later: distribution.count
        for earlier, distributions in model.gaps.items()
        for later, distribution in distributions.items()
    }
    assert transition_counts == {"ab": 90, "bc": 90, "cd": 90, "da": 60}
    assert np.exp(model.gaps["a"]["b"].log_median) - 2 * SONG_HOP_SECONDS == pytest.approx(0.04)
    assert np.exp(model.durations["c"].log_median) - 2 * SONG_HOP_SECONDS == pytest.approx(0.06, abs=0.002)
    assert np.exp([model.score_pause(event) for event in generate_song("ad")]) == pytest.approx([1 / 91, 31 / 91])


@pytest.mark.parametrize(
    ("train_song_count", "validation", "overrides"),
    [
        (10, generate_recording(4), {}),
        (30, generate_recording(2), {}),
        (30, generate_recording(4, lambda seed: np.random.default_rng(seed).choice(SONG_LABELS, 12)), {}),
        (30, generate_recording(4), {"decoding.exclusive": False}),
        (30, generate_recording(4), {"decoding.neighbours": False}),
        (30, generate_recording(4), {"network.causal": True, "features.level": "absolute"}),
    ],
    ids=["few training events", "few validation events", "random order", "polyphonic", "disabled", "causal"],
)
def test_bigram_model_is_omitted(train_song_count, validation, overrides):
    assert calibrate_on_songs(generate_recording(train_song_count), validation, None, overrides).bigram_model is None


@pytest.mark.parametrize(("class_probabilities", "has_model"), [({"c": 1}, True), ({"c": 0.8, "b": 0.2}, False)])
def test_bigram_model_is_omitted_if_it_relabels_validation_variants(class_probabilities, has_model):
    validation = generate_recording(8, lambda _: "abcdaccdabcd")
    probabilities_by_index = dict.fromkeys(range(5, 96, 12), class_probabilities)
    postprocessor = calibrate_on_songs(generate_recording(30), validation, probabilities_by_index)
    assert (postprocessor.bigram_model is not None) == has_model


def test_monophonic_calibration_tolerates_rare_overlaps():
    postprocessor = calibrate_on_songs(add_overlaps(generate_recording(30)), add_overlaps(generate_recording(8)))
    output = simulate_output(generate_song(SONG_SEQUENCE), {5: {"b": 0.2, "c": 0.8}})
    assert join_labels(postprocessor.decode(output)) == SONG_SEQUENCE


def test_isolated_event_filter_tolerates_rare_overlaps():
    event_filter = fit_isolated_event_filter([add_overlaps(generate_recording(90))], [Event(0, 1, "a", 0.9)])
    assert (event_filter.max_gap_seconds, event_filter.min_confidence) == pytest.approx((0.04, 0.9))
