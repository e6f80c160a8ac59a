"""DCASE tables: the event list that `detect` writes, and the few-shot task's column of POS, NEG or UNK per class."""

from collections.abc import Sequence

from sedlm_keras.annotations.columns import LABEL_KEYS, OFFSET_KEYS, ONSET_KEYS
from sedlm_keras.annotations.records import Annotations, ReadOptions, Status
from sedlm_keras.annotations.rows import format_table
from sedlm_keras.annotations.table import LABEL, STATUS, Table, normalize_name

HEADER = ("filename", "onset", "offset", "event_label")
_FEW_SHOT_KEYS = {"audiofilename", "starttime", "endtime"}
_FEW_SHOT_VALUES = {"POS", "NEG", "UNK"}
_QUERY_LABEL = "Q"


def format_dcase(annotations: Annotations, separator: str) -> str:
    """A recording without events gets a row with only its filename."""
    rows: list[Sequence[object]] = [HEADER]
    for name, events in annotations.items():
        rows += [(name, event.onset, event.offset, event.label) for event in events] or [(name, "", "", "")]
    return format_table(rows, separator)


def convert_few_shot_table(table: Table, options: ReadOptions) -> Table:
    """Each POS is an event of its column's class, and a row with UNK but no POS is uncertain."""
    if set(table.columns) == _FEW_SHOT_KEYS:  # The task's format for detections, all of the queried class.
        return table.set_columns({LABEL: [_QUERY_LABEL] * len(table.line_numbers)})
    class_keys = [key for key in table.names if key in table.columns and _is_class_column(table, key)]
    if options.label_column:
        class_keys = [key for key in class_keys if key == normalize_name(options.label_column)]
    if not class_keys or (table.find_key(*LABEL_KEYS) and not set(table.columns) >= _FEW_SHOT_KEYS):
        return table
    rows = [[cell.upper() for cell in cells] for cells in zip(*map(table.get_column, class_keys), strict=True)]
    labels_by_row = [
        [table.names[key] for key, value in zip(class_keys, values, strict=True) if value == "POS"] or [""]
        for values in rows
    ]
    # A row without times and label still lists its recording.
    time_columns = {
        key: [cell if "POS" in values or "UNK" in values else "" for cell, values in zip(column, rows, strict=True)]
        for key, column in table.columns.items()
        if key in ONSET_KEYS or key in OFFSET_KEYS
    }
    statuses = [Status.ACCEPTED if "POS" in values else Status.UNCERTAIN for values in rows]
    return table.drop_columns(*class_keys).set_columns({**time_columns, STATUS: statuses}).expand_labels(labels_by_row)


def _is_class_column(table: Table, key: str) -> bool:
    column = table.columns[key]
    return any(column) and all(cell.upper() in _FEW_SHOT_VALUES for cell in column if cell)
