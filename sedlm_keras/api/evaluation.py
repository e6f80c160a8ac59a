"""The commands that score detections and inspect annotations."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sedlm_keras.annotations.thresholds import ThresholdsSource, create_confidence_filter, write_thresholds
from sedlm_keras.api.arguments import Overrides, PathLike, get_run_directory, list_audio_paths, merge_settings
from sedlm_keras.datasets.dataset import read_dataset, summarize_dataset
from sedlm_keras.datasets.recording import Recording
from sedlm_keras.directories import list_files
from sedlm_keras.errors import ReportError, SedlmError
from sedlm_keras.metrics.names import Scores
from sedlm_keras.outputs.files import write_output
from sedlm_keras.outputs.guard import check_not_inputs, check_output_files, check_writable, resolve_links
from sedlm_keras.settings import Settings, load_settings

if TYPE_CHECKING:
    from sedlm_keras.inference.detector import Detector

logger = logging.getLogger(__name__)


def evaluate(
    run: "PathLike | Detector",
    data: PathLike,
    *,
    collar: float | None = None,
    sensitivity: float = 0.5,
    min_confidence: float | None = None,
    thresholds: ThresholdsSource = None,
    target_precision: float | None = None,
    thresholds_out: PathLike | None = None,
    overrides: Overrides = None,
    report: PathLike | None = None,
    overwrite: bool = False,
) -> Scores:
    """Scores a detector on annotated recordings.

    Args:
        run: A run directory, an ONNX export or a `Detector`.
        data: An annotation table or file, or a directory of annotated recordings.
        collar: The tolerance for an event's onset and offset, in seconds. Default: the run's, usually 0.2.
        sensitivity: From 0 to 1. Higher values raise recall and lower precision. Default: 0.5.
        min_confidence: From 0 to 1. Detections of lower confidence are dropped before scoring. Default: none are.
        thresholds: A thresholds file, or a minimum confidence by label. For the labels that it lists, it replaces
            `min_confidence`. Default: none.
        target_precision: Above 0 and at most 1. Finds each class's lowest confidence at which the event-based
            precision reaches it. A class that does not reach it gets a threshold of at least 1. Default: none.
        thresholds_out: The path of a file for the thresholds of `target_precision`. Default: no file.
        overrides: Settings of the sections `data` and `scoring`, by dotted key. Default: none.
        report: The path of an HTML report to write. Default: no report.
        overwrite: Whether an output may replace a file that is not an unedited output. Default: False.

    Returns:
        The scores by name, such as `event_f1`, with the scores of each label under `classes` and its
        precision-recall curve under `curves`. With `target_precision`, `thresholds` has each label's
        `min_confidence`, the scores at that threshold, and a `status`.

    Raises:
        ReportError: A `SedlmError` whose `scores` holds the result, if only the report failed.
    """
    from sedlm_keras.evaluation import evaluate_recordings
    from sedlm_keras.inference.loading import load

    if fixed_keys := [key for key in overrides or {} if not key.startswith(("data", "scoring"))]:
        raise SedlmError(f"{fixed_keys[0]}: only the settings under data and scoring can change after training")
    if target_precision is not None and not 0 < target_precision <= 1:
        raise SedlmError(f"`target_precision` must be above 0 and at most 1; received {target_precision}")
    if thresholds_out and target_precision is None:
        raise SedlmError("`thresholds_out` needs a `target_precision`")
    confidence_filter = create_confidence_filter(min_confidence, thresholds)
    detector = load(run) if isinstance(run, PathLike) else run
    confidence_filter.warn_of_labels(detector.labels)
    settings = merge_settings(detector.settings, overrides, {"scoring.collar": collar})
    recordings = read_dataset(Path(data), settings.data)
    if target_precision is not None and not recordings[0].has_timestamps:
        raise SedlmError(f"{data}: has no onsets and offsets, which `target_precision` needs")
    if report or thresholds_out:
        input_paths = [Path(source) for source in (run, thresholds) if isinstance(source, PathLike)]
        _check_outputs(
            report, thresholds_out, run, [*input_paths, *_list_dataset_files(Path(data), recordings)], overwrite
        )

    evaluation = evaluate_recordings(
        detector,
        recordings,
        settings.scoring,
        sensitivity=sensitivity,
        confidence_filter=confidence_filter,
        target_precision=target_precision,
    )
    if target_precision is not None:
        _warn_of_thresholds(evaluation.scores, sensitivity)
    if thresholds_out:
        points = evaluation.scores["thresholds"]
        write_thresholds(Path(thresholds_out), {label: point["min_confidence"] for label, point in points.items()})
    if report:
        try:
            from sedlm_keras.report.page import write_report

            with write_output(Path(report)) as temporary_path:
                write_report(temporary_path, detector, evaluation, Path(data).name)
        except Exception as error:  # whatever the cause, the scores are valid
            raise ReportError(f"the report failed: {error}", evaluation.scores) from error
    return evaluation.scores


def score(
    reference: PathLike, detected: PathLike, *, collar: float | None = None, overrides: Overrides = None
) -> Scores:
    """Scores the detections of any system.

    Args:
        reference: An annotation table or file, or a directory of annotated recordings.
        detected: A file of detections, or a directory with one file for each recording.
        collar: The tolerance for an event's onset and offset, in seconds. Default: 0.2.
        overrides: Settings of the sections `data` and `scoring`, by dotted key. Default: none.

    Returns:
        The scores by name, as from `evaluate`, without those that need frame probabilities.
    """
    from sedlm_keras.scoring import score_files

    settings = merge_settings(Settings(), overrides, {"scoring.collar": collar})
    return score_files(Path(reference), Path(detected), settings.data, settings.scoring)


def inspect(data: PathLike, *, overrides: Overrides = None) -> dict[str, Any]:
    """Summarises annotations, whose audio may be absent.

    Args:
        data: An annotation table or file, or a directory of annotated recordings.
        overrides: Settings of the section `data`, by dotted key. Default: none.

    Returns:
        The numbers of `recordings` and `events`, the `labels`, the duration in `seconds`, each label's totals under
        `classes`, and further counts.
    """
    return summarize_dataset(read_dataset(Path(data), load_settings(Settings(), overrides).data, need_audio=False))


def _list_dataset_files(data: Path, recordings: Sequence[Recording]) -> Iterator[Path]:
    yield data
    yield from list_audio_paths(recordings)
    if data.is_dir():
        yield from (path for path in list_files(data) if path.suffix.lower() != ".html")


def _check_outputs(
    report: PathLike | None,
    thresholds_out: PathLike | None,
    run: "PathLike | Detector",
    input_paths: Sequence[Path],
    overwrite: bool,
) -> None:
    """The evaluated run's `evaluation.html` exists for this report, and is always replaced."""
    paths = [Path(thresholds_out)] if thresholds_out else []
    check_writable(paths)
    if report and resolve_links(Path(report)) == resolve_links(get_run_directory(run)) / "evaluation.html":
        check_not_inputs([Path(report)], input_paths)
    elif report:
        paths.append(Path(report))
    check_output_files(paths, input_paths, overwrite=overwrite)


def _warn_of_thresholds(scores: Scores, sensitivity: float) -> None:
    from sedlm_keras.metrics.operating_points import list_threshold_warnings

    for message in list_threshold_warnings(scores["thresholds"], scores["target_precision"]):
        logger.warning("%s", message)
    if sensitivity != 0.5:
        logger.warning("The thresholds are valid only for detection with `sensitivity=%s`.", sensitivity)
