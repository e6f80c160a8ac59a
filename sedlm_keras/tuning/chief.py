"""KerasTuner's chief, and the worker processes of one machine."""

import logging
import os
import shutil
import socket
import subprocess
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

import grpc
from keras_tuner.src import protos
from keras_tuner.src.distribute.oracle_chief import OracleServicer

from sedlm_keras.errors import SedlmError
from sedlm_keras.subprocesses import read_last_line, spawn_module
from sedlm_keras.tuning import worker as worker_module
from sedlm_keras.tuning.oracles import ResumableOracleMixin
from sedlm_keras.tuning.plan import SearchDirectory

logger = logging.getLogger(__name__)
MAX_RESTART_COUNT = 10
POLL_INTERVAL_SECONDS = 0.5
SHUTDOWN_GRACE_SECONDS = 2


def query_gpu_names() -> dict[str, str]:
    """Maps each visible GPU's ID in CUDA_VISIBLE_DEVICES to its name. Querying a backend would allocate GPU memory."""
    if not shutil.which("nvidia-smi"):
        return {}
    command = ["nvidia-smi", "--query-gpu=index,name", "--format=csv,noheader"]
    rows = subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
    name_by_id = dict(row.split(", ", 1) for row in rows if ", " in row)
    visible_ids = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(name_by_id)).split(",")
    return {gpu_id: name_by_id.get(gpu_id, "GPU") for gpu_id in visible_ids if gpu_id not in ("", "-1")}


class _Worker(NamedTuple):
    name: str
    process: subprocess.Popen[bytes]


class WorkerPool:
    """Worker processes, assigned to the GPUs round-robin. A worker that crashes is restarted."""

    def __init__(self, worker_count: int, chief_address: str, directory: SearchDirectory) -> None:
        self.chief_address = chief_address
        self.directory = directory
        self.gpu_ids = list(query_gpu_names())
        self.restart_count = 0
        self.workers = {slot: self._start_worker(slot) for slot in range(worker_count)}

    def _start_worker(self, slot: int) -> _Worker:
        name = f"{socket.gethostname()}-{uuid.uuid4().hex[:6]}"
        environment = {"CUDA_VISIBLE_DEVICES": self.gpu_ids[slot % len(self.gpu_ids)]} if self.gpu_ids else {}
        arguments = (self.directory.path, self.chief_address, name)
        log_path = self.directory.get_worker_log_path(name)
        return _Worker(name, spawn_module(worker_module.__name__, *arguments, log=log_path, environment=environment))

    def restart_crashed_workers(self) -> list[str]:
        """Removes the workers that have finished, replaces those that have crashed, and returns the latter's names."""
        crashed_names = []
        for slot, worker in list(self.workers.items()):
            exit_status = worker.process.poll()
            if exit_status == 0:
                del self.workers[slot]
            elif exit_status is not None:
                self.restart_count += 1
                if exit_status == worker_module.FATAL_EXIT_STATUS or self.restart_count > MAX_RESTART_COUNT:
                    raise SedlmError(read_last_line(self.directory.get_worker_log_path(worker.name)))
                crashed_names.append(worker.name)
                self.workers[slot] = self._start_worker(slot)
        return crashed_names

    def kill_workers(self) -> None:
        for worker in self.workers.values():
            worker.process.kill()
            worker.process.communicate()


@contextmanager
def _serve_oracle(servicer: OracleServicer, listen_address: str | None) -> Iterator[str]:
    """Runs the gRPC server, by default on a free loopback port, and yields its address for this machine's workers."""
    server = grpc.server(ThreadPoolExecutor(1), options=[("grpc.so_reuseport", 0)])
    protos.get_service_grpc().add_OracleServicer_to_server(servicer, server)
    address = listen_address or "127.0.0.1:0"
    try:
        port = server.add_insecure_port(address)
    except RuntimeError as error:
        raise SedlmError(f"cannot listen on {address}: it is in use, or not an address of this machine") from error
    host = address.rpartition(":")[0]
    server.start()
    logger.info("The chief listens on %s:%d.", host, port)
    try:
        yield f"{'127.0.0.1' if host in ('0.0.0.0', '[::]') else host}:{port}"
    finally:
        server.stop(1).wait()


def run_chief(
    oracle: ResumableOracleMixin,
    directory: SearchDirectory,
    worker_count: int,
    listen_address: str | None,
    on_poll: Callable[[], None],
) -> None:
    """Serves `oracle` to `worker_count` local workers, and to any remote ones, until it has no more trials."""
    servicer = OracleServicer(oracle)
    with _serve_oracle(servicer, listen_address) as address:
        pool = WorkerPool(worker_count, address, directory)
        try:
            while not servicer.stop_triggered:
                time.sleep(POLL_INTERVAL_SECONDS)
                for trial_id in oracle.requeue_trials(pool.restart_crashed_workers()):
                    logger.warning("The worker of trial %d died. The trial is requeued.", int(trial_id))
                on_poll()
            if listen_address:
                time.sleep(SHUTDOWN_GRACE_SECONDS)  # so that idle remote workers also receive the STOPPED status
        finally:
            pool.kill_workers()


def run_worker_pool(chief_address: str, directory: SearchDirectory, worker_count: int) -> None:
    """Runs `worker_count` workers for a remote chief, until it has no more trials."""
    pool = WorkerPool(worker_count, chief_address, directory)
    try:
        while pool.workers:
            time.sleep(POLL_INTERVAL_SECONDS)
            pool.restart_crashed_workers()
    finally:
        pool.kill_workers()
