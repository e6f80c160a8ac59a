import subprocess

import keras
import pytest

import sedlm_keras
from sedlm_keras import SedlmError, load_settings
from sedlm_keras.training.optimizers import create_optimizer
from tests.support import (
    LSTM_XLA_FLAGS,
    MINIMAL_SETTINGS,
    TINY_SETTINGS,
    build_command,
    build_environment,
    format_set_flags,
)


@pytest.fixture
def order_table(scenes, tmp_path):
    """The training split without its times."""
    rows = [line.split("\t") for line in (scenes / "train.tsv").read_text().splitlines()[1:]]
    path = tmp_path / "order.csv"
    path.write_text("filename,label\n" + "".join(f"{scenes / row[0]},{row[3]}\n" for row in rows))
    return path


@pytest.mark.every_backend
@pytest.mark.usefixtures("no_report")
def test_token_loss_decreases(scenes, tmp_path):
    overrides = MINIMAL_SETTINGS | {"training.steps_per_epoch": 15}
    detector = sedlm_keras.train(scenes / "test.tsv", out=tmp_path, settings="ctc", overrides=overrides)
    first_epoch, last_epoch = detector.run.read_history()
    assert 0 < last_epoch["loss"] < first_epoch["loss"]
    assert detector.predictor.network.jit_compile == (keras.backend.backend() != "torch")


def test_ctc_learns_from_the_order_of_events(order_table, scenes, tmp_path):
    overrides = TINY_SETTINGS | {"training.sequence_frames": "null", "training.batch_size": 1, "training.epochs": 5}
    command = build_command(
        "train", order_table, "--settings", "ctc", "--out", tmp_path / "run", *format_set_flags(overrides)
    )
    output = subprocess.check_output(command, text=True, env=build_environment(XLA_FLAGS=LSTM_XLA_FLAGS))
    assert "token error rate" in output
    assert "F1" not in output
    assert sedlm_keras.evaluate(tmp_path / "run", scenes / "test.tsv")["sequence_error"] < 0.3


def test_frame_objective_refuses_events_without_times(order_table, tmp_path):
    with pytest.raises(SedlmError, match="no times; `settings='ctc'`"):
        sedlm_keras.train(order_table, out=tmp_path / "run")


def test_paper_preset_uses_clipped_nesterov_sgd():
    optimizer = create_optimizer(load_settings("ctc_paper").training, [])
    assert (optimizer.nesterov, optimizer.momentum, optimizer.clipvalue) == (True, 0.9, 0.001)
    assert float(optimizer.learning_rate) == pytest.approx(0.3)
