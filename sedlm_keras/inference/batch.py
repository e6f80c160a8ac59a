"""Detection in many recordings. It resumes, and a recording that fails does not stop the others."""

import logging
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

from rich.progress import track

from sedlm_keras.annotations.writers import OutputFormat
from sedlm_keras.console import stderr_console
from sedlm_keras.errors import SedlmError
from sedlm_keras.files import compute_digest, get_file_signature, lock_output, remove_path
from sedlm_keras.inference.clips import remove_partial_clips
from sedlm_keras.inference.destinations import Destination, create_output_stems
from sedlm_keras.inference.jobs import DetectionJob, DetectionOptions, Outcome, list_score_paths
from sedlm_keras.inference.progress_log import ProgressLog, open_progress_log, read_finished_keys
from sedlm_keras.inference.sinks import Outcomes, write_annotations, write_survey
from sedlm_keras.outputs.guard import remove_partial_outputs
from sedlm_keras.temporary import remove_stale_temporary_paths

logger = logging.getLogger(__name__)


@dataclass
class DetectionSummary:
    """What `detect_files` wrote.

    Attributes:
        recording_count: The number of recordings that succeeded, those of a resumed command included.
        event_count: The number of their events.
        errors: The error of each recording that failed, by its path.
    """

    recording_count: int = 0
    event_count: int = 0
    errors: dict[Path, SedlmError] = field(default_factory=dict)


class Batch:
    """The `jobs` of one command, in the order of their rows, and the `pending_jobs` that the progress log lacks."""

    def __init__(
        self, sites: dict[Path, str], run_digest: str, options: DetectionOptions, destination: Destination
    ) -> None:
        self.options = options
        self.destination = destination
        self.summary = DetectionSummary()
        self.jobs = self._create_jobs(sites, run_digest)
        finished_keys = read_finished_keys(destination.progress_log_path)
        if options.clip_directory and not options.clip_directory.exists():
            finished_keys.clear()
        self.pending_jobs = [
            job
            for job in self.jobs
            if job.key not in finished_keys or not all(map(Path.exists, self._list_output_paths(job)))
        ]

    def _create_jobs(self, sites: dict[Path, str], run_digest: str) -> list[DetectionJob]:
        """A job's key changes with the recording, the run, the options and the paths of the job's own outputs."""
        options = self.options
        directories = [path and str(path.absolute()) for path in (options.score_directory, options.clip_directory)]
        directories.append(self.destination.table_suffix)
        digest = compute_digest([run_digest, repr((options.sensitivity, options.channel, options.confidence_filter))])
        jobs = []
        for (path, site), stem in zip(sites.items(), create_output_stems(list(sites)), strict=True):
            outputs = any(directories) and [*directories, str(stem)]
            jobs.append(DetectionJob(path, stem, site, compute_digest([digest, outputs, get_file_signature(path)])))
        return jobs

    def list_output_paths(self) -> list[Path]:
        """The tables and score files that remain to be written."""
        job_paths = (path for job in self.pending_jobs for path in self._list_output_paths(job))
        return [*self.destination.shared_paths, *job_paths]

    def _list_output_paths(self, job: DetectionJob) -> list[Path]:
        table_path = self.destination.get_table_path(job.stem)
        return list_score_paths(self.options, job) + ([table_path] if table_path else [])

    @contextmanager
    def open_log(self, output_paths: list[Path]) -> Iterator[ProgressLog]:
        """Locks the destination, and yields its progress log. Temporary files are removed only under that lock."""
        out = self.destination.path
        log_path = self.destination.progress_log_path
        with _lock_log(out, log_path) if out and log_path else nullcontext():
            remove_partial_outputs(output_paths)
            with open_progress_log(log_path) as log:
                pending_keys = {job.key for job in self.pending_jobs}
                if not all(job.key in pending_keys or job.key in log for job in self.jobs):
                    raise SedlmError(f"{out}: another command wrote here while this one was starting")
                yield log
            self._remove_temporary_files()

    def write_outcomes(self, outcomes: Outcomes, log: ProgressLog, band_hz: tuple[float, float]) -> None:
        """Writes the tables. `outcomes` are those of `pending_jobs`, in any order."""
        if finished_count := len(self.jobs) - len(self.pending_jobs):
            logger.info("Resuming: %d of %d recordings are done.", finished_count, len(self.jobs))
        ordered_outcomes = self._restore_order(self._store_outcomes(outcomes, log, band_hz), log)
        if self.destination.table_suffix:
            deque(ordered_outcomes, maxlen=0)  # the tables are written as the outcomes are stored
        elif isinstance(self.destination.table_format, OutputFormat):
            write_annotations(self.destination.path, self.destination.table_format, band_hz, ordered_outcomes)
        else:
            write_survey(self.destination, ordered_outcomes)

    def _store_outcomes(
        self, outcomes: Outcomes, log: ProgressLog, band_hz: tuple[float, float]
    ) -> Iterator[DetectionJob]:
        """Yields each job once its outcome is stored. A job is logged only after its own outputs are written."""
        is_hidden = not stderr_console.is_terminal or self.destination.path is None
        for job, outcome in track(
            outcomes, "Detecting", len(self.pending_jobs), console=stderr_console, transient=True, disable=is_hidden
        ):
            if isinstance(outcome, SedlmError):
                logger.error("error: %s", outcome)
                self.summary.errors[job.audio_path] = outcome
            else:
                if table_path := self.destination.get_table_path(job.stem):
                    write_annotations(
                        table_path, OutputFormat(self.destination.table_format), band_hz, [(job, outcome)]
                    )
                log.add(job.key, outcome)
            yield job

    def _restore_order(
        self, stored_jobs: Iterator[DetectionJob], log: ProgressLog
    ) -> Iterator[tuple[DetectionJob, Outcome]]:
        """Yields the outcomes of all jobs in order. Those that are early wait in `log`, not in memory."""
        unfinished_paths = {job.audio_path for job in self.pending_jobs}
        for job in self.jobs:
            while job.audio_path in unfinished_paths:
                unfinished_paths.remove(next(stored_jobs).audio_path)
            outcome = self.summary.errors.get(job.audio_path) or log.read(job.key)
            if not isinstance(outcome, SedlmError):
                self.summary.recording_count += 1
                self.summary.event_count += len(outcome.events)
            yield job, outcome
        deque(stored_jobs, maxlen=0)  # closes the progress bar and the executor

    def _remove_temporary_files(self) -> None:
        """Removes what dead workers left. The progress log stays if it lets the command repeat only the failures."""
        remove_stale_temporary_paths(path for job in self.pending_jobs for path in list_score_paths(self.options, job))
        if self.options.clip_directory:
            remove_partial_clips(self.options.clip_directory)
        log_path = self.destination.progress_log_path
        if log_path and not (self.summary.errors and log_path.stat().st_size):
            remove_path(log_path)


@contextmanager
def _lock_log(out: Path, log_path: Path) -> Iterator[None]:
    lock_path = log_path.with_suffix(".lock")
    with lock_output(out, lock_path):
        try:
            yield
        finally:
            with suppress(OSError):  # on Windows the file is open, and `filelock` removes it
                lock_path.unlink()
