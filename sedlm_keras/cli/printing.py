"""Results as text tables or as JSON."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.table import Table
from typer import Exit

from sedlm_keras.console import stdout_console
from sedlm_keras.metrics.names import (
    LEVEL_METRIC_TITLES,
    OPERATING_POINT_TITLES,
    OTHER_METRIC_TITLES,
    Scores,
    get_levels,
)

logger = logging.getLogger(__name__)
MAX_TABLE_WIDTH = 10_000
FLOAT_FORMATS = {"min_confidence": ".4f", "false_positives_per_hour": ".1f"}


def print_json(content: Any) -> None:
    print(json.dumps(content, indent=1))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*header, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*map(_format_cell, row))
    # A table that is wider than the terminal is not truncated.
    measurement = stdout_console.measure(table, options=stdout_console.options.update_width(MAX_TABLE_WIDTH))
    stdout_console.width = max(stdout_console.width, measurement.maximum)
    stdout_console.print(table)


def _format_cell(value: object, float_format: str = ".3f") -> str:
    if value is None:
        return ""
    return format(value, float_format) if isinstance(value, float) else str(value)


def _format_interval(bounds: Sequence[float | None] | None) -> str:
    """A stored run of format version 1 has no interval for a single recording."""
    return " to ".join(map(_format_cell, bounds)) if bounds and None not in bounds else ""


def print_scores(scores: Scores) -> None:
    levels = get_levels(scores)
    if levels:
        level_rows = [
            [
                level,
                *(scores[f"{level}_{measure}"] for measure in LEVEL_METRIC_TITLES),
                _format_interval(scores["intervals"].get(f"{level}_f1")),
            ]
            for level in levels
        ]
        print_table(["", *LEVEL_METRIC_TITLES.values(), "F1, 95% interval"], level_rows)
        stdout_console.print(f"Segments of {scores['segment_seconds']:g} s, and a collar of {scores['collar']:g} s.")
    else:
        stdout_console.print("The reference has no times, so only the order of events is scored.")
    other_scores = [
        f"{title} {scores[name]:.4f}" for name, title in OTHER_METRIC_TITLES.items() if scores.get(name) is not None
    ]
    stdout_console.print(", ".join(other_scores))
    titles = {"events": "events", "detections": "detections", **{f"{level}_f1": f"{level} F1" for level in levels}}
    if "curves" in scores:
        titles |= {
            "event_precision": "precision",
            "event_recall": "recall",
            "false_positives_per_hour": "false positives/h",
        }
    print_label_table(titles, scores["classes"])
    if "thresholds" in scores:
        stdout_console.print(f"Thresholds for an event-based precision of {scores['target_precision']:g}:")
        print_label_table(OPERATING_POINT_TITLES, scores["thresholds"])


def print_label_table(titles: Mapping[str, str], values_by_label: Mapping[str, Mapping[str, Any]]) -> None:
    """Prints a row for each label, and a column for each key of `titles`."""
    print_table(
        ["label", *titles.values()],
        [
            [label, *(_format_cell(values[key], FLOAT_FORMATS.get(key, ".3f")) for key in titles)]
            for label, values in values_by_label.items()
        ],
    )


def exit_on_errors(errors: Sequence[Exception]) -> None:
    """Prints the errors of unreadable files, after the results of the other files, and exits with status 2."""
    for error in errors:
        logger.error("error: %s", error)
    if errors:
        raise Exit(2)
