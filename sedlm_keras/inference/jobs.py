"""The detection of one recording, as a picklable job."""

import logging
import threading
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import tee
from logging.handlers import QueueHandler
from pathlib import Path
from queue import Empty, SimpleQueue

import numpy as np

from sedlm_keras.annotations.rows import format_table
from sedlm_keras.annotations.thresholds import ConfidenceFilter
from sedlm_keras.audio.reading import read_audio_info
from sedlm_keras.audio.stft import Blocks
from sedlm_keras.errors import SedlmError
from sedlm_keras.events import Event, sort_events
from sedlm_keras.features.sources import ChannelSelection, list_channels, open_audio
from sedlm_keras.inference.clips import write_clips
from sedlm_keras.inference.detector import Detector
from sedlm_keras.inference.loading import load
from sedlm_keras.inference.progress_log import RecordingResult
from sedlm_keras.outputs.files import write_output
from sedlm_keras.survey.clock_times import read_start_time

PROCESS_TOKEN = uuid.uuid4().hex  # unlike a process ID, it is unique across machines
Outcome = RecordingResult | SedlmError

_loading_lock = threading.Lock()
_log_records: SimpleQueue[logging.LogRecord] = SimpleQueue()
_log_handler = QueueHandler(_log_records)


@dataclass(frozen=True)
class DetectionOptions:
    """What all jobs of a command share. Relative paths start at `base_directory`."""

    sensitivity: float
    channel: ChannelSelection
    confidence_filter: ConfidenceFilter
    score_directory: Path | None
    clip_directory: Path | None
    overwrite: bool
    base_directory: Path


@dataclass(frozen=True, slots=True)
class DetectionJob:
    """One recording. `stem` names its outputs, and `key` identifies its result in the progress log."""

    audio_path: Path
    stem: Path
    site: str
    key: str


@dataclass(frozen=True)
class RunReference:
    """How a worker finds the detector. `digest` keeps a long-lived worker from using an outdated one."""

    directory: Path
    digest: str
    client_token: str = PROCESS_TOKEN


def run_job(detector: Detector, options: DetectionOptions, job: DetectionJob) -> Outcome:
    """Detects the events, and writes the scores and clips. An error that concerns only this recording is returned."""
    audio_path = options.base_directory / job.audio_path
    try:
        events: list[Event] = []
        for channel in list_channels(audio_path, options.channel):
            score_path = get_score_path(options, job, channel)
            observe = partial(_write_scores, detector, score_path) if score_path else iter
            source = open_audio(audio_path, None, detector.sample_rate, channel)
            detected_events = detector.generate_events(source, options.sensitivity, observe=observe)  # type: ignore[arg-type]
            events += options.confidence_filter.select_events(detected_events)
        if options.clip_directory:
            clip_directory = options.base_directory / options.clip_directory
            write_clips(audio_path, events, detector.labels, clip_directory, job.stem, overwrite=options.overwrite)
        return RecordingResult(sort_events(events), read_audio_info(audio_path).seconds, read_start_time(audio_path))
    except SedlmError as error:
        return SedlmError(str(error))  # without the traceback, whose frames hold audio
    except (OSError, MemoryError) as error:
        return SedlmError(f"{audio_path}: {str(error) or 'out of memory'}")


def run_job_in_worker(
    run: RunReference, options: DetectionOptions, job: DetectionJob
) -> tuple[Outcome, list[logging.LogRecord]]:
    """As `run_job`, in a process that loads the run once. Also returns the log records that the client must show."""
    if run.client_token != PROCESS_TOKEN:  # a cluster can have its workers in the client's process
        logging.getLogger("sedlm_keras").addHandler(_log_handler)
    with _loading_lock:
        detector = _load_detector(run.directory, run.digest)
    outcome = run_job(detector, options, job)
    records = []
    with suppress(Empty):
        while True:
            records.append(_log_records.get_nowait())
    return outcome, records


@lru_cache(2)
def _load_detector(directory: Path, _digest: str) -> Detector:
    return load(directory, thread_count=1)


def get_score_path(options: DetectionOptions, job: DetectionJob, channel: int | None) -> Path | None:
    if not options.score_directory:
        return None
    channel_suffix = f".channel_{channel}" if options.channel == "each" else ""
    return options.base_directory / options.score_directory / f"{job.stem}{channel_suffix}.tsv"


def list_score_paths(options: DetectionOptions, job: DetectionJob) -> list[Path]:
    channels = []
    with suppress(SedlmError):  # the job reports an unreadable file
        channels = list_channels(job.audio_path, options.channel) if options.score_directory else []
    return [path for channel in channels if (path := get_score_path(options, job, channel))]


def _write_scores(detector: Detector, path: Path, probabilities: Blocks) -> Iterator[np.ndarray]:
    """Yields `probabilities`, and writes their class scores as a table for sed_scores_eval."""
    written_frame_count = 0
    yielded_frame_count = 0
    with write_output(path) as temporary_path, temporary_path.open("w", encoding="utf-8") as file:
        file.write(format_table([("onset", "offset", *detector.labels)]))
        output_blocks, scored_blocks = tee(probabilities)
        for scores in detector.postprocessor.iterate_class_scores(scored_blocks):
            edges = (written_frame_count + np.arange(len(scores) + 1)) * detector.hop_seconds
            np.savetxt(file, np.c_[edges[:-1], edges[1:], scores], "%.6f", "\t")
            written_frame_count += len(scores)
            while yielded_frame_count < written_frame_count:
                block = next(output_blocks)
                yielded_frame_count += len(block)
                yield block
