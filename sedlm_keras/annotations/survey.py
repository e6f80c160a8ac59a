"""The survey table that `detect` writes, and the table of recordings beside it."""

from dataclasses import replace

from sedlm_keras.annotations.records import Origin, ReadOptions
from sedlm_keras.annotations.table import LABEL, Table

_EVENT_KEYS = {"filename", "site", "onset", "offset", "eventlabel", "confidence", "lowhz", "highhz", "starttime"}
_RECORDING_KEYS = {"filename", "site", "starttime", "duration", "status"}


def convert_table(table: Table, options: ReadOptions) -> Table:
    """Drops `start_time`, which is a clock time and no onset. The table of recordings lists only filenames."""
    keys = set(table.columns)
    if keys >= _EVENT_KEYS:
        return replace(table.drop_columns("starttime"), origin=Origin.OWN_DETECTOR)
    if keys >= _RECORDING_KEYS and keys.isdisjoint(("onset", "label", "eventlabel")):
        table = table.drop_columns(*keys - {"filename"}).set_columns({LABEL: table.get_column(None)})
        return replace(table, origin=Origin.OWN_DETECTOR)
    return table
