"""Audacity label tracks: tables without a header, in which a line with the frequency bounds may follow a label."""

from collections.abc import Iterable
from itertools import pairwise

from sedlm_keras.annotations.rows import Row, remove_delimiters
from sedlm_keras.annotations.table import Table, transpose_rows
from sedlm_keras.events import Event

FREQUENCY_MARKER = "\\"


def format_audacity(events: Iterable[Event]) -> str:
    """Audacity displays labels verbatim, so they are neither quoted nor escaped."""
    lines = []
    for event in events:
        lines.append(f"{event.onset:.6f}\t{event.offset:.6f}\t{remove_delimiters(event.label)}\n")
        if event.low_hz is not None and event.high_hz is not None:
            lines.append(f"{FREQUENCY_MARKER}\t{event.low_hz:.6f}\t{event.high_hz:.6f}\n")
    return "".join(lines)


def is_frequency_row(row: Row) -> bool:
    return row[1][0] == FREQUENCY_MARKER


def add_frequency_columns(table: Table, rows: list[Row]) -> Table:
    """`rows` are all those of the file, and `table` was made from those that are no frequency rows."""
    frequency_rows = {line_number: row for (line_number, _), row in pairwise(rows) if is_frequency_row(row)}
    if not frequency_rows:
        return table
    columns = transpose_rows([frequency_rows.get(line_number, (0, [])) for line_number in table.line_numbers], 3)
    return table.set_columns({"lowhz": columns[1], "highhz": columns[2]})
