"""Running detection jobs in parallel: on threads, in local processes or on a Dask cluster."""

import logging
import os
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError
from functools import partial

from sedlm_keras.errors import SedlmError
from sedlm_keras.inference.detector import Detector
from sedlm_keras.inference.executors import open_cluster_pool, open_local_pool
from sedlm_keras.inference.jobs import (
    DetectionJob,
    DetectionOptions,
    Outcome,
    RunReference,
    run_job,
    run_job_in_worker,
)
from sedlm_keras.inference.loading import MAX_DEFAULT_THREAD_COUNT

MAX_JOB_THREAD_COUNT = 2  # each needs its own buffers, and more would contend for the interpreter lock
MAX_AUTO_WORKER_COUNT = 8  # a container can see all cores of its host, but not use all of its memory
MIN_BYTES_PER_WORKER = 30_000_000  # less audio takes about as long as starting the worker


def count_cores() -> int:
    """The cores that this process may use, which a batch system restricts by affinity."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def choose_thread_count(byte_counts: Sequence[int]) -> int:
    """The network's threads for each job. A recording that is most of `byte_counts` gets most of the cores."""
    largest_fraction = max(byte_counts) / sum(byte_counts) if any(byte_counts) else 1
    core_count = min(count_cores(), MAX_DEFAULT_THREAD_COUNT)
    return max(1, round(core_count * max(largest_fraction, 1 / MAX_JOB_THREAD_COUNT)))


def choose_worker_count(detector: Detector, byte_counts: Sequence[int]) -> int | None:
    """The number of processes for recordings of `byte_counts`, or None if threads use as many cores."""
    total = sum(byte_counts)
    useful_count = round(total / max(MIN_BYTES_PER_WORKER, max(byte_counts, default=0)))
    worker_count = min(count_cores(), MAX_AUTO_WORKER_COUNT, useful_count)
    if worker_count <= MAX_JOB_THREAD_COUNT:
        return None
    from sedlm_keras.inference.predictors.onnx import OnnxPredictor

    # A Keras backend has its own threads, and processes would compete for its GPU.
    return worker_count if isinstance(detector.predictor, OnnxPredictor) else None


def run_jobs_on_threads(
    detector: Detector, options: DetectionOptions, jobs: Sequence[DetectionJob]
) -> Generator[tuple[DetectionJob, Outcome]]:
    """Yields each job with its outcome, in order of completion."""
    with open_local_pool(min(count_cores(), MAX_JOB_THREAD_COUNT), use_processes=False) as pool:
        for job, future in pool.map_unordered(partial(run_job, detector, options), jobs):
            yield job, future.result()


def run_jobs_in_workers(
    run: RunReference, options: DetectionOptions, jobs: Sequence[DetectionJob], workers: int | str
) -> Generator[tuple[DetectionJob, Outcome]]:
    """As `run_jobs_on_threads`. `workers` is a number of local processes, or the address of a Dask scheduler."""
    with (
        open_cluster_pool(workers) if isinstance(workers, str) else open_local_pool(workers, use_processes=True) as pool
    ):
        for job, future in pool.map_unordered(partial(run_job_in_worker, run, options), jobs):
            try:
                outcome, records = future.result()
            except pool.worker_death_error:
                yield job, SedlmError(f"{job.audio_path}: every worker that processed this file died")
            except CancelledError as error:
                raise SedlmError(f"the connection to `scheduler` {workers} was lost; repeat the command") from error
            else:
                for record in records:
                    logging.getLogger(record.name).handle(record)
                yield job, outcome
