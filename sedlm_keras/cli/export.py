"""`sedlm export`."""

from typing import Annotated

from typer import Option

import sedlm_keras
from sedlm_keras.cli import options
from sedlm_keras.console import stdout_console


def run_export_command(
    run: options.RunDirectory,
    out: options.OutputDirectory,
    output_format: Annotated[str, Option("--format", help="Write savedmodel, onnx or litert.")] = "savedmodel",
    overwrite: options.Overwrite = False,
) -> None:
    """Write a model that runs without this package.

    The export is checked against the run. With --overwrite, files that you added to the directory are kept.
    An ONNX export can also be the RUN of `sedlm detect` and `sedlm evaluate`.

    \b
    Example:
      sedlm export runs/mine --format onnx --out exported
    """
    max_difference = sedlm_keras.export(run, out, format=output_format, overwrite=overwrite)
    stdout_console.print(f"{out}: checked, and within {max_difference:.1e} of the run's probabilities.")
