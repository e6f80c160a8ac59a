import time

import pytest

from sedlm_keras.training.progress import TrainingProgress


@pytest.mark.parametrize(
    ("limits", "expected"),
    [({"deadline": 50}, [0, 0.25, 0.5, 0.75, 1]), ({"deadline": 1000, "last_step": 4}, [0.25, 0.5, 0.75, 1, 1])],
    ids=["time", "steps"],
)
def test_fraction_follows_the_limit_that_comes_first(monkeypatch, limits, expected):
    progress = TrainingProgress(**limits)
    fractions = []
    for now in (10, 20, 30, 40, 50):
        monkeypatch.setattr(time, "monotonic", lambda now=now: now)
        progress.advance_step()
        fractions.append(progress.fraction)
    assert fractions == expected


def test_finish_within_compresses_the_rest_of_the_schedule():
    progress = TrainingProgress(last_step=100)
    for _ in range(20):
        progress.advance_step()
    progress.finish_within(4)
    fractions = []
    for _ in range(4):
        progress.advance_step()
        fractions.append(progress.fraction)
    assert fractions == pytest.approx([0.4, 0.6, 0.8, 1])
