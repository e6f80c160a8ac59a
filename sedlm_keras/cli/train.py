"""`sedlm train`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import sedlm_keras
from sedlm_keras.cli import options
from sedlm_keras.cli.printing import print_scores, print_table
from sedlm_keras.console import stderr_console, stdout_console
from sedlm_keras.errors import SedlmError
from sedlm_keras.metrics.names import get_levels


def run_train_command(
    data: Annotated[Path | None, Argument(metavar="TRAIN", help=options.DATA_HELP, show_default=False)] = None,
    validation: options.Validation = None,
    out: Annotated[Path | None, Option(metavar="RUN", help="Write the run into this directory.")] = None,
    negatives: options.Negatives = None,
    settings: options.Preset = "default",
    assignments: options.Assignments = None,
    max_minutes: options.MaxMinutes = None,
    seed: options.Seed = None,
    start_from: options.StartFrom = None,
    folds: Annotated[int | None, Option(metavar="K", help="Cross-validate over K folds of the recordings.")] = None,
    config_file: Annotated[
        str | None, Option(help="Run an experiment of the original SEDLM, from its settings file or that file's name.")
    ] = None,
    baseline: Annotated[bool, Option("--baseline", help="Train without the language model's feedback.")] = False,
    label_column: options.LabelColumn = None,
    tier: options.Tier = None,
    overwrite: options.Overwrite = False,
    backend: options.Backend = None,
) -> None:
    """Train a detector on annotated recordings.

    TRAIN may also be a directory with a subdirectory of clips for each label. Repeating an interrupted command
    resumes it. With --overwrite, the existing run stays until the new one is finished.

    \b
    Example:
      sedlm train train.tsv --out runs/mine --max-minutes 5
    """
    from sedlm_keras.files import read_json

    overrides = options.build_overrides(assignments, label_column, tier, start_from)
    if baseline:
        overrides["network.feedback"] = "none"
    arguments: dict[str, Any] = {
        "overrides": overrides,
        "max_minutes": max_minutes,
        "seed": seed,
        "overwrite": overwrite,
        "started": options.START_TIME,
    }
    if config_file:
        if data or validation or negatives or folds or settings != "default":
            raise SedlmError(
                "--config-file names its own data and settings: "
                "omit TRAIN, --validation, --negatives, --folds and --settings"
            )
        out = out or Path("runs", Path(config_file).stem + ("_baseline" if baseline else ""))
        _print_fold_scores(sedlm_keras.train_original(config_file, out=out, **arguments))
    elif not (data and out):
        raise SedlmError("train needs TRAIN and --out, or else --config-file")
    elif folds is not None:
        if validation:
            raise SedlmError("--folds holds out its own validation recordings: omit --validation")
        scores = sedlm_keras.cross_validate(
            data, folds, out=out, negatives=negatives or (), settings=settings, **arguments
        )
        _print_fold_scores(scores)
    else:
        sedlm_keras.train(data, validation, out=out, negatives=negatives or (), settings=settings, **arguments)
        stdout_console.print("Validation scores. They selected the weights and thresholds, so new data scores lower:")
        print_scores(read_json(out / "scores.json"))
        stderr_console.print(f"Report: {out / 'report.html'}. Next: sedlm detect {out} AUDIO")


def _print_fold_scores(summary: dict[str, Any]) -> None:
    timed_names = [f"{level}_{measure}" for level in get_levels(summary["mean"]) for measure in ("f1", "er")]
    names = timed_names or ["sequence_error"]
    scores_by_title = summary["folds"] | {"mean": summary["mean"], "standard deviation": summary["std"]}
    rows = [[title, *(scores[name] for name in names)] for title, scores in scores_by_title.items()]
    print_table(["test scores", *names], rows)
