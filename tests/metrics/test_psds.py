import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

from sedlm_keras import Event
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.events import events_to_frames
from sedlm_keras.metrics.psds import PsdsScorer
from sedlm_keras.metrics.sed_eval_counts import import_sed_eval

import_sed_eval()  # sed_scores_eval imports it too, which alone fails with a current setuptools

from sed_scores_eval import intersection_based  # noqa: E402

LABELS = ["a", "b", "c"]
HOP_SECONDS = 0.5
FRAME_COUNT = 620
TRANSFORMS = {
    "identity": lambda scores: scores,
    "shifted": lambda scores: 0.5 + scores / 1000,
    "saturated": lambda scores: expit(40 * scores - 5),
    "quantized": lambda scores: np.round(scores * 10) / 10,
}


def generate_data(seed):
    """Returns recordings and their noisy scores. The second recording lacks class a."""
    rng = np.random.default_rng(seed)
    recordings = []
    score_arrays = []
    for name, labels in (("x", LABELS), ("y", LABELS[1:]), ("z", LABELS)):
        onsets = np.arange(0, 300, 12) + rng.uniform(0, 3, 25).round(2)
        events = [Event(onset, onset + round(rng.uniform(0.3, 8.9), 2), str(rng.choice(labels))) for onset in onsets]
        activity = events_to_frames(events, LABELS, HOP_SECONDS, FRAME_COUNT)
        noise = gaussian_filter1d(rng.normal(0, 0.4, activity.shape), 1.5, 0)
        recordings.append(Recording(name, events, FRAME_COUNT * HOP_SECONDS))
        score_arrays.append(0.6 * activity + 0.3 * np.roll(activity, 1, 1) + noise)
    return recordings, score_arrays


def compute_psds(recordings, score_arrays, labels=LABELS, hop_seconds=HOP_SECONDS):
    scorer = PsdsScorer(recordings, hop_seconds)
    for recording, scores in zip(recordings, score_arrays, strict=True):
        scorer.add_recording(recording, scores, labels)
    return scorer.compute_scores()


def compute_reference_psds(recordings, score_arrays):
    edges = HOP_SECONDS * np.arange(FRAME_COUNT + 1)
    tables = {
        recording.name: pd.DataFrame(
            {"onset": edges[:-1], "offset": edges[1:], **dict(zip(LABELS, scores.T, strict=True))}
        )
        for recording, scores in zip(recordings, score_arrays, strict=True)
    }
    events = {
        recording.name: [(event.onset, event.offset, event.label) for event in recording.events]
        for recording in recordings
    }
    data = (tables, events, {recording.name: recording.seconds for recording in recordings})
    return {
        "psds1": intersection_based.psds(*data, dtc_threshold=0.7, gtc_threshold=0.7, alpha_st=1)[0],
        "psds2": intersection_based.psds(
            *data, dtc_threshold=0.1, gtc_threshold=0.1, cttc_threshold=0.3, alpha_ct=0.5, alpha_st=1
        )[0],
    }


@pytest.mark.parametrize(("seed", "transform"), list(enumerate(TRANSFORMS)))
def test_psds_equals_sed_scores_eval(seed, transform):
    recordings, score_arrays = generate_data(seed)
    score_arrays = [TRANSFORMS[transform](scores).astype("float32") for scores in score_arrays]
    expected = compute_reference_psds(recordings, score_arrays)
    assert 0.01 < expected["psds1"] < expected["psds2"] < 1
    assert compute_psds(recordings, score_arrays) == pytest.approx(expected, abs=1e-6)


def test_psds_is_invariant_under_a_monotonic_transform():
    recordings, score_arrays = generate_data(0)
    transformed = [1e-9 * np.exp(5 * scores) for scores in score_arrays]
    assert compute_psds(recordings, transformed) == compute_psds(recordings, score_arrays)


def test_appended_unannotated_time_does_not_change_psds():
    recordings, score_arrays = generate_data(0)
    extended = [
        Recording(recording.name, recording.events, 2 * recording.seconds, [(recording.seconds, 2 * recording.seconds)])
        for recording in recordings
    ]
    repeated = [np.tile(scores, (2, 1)) for scores in score_arrays]
    assert compute_psds(extended, repeated) == compute_psds(recordings, score_arrays)


def test_an_event_needs_detecting_only_in_annotated_time():
    scores = np.zeros((200, 1))
    scores[20:50] = 0.9
    recording = Recording("a", [Event(2, 7, "a")], 20, [(5, 10)])
    assert compute_psds([recording], [scores], ["a"], 0.1) == {"psds1": 1, "psds2": 1}


@pytest.mark.parametrize(("trimmed_frame_count", "expected_psds1"), [(0, 1), (8, 0)])
def test_only_psds1_penalizes_timing_errors(trimmed_frame_count, expected_psds1):
    recording = Recording("a", [Event(2, 4, "onset"), Event(4, 6, "onset"), Event(10, 12, "b")], 20)
    scores = np.zeros((200, 2), "float32")
    scores[20 + trimmed_frame_count : 60 - trimmed_frame_count, 0] = 0.9
    scores[100 + trimmed_frame_count : 120 - trimmed_frame_count, 1] = 0.9
    assert compute_psds([recording], [scores], ["onset", "b"], 0.1) == {"psds1": expected_psds1, "psds2": 1}


def test_a_label_without_scores_is_never_detected():
    recording = Recording("a", [Event(0, 20, "unseen")], 20)
    assert compute_psds([recording], [np.ones((40, 1))], ["a"]) == {"psds1": 0, "psds2": 0}
