import subprocess
import time
from contextlib import suppress

import psutil
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData

import sedlm_keras
from sedlm_keras import load_settings
from sedlm_keras.tuning.worker import TRIAL_MODULE
from tests.support import MINIMAL_SETTINGS, build_command, build_environment, format_set_flags


def build_tune_arguments(scenes, output_directory, space_path, method, *options):
    """NMF trials start much faster than neural ones, and resume in the same way."""
    set_flags = format_set_flags(MINIMAL_SETTINGS | {"method": method})
    return "tune", scenes / "test.tsv", "--out", output_directory, "--space", space_path, *set_flags, *options


def wait_until(predicate, timeout_seconds=120):
    """Returns the predicate's first truthy result."""
    deadline = time.monotonic() + timeout_seconds
    while not (result := predicate()):
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.05)
    return result


def find_trial_processes(parent):
    processes = []
    for process in psutil.Process(parent.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):  # it may have exited since it was listed
            if TRIAL_MODULE in process.cmdline():
                processes.append(process)
    return processes


def get_trial_number(process):
    *_, trial_id, _values, _start_time = process.cmdline()
    return int(trial_id)


def read_results(output_directory):
    """Maps each trial's number to its row, in the order of the table."""
    header, *rows = (line.split("\t") for line in (output_directory / "results.tsv").read_text().splitlines())
    return {int(row[0]): dict(zip(header, row, strict=True)) for row in rows}


def assert_best_trial_is_copied(output_directory):
    rows = list(read_results(output_directory).values())
    assert float(rows[0]["mean_f1"]) == max(float(row["mean_f1"]) for row in rows)
    best_run = sedlm_keras.load(output_directory / "best")
    for settings in (best_run.settings, load_settings(output_directory / "best.yaml")):
        assert settings.training.learning_rate == pytest.approx(float(rows[0]["training.learning_rate"]), 1e-5)


def assert_hparams_are_logged(log_directory):
    content = EventAccumulator(str(log_directory)).Reload().PluginTagToContent("hparams")["_hparams_/experiment"]
    learning_rate, channels = HParamsPluginData.FromString(content).experiment.hparam_infos
    assert learning_rate.domain_interval.max_value == 0.03
    assert list(channels.domain_discrete) == ["[2]", "[4]", "[6]"]
    trial_events = EventAccumulator(str(log_directory / "001")).Reload()
    assert trial_events.PluginTagToContent("hparams")
    assert trial_events.Scalars("trial/mean_f1")
    assert trial_events.Scalars("val_f1")


@pytest.mark.parametrize(("tuner", "method"), [("bayesian", "sedlm"), ("hyperband", "nmf")])
def test_killed_search_resumes_only_with_the_same_data_and_space(sedlm, scenes, tmp_path, space_path, tuner, method):
    output_directory = tmp_path / "search"
    arguments = build_tune_arguments(scenes, output_directory, space_path, method, "--tuner", tuner, "--max-trials", 2)
    with subprocess.Popen(build_command(*arguments), env=build_environment()) as search_process:
        wait_until((output_directory / "best").exists)
        trial_processes = wait_until(lambda: find_trial_processes(search_process))
        search_process.kill()
    wait_until(lambda: all(not process.is_running() or process.status() == "zombie" for process in trial_processes))
    baseline_weights_path = output_directory / "trials/000/weights.npz"
    modification_time = baseline_weights_path.stat().st_mtime_ns

    assert "the training data changed" in sedlm("tune", scenes / "validation.tsv", *arguments[2:])[2]
    space_text = space_path.read_text()
    space_path.write_text(space_text.replace("0.03", "0.04"))
    assert "cannot resume: space (training.learning_rate)" in sedlm(*arguments)[2]
    space_path.write_text(space_text)
    assert sedlm(*arguments)[0] == 0

    rows = read_results(output_directory)
    assert baseline_weights_path.stat().st_mtime_ns == modification_time
    assert (rows[0]["note"], rows[0]["network.channels"]) == ("untuned", "[4]")
    assert rows[1]["status"] == "completed"
    assert_best_trial_is_copied(output_directory)
    assert_hparams_are_logged(output_directory / "logs")


def test_chief_requeues_trial_of_killed_worker_and_fails_killed_trial(scenes, tmp_path, space_path):
    output_directory = tmp_path / "search"
    arguments = build_tune_arguments(scenes, output_directory, space_path, "nmf", "--workers", 2, "--max-trials", 2)
    with subprocess.Popen(build_command(*arguments), env=build_environment(), stderr=subprocess.PIPE) as chief:
        wait_until(lambda: len(find_trial_processes(chief)) == 2)
        connections = psutil.Process(chief.pid).net_connections()
        assert {connection.laddr.ip.removeprefix("::ffff:") for connection in connections} == {"127.0.0.1"}
        baseline_trial, second_trial = sorted(find_trial_processes(chief), key=get_trial_number)
        baseline_trial.parent().kill()
        second_trial.kill()  # simulates the out-of-memory killer
        assert b"The worker of trial 0 died" in chief.stderr.read()
    rows = read_results(output_directory)
    assert chief.returncode == 0
    assert (rows[0]["status"], rows[1]["status"]) == ("completed", "failed")
    assert "memory" in rows[1]["note"]


def test_nmf_trials_train_with_values_from_the_nmf_space(scenes, tmp_path):
    rows = sedlm_keras.tune(scenes / "test.tsv", out=tmp_path, settings="nmf", tuner="random", max_trials=2)
    components_by_trial = {row["trial"]: int(row["nmf.components"]) for row in rows}
    assert components_by_trial[0] == 8
    assert components_by_trial[1] != 8
    for trial_number, component_count in components_by_trial.items():
        assert sedlm_keras.load(tmp_path / f"trials/{trial_number:03}").settings.nmf.components == component_count
    assert sedlm_keras.load(tmp_path / "best").settings.nmf.components == components_by_trial[rows[0]["trial"]]
