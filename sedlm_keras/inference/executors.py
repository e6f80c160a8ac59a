"""Executors for detection jobs: threads, local processes or a Dask cluster.

A worker process imports this module first, so it must not import NumPy: see `configure_worker`.
"""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, TypeVar

from sedlm_keras.errors import SedlmError
from sedlm_keras.temporary import remove_active_temporary_paths

logger = logging.getLogger(__name__)
Item = TypeVar("Item")
Result = TypeVar("Result")

PENDING_JOBS_PER_WORKER = 2
MAX_PENDING_CLUSTER_JOBS = 2048  # independent of the worker count, because an adaptive cluster scales to its backlog
ATTEMPT_COUNT = 2  # a worker's first death may have an external cause
BLAS_THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


@dataclass(frozen=True)
class WorkerPool:
    """An `executor`, and the exception type of a job that killed each worker that ran it."""

    executor: Executor
    max_pending_count: int
    worker_death_error: type[Exception] = BrokenExecutor

    def map_unordered(
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[tuple[Item, Future[Result]]]:
        """Yields each item with its completed future, in order of completion. `items` is consumed lazily."""
        pending: dict[Future[Result], Item] = {}
        completed: SimpleQueue[Future[Result]] = SimpleQueue()

        def pop_completed() -> tuple[Item, Future[Result]]:
            future = completed.get()
            return pending.pop(future), future

        try:
            for item in items:
                future = self.executor.submit(function, item)
                pending[future] = item
                future.add_done_callback(completed.put)
                while len(pending) >= self.max_pending_count or not completed.empty():
                    yield pop_completed()
            while pending:
                yield pop_completed()
        finally:
            for future in pending:
                future.cancel()


class RestartingProcessPool(ThreadPoolExecutor):
    """Runs jobs in spawned processes. If one dies, it is replaced, and only its own job is repeated.

    A `ProcessPoolExecutor` fails all jobs when one process dies, so each thread has such a pool of one process.
    """

    def __init__(self, worker_count: int) -> None:
        super().__init__(worker_count)
        self._pools_by_thread: dict[int, ProcessPoolExecutor] = {}

    def submit(self, function: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        return super().submit(self._call_in_process, function, *args, **kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(wait, cancel_futures=cancel_futures)
        for pool in self._pools_by_thread.values():
            pool.shutdown(wait)

    def _call_in_process(self, function: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Result:
        thread_id = threading.get_ident()
        for _ in range(ATTEMPT_COUNT):
            if thread_id not in self._pools_by_thread:
                self._pools_by_thread[thread_id] = _start_worker()
            with suppress(BrokenExecutor):
                return self._pools_by_thread[thread_id].submit(function, *args, **kwargs).result()
            self._pools_by_thread.pop(thread_id).shutdown()
        raise BrokenExecutor


def _start_worker() -> ProcessPoolExecutor:
    """Waits for the process, so that a failure to start is not attributed to a job."""
    for _ in range(ATTEMPT_COUNT):
        pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), configure_worker)
        with suppress(BrokenExecutor):
            pool.submit(os.getpid).result()
            return pool
        pool.shutdown()
    raise SedlmError(
        'a worker process exited while starting; a script that passes `workers` needs if __name__ == "__main__":'
    )


def configure_worker() -> None:
    """Initializes a local worker process."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    threading.Thread(target=_exit_after_parent, daemon=True).start()
    limit_blas_threads()
    from sedlm_keras.backend import configure_process

    configure_process()


def _exit_after_parent() -> None:
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    remove_active_temporary_paths()
    os._exit(1)


def limit_blas_threads() -> None:
    """Takes effect only before NumPy is imported. Idle BLAS threads would busy-wait on the network's cores."""
    for name in BLAS_THREAD_VARIABLES:
        os.environ.setdefault(name, "1")


@contextmanager
def open_local_pool(worker_count: int, *, use_processes: bool) -> Iterator[WorkerPool]:
    with (RestartingProcessPool if use_processes else ThreadPoolExecutor)(worker_count) as executor:
        yield WorkerPool(executor, PENDING_JOBS_PER_WORKER * worker_count)


@contextmanager
def open_cluster_pool(address: str) -> Iterator[WorkerPool]:
    """Connects to the Dask scheduler at `address`, which itself repeats the jobs of a dead worker."""
    try:
        from distributed import Client, KilledWorker
    except ModuleNotFoundError as error:
        raise SedlmError("`scheduler` needs Dask: pip install 'sedlm-keras[dask]'") from error
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SedlmError(f"cannot connect to `scheduler` {address}: {error}") from error
    with client:
        if not client.nthreads():
            logger.info("Waiting for workers to join the scheduler at %s.", address)
        yield WorkerPool(client.get_executor(pure=False), MAX_PENDING_CLUSTER_JOBS, KilledWorker)
