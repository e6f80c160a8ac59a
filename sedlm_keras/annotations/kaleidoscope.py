"""Kaleidoscope's id.csv and cluster.csv: INDIR, FOLDER, IN FILE, OFFSET, DURATION, AUTO ID or TOP1MATCH, MANUAL ID."""

from dataclasses import replace

from sedlm_keras.annotations.columns import find_label_key
from sedlm_keras.annotations.records import Origin, ReadOptions, Status
from sedlm_keras.annotations.table import LABEL, STATUS, Table

_MANUAL_KEY = "manualid"
_AUTOMATIC_KEYS = ("autoid", "top1match")


def convert_table(table: Table, options: ReadOptions) -> Table:
    """If any row has a manual ID, the rows without one are uncertain. One ID may list several species."""
    if "infile" not in table.columns or not table.find_key(_MANUAL_KEY, *_AUTOMATIC_KEYS):
        return table
    table = replace(table, first_channel_number=0)
    automatic_key = table.find_key(*_AUTOMATIC_KEYS)
    default_key = _MANUAL_KEY if any(table.get_column(_MANUAL_KEY)) else automatic_key
    label_key = find_label_key(table, options.label_column) if options.label_column else default_key
    ids = table.get_column(label_key)
    if label_key == _MANUAL_KEY:
        statuses = [Status.ACCEPTED if manual_id else Status.UNCERTAIN for manual_id in ids]
        table = replace(table.set_columns({STATUS: statuses}), origin=Origin.REVIEWED)
        automatic_ids = table.get_column(automatic_key)
        ids = [manual_id or automatic_id for manual_id, automatic_id in zip(ids, automatic_ids, strict=True)]
    elif label_key == automatic_key:
        table = replace(table, origin=Origin.OTHER_DETECTOR)
    return _convert_special_ids(table.expand_labels([[label.strip() for label in cell.split(",")] for cell in ids]))


def _convert_special_ids(table: Table) -> Table:
    """A row of "Noise" is no event, and one of "NoID" is an event without a label."""
    labels = table.get_column(LABEL)
    statuses = [
        Status.REJECTED if label.casefold() == "noise" and status != Status.UNCERTAIN else status
        for label, status in zip(labels, table.get_column(STATUS), strict=True)
    ]
    labels = ["" if label.casefold() in ("noise", "noid", "no id") else label for label in labels]
    return table.set_columns({LABEL: labels, STATUS: statuses})
