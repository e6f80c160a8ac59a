"""`sedlm tune`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sedlm_keras
from sedlm_keras.cli import options
from sedlm_keras.cli.printing import print_table
from sedlm_keras.console import stderr_console


def run_tune_command(
    data: Annotated[Path, Argument(metavar="TRAIN", help=options.DATA_HELP, show_default=False)],
    out: options.OutputDirectory,
    validation: options.Validation = None,
    negatives: options.Negatives = None,
    space: Annotated[
        str | None,
        Option(metavar="NAME|FILE", help="Search this space, such as paper. The default is the method's own."),
    ] = None,
    tuner: Annotated[str, Option(metavar="NAME", help="Use the bayesian, random or hyperband tuner.")] = "bayesian",
    objective: Annotated[
        str, Option(help="Rank the trials by this validation score, such as segment_f1 or psds1.")
    ] = "mean_f1",
    max_trials: Annotated[
        int | None, Option(help="Stop after this many trials. The default is 10, unless --max-minutes is given.")
    ] = None,
    max_minutes: Annotated[float | None, Option(help="Limit the whole search to this many minutes.")] = None,
    trial_minutes: Annotated[
        float | None, Option(help="Limit each trial to this many minutes. The default is 4, or training.epochs.")
    ] = None,
    workers: Annotated[int, Option(help="Run this many trials at a time on this machine, spread over its GPUs.")] = 1,
    listen: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Accept workers from other machines at this address.")
    ] = None,
    join: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Run workers for the search that listens at this address.")
    ] = None,
    settings: options.Preset = "default",
    assignments: options.Assignments = None,
    seed: options.Seed = None,
    start_from: options.StartFrom = None,
    label_column: options.LabelColumn = None,
    tier: options.Tier = None,
    overwrite: options.Overwrite = False,
    backend: options.Backend = None,
) -> None:
    """Search for better hyperparameters with KerasTuner.

    Repeating the command resumes the search, and a larger budget extends it. The best run is DIR/best.

    \b
    Example:
      sedlm tune train.tsv --out searches/first --max-minutes 60 --workers 2
    """
    trials = sedlm_keras.tune(
        data,
        validation,
        out=out,
        negatives=negatives or (),
        settings=settings,
        overrides=options.build_overrides(assignments, label_column, tier, start_from),
        seed=seed,
        space=space,
        tuner=tuner,
        objective=objective,
        max_trials=max_trials,
        max_minutes=max_minutes,
        trial_minutes=trial_minutes,
        workers=workers,
        listen=listen,
        join=join,
        overwrite=overwrite,
        started=options.START_TIME,
    )
    if trials:
        print_table(list(trials[0]), [list(trial.values()) for trial in trials])
        stderr_console.print(f"Best run: {out / 'best'}. Its settings: {out / 'best.yaml'}.")
