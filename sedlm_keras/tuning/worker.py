"""A worker: requests trials from an oracle, in-process or over KerasTuner's gRPC, and runs each in a subprocess.

Usage: python -m <this module> SEARCH_DIRECTORY HOST:PORT WORKER_NAME
"""

import copy
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import grpc
from keras_tuner.engine.trial import Trial, TrialStatus
from keras_tuner.src.distribute import oracle_client

from sedlm_keras.errors import SedlmError
from sedlm_keras.files import read_json, remove_path, write_json
from sedlm_keras.subprocesses import exit_with_parent, read_last_line, spawn_module
from sedlm_keras.tuning.plan import SearchDirectory, SearchPlan

RPC_TIMEOUT_SECONDS = 40
HEARTBEAT_INTERVAL_SECONDS = 2
IDLE_POLL_INTERVAL_SECONDS = 0.5
FATAL_EXIT_STATUS = 2  # a restart of the worker would not help
SIGKILL_RETURN_CODE = -9
TRIAL_MODULE = f"{__package__}.trial"


def run_worker(
    oracle: Any, worker_name: str, directory: SearchDirectory, on_poll: Callable[[], None] = lambda: None
) -> None:
    """Runs trials until `oracle`, a local oracle or an `OracleClient`, has no more."""
    while (trial := oracle.create_trial(worker_name)).status != TrialStatus.STOPPED:
        on_poll()
        if trial.status == TrialStatus.IDLE:
            time.sleep(IDLE_POLL_INTERVAL_SECONDS)
        elif result := _run_trial_process(oracle, worker_name, directory, trial, on_poll):
            _report_result(oracle, directory, trial, result)


def _run_trial_process(
    oracle: Any, worker_name: str, directory: SearchDirectory, trial: Trial, on_poll: Callable[[], None]
) -> dict[str, Any] | None:
    """Returns the trial's result, which may be stored already, or None if the oracle has reassigned the trial."""
    result_path = directory.get_result_path(trial.trial_id)
    if not result_path.exists():
        log_path = result_path.with_suffix(".log")
        arguments = (directory.path, trial.trial_id, json.dumps(trial.hyperparameters.values), time.monotonic())
        with spawn_module(TRIAL_MODULE, *arguments, log=log_path) as process:
            while process.returncode is None:
                try:
                    process.wait(HEARTBEAT_INTERVAL_SECONDS)
                except subprocess.TimeoutExpired:
                    on_poll()
                    if oracle.create_trial(worker_name).trial_id != trial.trial_id:
                        return None
        if not result_path.exists():
            was_killed = process.returncode == SIGKILL_RETURN_CODE
            cause = "killed, probably out of memory" if was_killed else read_last_line(log_path)
            write_json(result_path, {"failure": cause})
    return dict(read_json(result_path))


def _report_result(oracle: Any, directory: SearchDirectory, trial: Trial, result: dict[str, Any]) -> None:
    if "fatal" in result:
        remove_path(directory.get_result_path(trial.trial_id))  # so that a resumed search reruns the trial
        raise SedlmError(result["fatal"])
    if "scores" in result:
        objective = SearchPlan.read(directory.plan_path).objective
        oracle.update_trial(trial.trial_id, {objective: result["scores"][objective]})
    ended_trial = copy.copy(trial)  # a local oracle shares `trial`, whose status must be RUNNING until `end_trial`
    ended_trial.status = TrialStatus.COMPLETED if "scores" in result else TrialStatus.FAILED
    oracle.end_trial(ended_trial)


def run_rpc_worker(chief_address: str, worker_name: str, directory: SearchDirectory) -> None:
    """Runs trials for the chief at `chief_address`, which is HOST:PORT."""
    host, _, port = chief_address.rpartition(":")
    os.environ.update(KERASTUNER_ORACLE_IP=host, KERASTUNER_ORACLE_PORT=port, KERASTUNER_TUNER_ID=worker_name)
    os.environ.update(no_grpc_proxy=host)
    oracle_client.TIMEOUT = RPC_TIMEOUT_SECONDS  # KerasTuner's default is one hour
    try:
        run_worker(oracle_client.OracleClient(None), worker_name, directory)
    except grpc.RpcError as error:
        raise SedlmError(f"no chief answered at {chief_address} within {RPC_TIMEOUT_SECONDS} s") from error


def main(search_directory: str, chief_address: str, worker_name: str) -> None:
    exit_with_parent()
    try:
        run_rpc_worker(chief_address, worker_name, SearchDirectory(Path(search_directory)))
    except SedlmError as error:
        print(error)
        sys.exit(FATAL_EXIT_STATUS)


if __name__ == "__main__":
    main(*sys.argv[1:])
