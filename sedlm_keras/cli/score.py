"""`sedlm score`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import sedlm_keras
from sedlm_keras.cli import options
from sedlm_keras.cli.printing import print_json, print_scores


def run_score_command(
    reference: options.Data,
    detected: Annotated[Path, Argument(help="Give a file of detections, or a directory with one for each recording.")],
    collar: options.Collar = None,
    assignments: options.Assignments = None,
    label_column: options.LabelColumn = None,
    tier: options.Tier = None,
    as_json: options.AsJson = False,
) -> None:
    """Score any system's detections against a reference.

    \b
    Example:
      sedlm score test.tsv events.tsv --json
    """
    overrides = options.build_overrides(assignments, label_column, tier)
    print_result = print_json if as_json else print_scores
    print_result(sedlm_keras.score(reference, detected, collar=collar, overrides=overrides))
