"""The command that summarizes a survey."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sedlm_keras.annotations.thresholds import ThresholdsSource, create_confidence_filter
from sedlm_keras.api.arguments import PathLike
from sedlm_keras.outputs.files import write_output
from sedlm_keras.outputs.guard import check_output_directory, check_output_files, check_writable
from sedlm_keras.report.survey_page import render_survey_page
from sedlm_keras.survey.summary import SurveySummary, summarize_survey
from sedlm_keras.survey.summary_tables import (
    GROUP_COLUMNS,
    generate_count_lines,
    generate_presence_lines,
    list_groups,
    parse_group_columns,
)
from sedlm_keras.survey.tables import get_recordings_path

logger = logging.getLogger(__name__)
OUTPUT_NAMES = ("counts.csv", "presence.csv", "summary.html")


def summarize(
    survey: PathLike,
    out: PathLike,
    *,
    by: str | Sequence[str] = GROUP_COLUMNS,
    min_confidence: float | None = None,
    thresholds: ThresholdsSource = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Writes a survey's counts and rates (counts.csv), presence (presence.csv) and activity plots (summary.html).

    Args:
        survey: A survey table in CSV, TSV or Parquet, with its table of recordings, NAME.recordings.EXT, beside it.
        out: The output directory.
        by: The columns that group the tables: any of "site", "date" and "hour", in a sequence or separated by commas.
            Default: all three.
        min_confidence: From 0 to 1. Detections of lower confidence are not counted. Default: all are counted.
        thresholds: A thresholds file, or a minimum confidence by label. For the labels that it lists, it replaces
            `min_confidence`. Default: none.
        overwrite: Whether an output may replace a file that is not an unedited output. Default: False.

    Returns:
        The totals `recording_count`, `recorded_hours`, `event_count` and `dropped_event_count`; each label's
        `event_count` and `events_per_hour` under `classes`; and the filenames of the `failed_recordings` and of the
        `undated_recordings`, which have no clock time.
    """
    columns = parse_group_columns(by)
    confidence_filter = create_confidence_filter(min_confidence, thresholds)
    survey_path = Path(survey)
    input_paths = [Path(source) for source in (survey, thresholds) if isinstance(source, PathLike)]
    if survey_path.is_file():
        input_paths.append(get_recordings_path(survey_path))
    output_paths = [Path(out) / name for name in OUTPUT_NAMES]
    check_output_directory(Path(out), OUTPUT_NAMES, input_paths)
    check_writable(output_paths)
    check_output_files(output_paths, input_paths, overwrite=overwrite)

    summary = summarize_survey(survey_path, confidence_filter)
    for message in summary.list_warnings():
        logger.warning("%s", message)
    groups = list_groups(summary, columns)
    contents = [
        generate_count_lines(groups, columns, summary.labels),
        generate_presence_lines(groups, columns, summary.labels),
        [render_survey_page(summary, survey_path.name)],
    ]
    for path, lines in zip(output_paths, contents, strict=True):
        with (
            write_output(path) as temporary_path,
            temporary_path.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file,
        ):
            file.writelines(lines)
    return _collect_totals(summary)


def _collect_totals(summary: SurveySummary) -> dict[str, Any]:
    total = summary.total
    return {
        "recording_count": summary.recording_count,
        "recorded_hours": total.hours,
        "event_count": total.event_counts.total(),
        "dropped_event_count": summary.dropped_event_count,
        "classes": {
            label: {"event_count": total.event_counts[label], "events_per_hour": total.compute_rate(label)}
            for label in summary.labels
        },
        "failed_recordings": summary.failed_filenames,
        "undated_recordings": summary.undated_filenames,
    }
