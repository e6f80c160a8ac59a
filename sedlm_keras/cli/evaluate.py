"""`sedlm evaluate`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Option

import sedlm_keras
from sedlm_keras.cli import options
from sedlm_keras.cli.printing import print_json, print_scores
from sedlm_keras.console import stderr_console
from sedlm_keras.errors import ReportError


def run_evaluate_command(
    run: options.RunOrExport,
    data: options.Data,
    collar: options.Collar = None,
    sensitivity: options.Sensitivity = 0.5,
    min_confidence: options.MinConfidence = None,
    thresholds: options.Thresholds = None,
    target_precision: Annotated[
        float | None,
        Option(metavar="P", help="Find each class's lowest confidence at which the event precision is at least P."),
    ] = None,
    thresholds_out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write the thresholds for --target-precision here, for detect --thresholds."),
    ] = None,
    report: Annotated[
        Path | None, Option(help="Write the HTML report here. Without --json, the default is RUN/evaluation.html.")
    ] = None,
    assignments: options.Assignments = None,
    label_column: options.LabelColumn = None,
    tier: options.Tier = None,
    as_json: options.AsJson = False,
    overwrite: options.OverwriteFiles = False,
    backend: options.Backend = None,
) -> None:
    """Score a run on annotated recordings, and write a report.

    \b
    Example:
      sedlm evaluate runs/mine test.tsv --collar 0.1
      sedlm evaluate runs/mine validation.tsv --target-precision 0.9 --thresholds-out thresholds.csv
      sedlm evaluate runs/mine test.tsv --thresholds thresholds.csv
    """
    if not (report or as_json) and run.is_dir() and os.access(run, os.W_OK):
        report = run / "evaluation.html"
    overrides = options.build_overrides(assignments, label_column, tier)
    print_result = print_json if as_json else print_scores
    try:
        scores = sedlm_keras.evaluate(
            run,
            data,
            collar=collar,
            sensitivity=sensitivity,
            min_confidence=min_confidence,
            thresholds=thresholds,
            target_precision=target_precision,
            thresholds_out=thresholds_out,
            overrides=overrides,
            report=report,
            overwrite=overwrite,
        )
    except ReportError as error:
        print_result(error.scores)
        raise
    print_result(scores)
    if thresholds_out:
        stderr_console.print(f"Thresholds: {thresholds_out}")
    if report:
        stderr_console.print(f"Report: {report}")
