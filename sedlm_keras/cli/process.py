"""Process-wide configuration that only the command line applies: logging, garbage collection and signals."""

import atexit
import gc
import logging
import os
import signal
import sys
from collections.abc import Callable, Collection
from functools import cache

from sedlm_keras.cli.flag_names import parameters_to_flags
from sedlm_keras.console import stderr_console
from sedlm_keras.temporary import remove_active_temporary_paths

logger = logging.getLogger("sedlm_keras")
GC_THRESHOLD = 50_000


class ConsoleHandler(logging.Handler):
    """Prints each distinct message once, with flags in place of parameter names."""

    def __init__(self, get_flags: Callable[[], Collection[str]]) -> None:
        super().__init__()
        self.get_flags = cache(get_flags)
        self.printed_messages: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if message not in self.printed_messages:
            self.printed_messages.add(message)
            message = parameters_to_flags(message, self.get_flags()) if "`" in message else message
            # The bytes of a file name that is not UTF-8 are shown as escape sequences.
            stderr_console.print(message.encode(errors="backslashreplace").decode())


def configure_cli_process(get_flags: Callable[[], Collection[str]]) -> None:
    if sys.argv[1:2] == ["detect"]:
        from sedlm_keras.inference.executors import limit_blas_threads

        limit_blas_threads()
    # It imports NumPy, which reads the thread limits.
    from sedlm_keras.backend import configure_process

    configure_process()
    # Tables on standard output have the same bytes as in a file, whatever the locale.
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    logger.setLevel(logging.INFO)
    logger.handlers = [ConsoleHandler(get_flags)]
    logger.propagate = False
    # A backend allocates a million objects. Scanning them for cycles costs seconds at start-up and at exit.
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)
    # After a signal, multiprocessing's resource tracker releases the workers' semaphores, and would warn of each.
    sys.warnoptions.append("ignore:resource_tracker:UserWarning")
    signal.signal(signal.SIGINT, _exit_on_signal)
    signal.signal(signal.SIGTERM, _exit_on_signal)


def _exit_on_signal(signal_number: int, _frame: object) -> None:
    """Exits without unwinding, because a backend would turn an exception into a traceback or a hang."""
    try:
        remove_active_temporary_paths()
        stderr_console.show_cursor()
        os.write(2, b"\nInterrupted. The same command resumes.\n")
    finally:
        os._exit(128 + signal_number)
