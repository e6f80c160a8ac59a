"""`sedlm synthesize`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sedlm_keras
from sedlm_keras.cli import options
from sedlm_keras.console import stdout_console


def run_synthesize_command(
    clips: Annotated[
        list[Path], Argument(help="Give directories with a subdirectory of clips for each label.", show_default=False)
    ],
    out: options.OutputDirectory,
    minutes: Annotated[float, Option(help="Generate this many minutes of scenes in total.", show_default=False)],
    backgrounds: Annotated[
        list[Path] | None, Option(help="Mix this audio under the clips. This option can be repeated.")
    ] = None,
    sample_rate: Annotated[
        int | None, Option("--rate", metavar="HZ", help="Use this sample rate. By default it follows the clips.")
    ] = None,
    seed: Annotated[int, Option(help="Use this random seed.")] = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """Mix isolated clips into annotated scenes.

    \b
    Example:
      sedlm synthesize clips --backgrounds ambience --minutes 30 --out scenes
    """
    table_path = sedlm_keras.synthesize(
        *clips,
        out=out,
        minutes=minutes,
        backgrounds=backgrounds or (),
        rate=sample_rate,
        seed=seed,
        overwrite=overwrite,
    )
    stdout_console.print(str(table_path))
