"""`sedlm demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from sedlm_keras.cli import options
from sedlm_keras.cli.printing import print_scores
from sedlm_keras.console import stdout_console


def run_demo_command(
    out: Annotated[Path, Option(metavar="RUN", help="Write the run into this directory.")] = Path("runs/demo"),
    max_minutes: options.MaxMinutes = None,
    overwrite: options.Overwrite = False,
    backend: options.Backend = None,
) -> None:
    """Generate scenes, train a detector on them, and score it.

    \b
    Example:
      sedlm demo --out runs/demo
    """
    from sedlm_keras.demo import run_demo

    scores, test_directory = run_demo(out, max_minutes, overwrite)
    stdout_console.print("Scores on generated test scenes:")
    print_scores(scores)
    stdout_console.print(f"Report:      {out / 'report.html'}")
    stdout_console.print(f"Curves:      tensorboard --logdir {out / 'logs'}")
    stdout_console.print(f"Detect:      sedlm detect {out} {test_directory}")
    stdout_console.print("Your sounds: sedlm train YOUR_TABLE.tsv --out runs/mine --max-minutes 5")
