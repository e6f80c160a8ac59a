"""The `sedlm` command. Each subcommand parses its arguments, calls one library function and prints the result."""

import sys

from sedlm_keras.cli.application import app
from sedlm_keras.cli.flag_names import list_flags
from sedlm_keras.cli.process import configure_cli_process, logger
from sedlm_keras.errors import SedlmError

__all__ = ["app", "main"]


def main() -> None:
    configure_cli_process(lambda: list_flags(app))
    try:
        app(prog_name="sedlm")
    except SedlmError as error:
        logger.error("error: %s", error)
        sys.exit(2)
    except OSError as error:
        logger.error("error: %s: %s", error.filename or "writing", error.strerror)
        sys.exit(2)
