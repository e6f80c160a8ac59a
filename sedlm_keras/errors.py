"""Errors that users see. Each message names the file, where there is one, and the cause.

Messages write parameter names in backticks, which the command line converts to its flags.
"""

import difflib
from collections.abc import Iterable
from typing import Any


class SedlmError(Exception):
    """Invalid input. The command line prints the message and exits with status 2."""


class TrainingError(SedlmError):
    """Training diverged, or ran out of memory or time. The cause is in the settings, not in the data."""


class ReportError(SedlmError):
    """The evaluation succeeded, but its report was not written. `scores` holds the evaluation's result."""

    def __init__(self, message: str, scores: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.scores = scores or {}


def find_nearest_name(name: str, valid_names: Iterable[str]) -> str:
    """The element of `valid_names` that is most similar to `name`."""
    return difflib.get_close_matches(name, list(valid_names), n=1, cutoff=0)[0]


def format_list(items: Iterable[object], max_count: int = 5) -> str:
    """The first `max_count` of `items`, separated by commas, and the number of the remaining ones."""
    names = [str(item) for item in items]
    omitted_count = len(names) - max_count
    return ", ".join(names[:max_count]) + (f" and {omitted_count} more" if omitted_count > 0 else "")
