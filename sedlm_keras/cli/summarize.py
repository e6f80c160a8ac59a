"""`sedlm summarize`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sedlm_keras
from sedlm_keras.cli import options
from sedlm_keras.cli.printing import print_json, print_label_table
from sedlm_keras.console import stderr_console, stdout_console


def run_summarize_command(
    survey: Annotated[
        Path, Argument(help="Give the table that detect --format survey wrote. NAME.recordings.EXT must be beside it.")
    ],
    out: options.OutputDirectory,
    by: Annotated[
        str, Option(metavar="COLUMNS", help="Group the tables by any of site, date and hour, separated by commas.")
    ] = "site,date,hour",
    min_confidence: options.MinConfidence = None,
    thresholds: options.Thresholds = None,
    as_json: options.AsJson = False,
    overwrite: options.OverwriteFiles = False,
) -> None:
    """Count a survey's events by site, date and hour.

    This writes counts.csv, presence.csv, and summary.html with activity plots.

    \b
    Example:
      sedlm summarize survey.csv --out summary --by site,date --thresholds thresholds.csv
    """
    totals = sedlm_keras.summarize(
        survey, out, by=by, min_confidence=min_confidence, thresholds=thresholds, overwrite=overwrite
    )
    if as_json:
        print_json(totals)
    else:
        stdout_console.print(
            f"Events: {totals['event_count']:,}; recordings: {totals['recording_count']:,}; "
            f"recorded hours: {totals['recorded_hours']:,.2f}."
        )
        print_label_table({"event_count": "events", "events_per_hour": "events per hour"}, totals["classes"])
    stderr_console.print(f"Summary: {out / 'summary.html'}")
