from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sedlm_keras import Event, SedlmError
from sedlm_keras.datasets.recording import Recording, collect_labels
from sedlm_keras.datasets.splits import check_disjoint_audio, create_folds, hold_out_recordings
from sedlm_keras.events import sort_events


def sum_seconds(recordings):
    return sum(recording.seconds for recording in recordings)


def count_labels(recordings):
    return Counter(event.label for recording in recordings for event in recording.events)


def intersects_event(parts, name, event):
    return any(
        part.name == name and min(part.start + part.seconds, event.offset) - max(part.start, event.onset) > 1e-9
        for part in parts
    )


@st.composite
def draw_recordings(draw):
    """Draws recordings of 60 s whose events may overlap, touch, have no duration, or end before 10 s."""
    recordings = []
    for index in range(draw(st.integers(1, 3))):
        onsets = st.integers(0, draw(st.sampled_from([10, 110]))).map(lambda step: step / 2)
        rows = draw(st.lists(st.tuples(onsets, st.sampled_from([0, 0.2, 0.5, 4]), st.sampled_from("abc")), max_size=25))
        events = [Event(onset, onset + seconds, label) for onset, seconds, label in rows]
        recordings.append(Recording(str(index), sort_events([*events, Event(1, 1.2, f"only in {index}")]), 60))
    return recordings


def test_last_recording_of_a_label_is_not_held_out():
    recordings = [
        Recording(f"{index:02}", [Event(1, 2, "x"), Event(3, 4, f"only {index}" if index < 12 else "x")], 10)
        for index in range(20)
    ]
    train, validation = hold_out_recordings(recordings, 0.15)
    assert len(validation) == 3
    assert set(train) == set(recordings) - set(validation)
    assert all(int(recording.name) >= 12 for recording in validation)


def test_recording_with_most_of_the_audio_is_not_held_out():
    long, short = (Recording(str(seconds), [Event(1, 2, "x")], seconds) for seconds in (3600, 60))
    assert hold_out_recordings([long, short], 0.15) == hold_out_recordings([short, long], 0.15) == ([long], [short])


@given(st.permutations([Recording(str(index), [Event(1, 2, "x")], 10) for index in range(12)]))
def test_split_is_independent_of_row_order(recordings):
    sorted_recordings = sorted(recordings, key=lambda recording: recording.name)
    assert set(hold_out_recordings(recordings, 0.15)[1]) == set(hold_out_recordings(sorted_recordings, 0.15)[1])


def test_single_recording_with_uniform_events_holds_out_its_tail():
    events = [Event(onset, onset + 2, "x") for onset in range(4, 100, 10)]
    (train,), (validation,) = hold_out_recordings([Recording("a", events, 100)], 0.2)
    assert (train.start, train.seconds, train.events) == (0, 80, events[:8])
    assert (validation.start, validation.seconds, validation.events) == (80, 20, events[:2])


@pytest.mark.parametrize("first_onset", [0, 1, 25, 51])
def test_clustered_events_hold_out_the_requested_duration(first_onset):
    events = [Event(first_onset + 2 * index, first_onset + 2 * index + 0.5, "x") for index in range(5)]
    train, validation = hold_out_recordings([Recording("a", events, 60)], 0.15)
    assert sum_seconds(validation) <= 9 + 1e-9
    assert sum_seconds(train + validation) == pytest.approx(60)
    assert (count_labels(train), count_labels(validation)) == ({"x": 4}, {"x": 1})


def test_class_at_the_end_of_a_recording_keeps_half_of_its_events():
    events = [Event(onset, onset + 0.5, "rare" if onset >= 56 else "x") for onset in range(60)]
    train, validation = hold_out_recordings([Recording("a", events, 60)], 0.15)
    assert count_labels(train)["rare"] == count_labels(validation)["rare"] == 2


def test_recording_without_pauses_is_split_with_a_guard_interval():
    events = [Event(onset, onset + 1.5, "ab"[onset % 2]) for onset in range(58)]
    (train,), (validation,) = hold_out_recordings([Recording("a", events, 60)], 0.15)
    assert (train.start, train.seconds, validation.start, validation.seconds) == (0, 48, 49, 11)


def test_recording_without_pauses_keeps_its_last_class_in_training():
    events = [Event(onset, onset + 1.5, "rare" if onset == 57 else "x") for onset in range(58)]
    train, validation = hold_out_recordings([Recording("a", events, 58.5)], 0.15)
    assert (collect_labels(train), collect_labels(validation)) == (["rare", "x"], ["x"])


def test_continuous_background_class_does_not_prevent_a_split():
    events = [Event(0, 60, "traffic"), *(Event(onset, onset + 1, "x") for onset in range(1, 60, 3))]
    train, validation = hold_out_recordings([Recording("a", events, 60)], 0.15)
    assert (count_labels(train), count_labels(validation)) == ({"traffic": 1, "x": 17}, {"traffic": 1, "x": 3})


@pytest.mark.parametrize("events", [[Event(5, 50, "x")], [Event(1, 2, "x"), Event(5, 6, "y")]])
def test_one_event_per_label_is_rejected(events):
    with pytest.raises(SedlmError, match=r"a\.wav: no event can be held out"):
        hold_out_recordings([Recording("a.wav", events, 60)], 0.15)


@settings(max_examples=150)
@given(draw_recordings(), st.floats(0.05, 0.3))
def test_span_holdout_keeps_every_label_and_shares_no_event(recordings, fraction):
    for recording in recordings:
        recording.events.extend([Event(59.2, 59.3, "a"), Event(59.5, 59.6, "a")])
    train, validation = hold_out_recordings(recordings, fraction)
    assert collect_labels(train) == collect_labels(recordings)
    assert count_labels(train) + count_labels(validation) == count_labels(recordings)
    assert 0 < count_labels(validation).total() <= count_labels(train).total()
    assert sum_seconds(train + validation) == pytest.approx(sum_seconds(recordings))
    assert sum_seconds(validation) <= 2.25 * fraction * sum_seconds(recordings)


@settings(max_examples=150)
@given(st.integers(0, 9999), st.integers(10, 200), st.floats(0.05, 0.3))
def test_dense_polyphonic_recording_shares_no_event(seed, event_count, fraction):
    rng = np.random.default_rng(seed)
    onsets = np.sort(rng.uniform(0, event_count / 2, event_count))
    events = [Event(onset, onset + rng.uniform(0.5, 2), "ab"[index % 2]) for index, onset in enumerate(onsets)]
    train, validation = hold_out_recordings([Recording("a", events, event_count / 2 + 2)], fraction)
    assert collect_labels(train) == ["a", "b"]
    assert collect_labels(validation)
    assert not any(intersects_event(train, "a", event) and intersects_event(validation, "a", event) for event in events)


def test_each_recording_is_tested_in_one_fold():
    recordings = [Recording(str(index), [], 1) for index in range(7)]
    splits = create_folds(recordings, 3)
    assert sorted(recording.name for _, test in splits for recording in test) == list("0123456")
    assert all(set(train) == set(recordings) - set(test) for train, test in splits)


def test_audio_file_in_both_splits_is_rejected(tmp_path):
    with pytest.raises(SedlmError, match="in both"):
        check_disjoint_audio([tmp_path / "a.wav"], [tmp_path / "b/../a.wav"])
