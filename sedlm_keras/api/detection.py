"""The `detect` command."""

import os
from collections.abc import Iterable
from contextlib import closing
from numbers import Integral
from pathlib import Path
from typing import Literal

from sedlm_keras.annotations.thresholds import ThresholdsSource, create_confidence_filter
from sedlm_keras.api.arguments import PathLike, get_run_directory
from sedlm_keras.audio.discovery import expand_audio_paths
from sedlm_keras.errors import SedlmError
from sedlm_keras.features.sources import ChannelSelection
from sedlm_keras.files import compute_checksum, compute_digest
from sedlm_keras.inference.batch import Batch, DetectionSummary
from sedlm_keras.inference.clips import check_clip_directory, exclude_clips
from sedlm_keras.inference.destinations import create_destination
from sedlm_keras.inference.detector import Detector
from sedlm_keras.inference.jobs import DetectionOptions, RunReference
from sedlm_keras.inference.loading import load
from sedlm_keras.inference.scheduling import (
    choose_thread_count,
    choose_worker_count,
    run_jobs_in_workers,
    run_jobs_on_threads,
)
from sedlm_keras.inference.timeline_plot import PLOT_SUFFIXES, write_timeline_plot
from sedlm_keras.outputs.guard import check_replaceable, check_writable
from sedlm_keras.runs.run import Run
from sedlm_keras.survey.sites import assign_sites


def detect_files(
    run: PathLike | Detector,
    audio: PathLike | Iterable[PathLike],
    out: PathLike | None = None,
    *,
    format: str | None = None,
    min_confidence: float | None = None,
    thresholds: ThresholdsSource = None,
    sensitivity: float = 0.5,
    channel: ChannelSelection = "mix",
    clips: PathLike | None = None,
    scores: PathLike | None = None,
    plot: PathLike | None = None,
    workers: int | Literal["auto"] | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> DetectionSummary:
    """Detects the events in recordings, and writes them as a table.

    A recording that fails is logged, and the others are written. With `out`, repeating a call that was interrupted or
    had failures processes only the remaining recordings.

    Args:
        run: A run directory, an ONNX export or a `Detector`. Workers load a `Detector` from its directory.
        audio: One or more audio files or directories. Directories are searched recursively.
        out: The table to write, or a directory for several Audacity or Raven files. Default: standard output.
        format: "dcase", "survey", "audacity", "raven" or "json". A survey also gets NAME.recordings.EXT beside `out`.
            Default: "survey" if `out` ends in .parquet, "json" if it ends in .json, and otherwise "dcase".
        min_confidence: From 0 to 1. Drops less confident events whose label is not in `thresholds`. Default: None.
        thresholds: Each label's minimum confidence, as a thresholds file or a mapping. Default: None.
        sensitivity: From 0 to 1. Above the default of 0.5, recall rises and precision falls.
        channel: "mix" for the mean of the channels, "each" to detect in every one, or a channel counted from 1.
            "each" needs the survey, Raven or JSON format. Default: "mix".
        clips: A directory in which to save each event's sound, in a subdirectory for its label. Default: None.
        scores: A directory in which to save each recording's frame scores, for sed_scores_eval. Default: None.
        plot: An image of the only recording with its events: .png, .svg, .pdf or .jpg. Default: None.
        workers: The number of local processes, or "auto" for up to 8 where they are faster than threads. A script that
            passes it needs `if __name__ == "__main__":`. Default: None, for threads in this process.
        scheduler: The address of a Dask scheduler, whose workers have this package, and the run and the recordings at
            the same absolute paths. Default: None.
        overwrite: Whether to replace files that are not unedited output. Default: False.

    Returns:
        An object with `recording_count`, `event_count`, and `errors`, the error of each failed recording by its path.
    """
    _check_arguments(channel, workers, scheduler)
    given_paths = [Path(audio)] if isinstance(audio, str | os.PathLike) else list(map(Path, audio))
    options = DetectionOptions(
        sensitivity=sensitivity,
        channel=channel,
        confidence_filter=create_confidence_filter(min_confidence, thresholds),
        score_directory=Path(scores) if scores else None,
        clip_directory=Path(clips) if clips else None,
        overwrite=overwrite,
        base_directory=Path.cwd() if scheduler else Path(),
    )
    audio_paths = _find_recordings(given_paths, options.clip_directory)
    plot_paths = [Path(plot)] if plot else []
    if plot and (len(audio_paths) > 1 or Path(plot).suffix.lower() not in PLOT_SUFFIXES):
        raise SedlmError(f"{plot}: `plot` draws one recording, into a .png, .svg, .pdf or .jpg file")
    destination = create_destination(Path(out) if out else None, format, len(audio_paths))
    if channel == "each" and not destination.has_channel_column:
        raise SedlmError(
            f"`format={destination.table_format}` has no channel column, so `channel='each'` needs `format` survey, "
            "raven or json"
        )

    run_directory = get_run_directory(run)
    model_paths = _list_model_paths(run_directory)
    run_reference = RunReference(run_directory.absolute(), compute_digest(list(map(compute_checksum, model_paths))))
    batch = Batch(assign_sites(audio_paths, given_paths), run_reference.digest, options, destination)
    output_paths = batch.list_output_paths() + plot_paths
    thresholds_paths = [Path(thresholds)] if isinstance(thresholds, PathLike) else []
    check_replaceable(output_paths, [*audio_paths, *model_paths, *thresholds_paths], overwrite=overwrite)
    check_writable(output_paths)

    byte_counts = [job.audio_path.stat().st_size for job in batch.pending_jobs]
    # Also with workers, the run is loaded here first, so that missing ONNX graphs are derived only once.
    detector = run if isinstance(run, Detector) else load(run, thread_count=choose_thread_count(byte_counts))
    _check_detector(detector, options)
    worker_count = choose_worker_count(detector, byte_counts) if workers == "auto" else workers
    if remote_workers := scheduler or worker_count:
        outcomes = run_jobs_in_workers(run_reference, options, batch.pending_jobs, remote_workers)
    else:
        outcomes = run_jobs_on_threads(detector, options, batch.pending_jobs)
    with batch.open_log(output_paths) as log, closing(outcomes):
        batch.write_outcomes(outcomes, log, (detector.settings.features.min_hz, detector.settings.features.max_hz))
        if plot and not batch.summary.errors:
            plotted_channel = None if isinstance(channel, str) else channel
            write_timeline_plot(Path(plot), detector, audio_paths[0], log.read(batch.jobs[0].key), plotted_channel)
    return batch.summary


def _check_arguments(channel: ChannelSelection, workers: int | str | None, scheduler: str | None) -> None:
    if channel not in (None, "mix", "each") and not (isinstance(channel, Integral) and channel >= 1):
        raise SedlmError(f"`channel` must be mix, each or a channel number from 1; received {channel!r}")
    if workers in (None, "auto"):
        return
    if not (isinstance(workers, int) and workers >= 1):
        raise SedlmError(f"`workers` must be a whole number of at least 1; received {workers!r}")
    if scheduler:
        raise SedlmError("pass either `workers` or `scheduler`, not both")


def _find_recordings(given_paths: list[Path], clip_directory: Path | None) -> list[Path]:
    if not given_paths:
        raise SedlmError("`audio` must name at least one file or directory")
    audio_paths = expand_audio_paths(given_paths)
    return exclude_clips(audio_paths, clip_directory) if clip_directory else audio_paths


def _list_model_paths(directory: Path) -> list[Path]:
    """The files of a run or of an export that determine the events. `load` reports those that are missing."""
    run = Run(directory)
    paths = [run.manifest_path, run.settings_path, run.weights_path, run.postprocessor_path, run.class_ranges_path]
    if run.is_onnx_export:
        paths += [run.graphs_path, directory / "model.onnx", directory / "metadata.json"]
    return list(filter(Path.is_file, paths))


def _check_detector(detector: Detector, options: DetectionOptions) -> None:
    """Raises once what would otherwise fail every recording."""
    _ = detector.sample_rate  # a run of precomputed features has none
    detector.postprocessor.with_sensitivity(options.sensitivity)
    options.confidence_filter.warn_of_labels(detector.labels)
    if options.clip_directory:
        check_clip_directory(options.clip_directory, detector.labels)
