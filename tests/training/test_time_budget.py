import pytest

import sedlm_keras
from sedlm_keras import SedlmError
from tests.support import MINIMAL_SETTINGS

pytestmark = [pytest.mark.any_backend, pytest.mark.usefixtures("no_report")]


def test_max_minutes_ends_the_run_and_its_schedules(scenes, tmp_path, fake_clock):
    overrides = MINIMAL_SETTINGS | {"training.epochs": None, "training.patience": 1000, "training.decay": "cosine"}
    detector = sedlm_keras.train(scenes / "test.tsv", out=tmp_path, overrides=overrides, max_minutes=1, started=1)
    history = detector.run.read_history()
    assert 30 < fake_clock.monotonic() - 1 < 60
    assert history[-1]["step"] > 20
    assert history[0]["teacher_ratio"] > history[-1]["teacher_ratio"] == 0.05
    assert history[-1]["learning_rate"] < history[0]["learning_rate"] / 50


@pytest.mark.usefixtures("fake_clock")
@pytest.mark.parametrize("max_minutes", [0.01, 0.13], ids=["before the first step", "during the first steps"])
def test_budget_used_by_start_up_fails_and_a_larger_budget_resumes(scenes, tmp_path, max_minutes):
    arguments = {"out": tmp_path, "overrides": MINIMAL_SETTINGS, "started": 1}
    with pytest.raises(SedlmError, match="used the whole time budget"):
        sedlm_keras.train(scenes / "test.tsv", max_minutes=max_minutes, **arguments)
    assert sedlm_keras.train(scenes / "test.tsv", max_minutes=60, **arguments).run.read_history()[-1]["step"] == 10
