"""The NAME_annotations.csv files of DAS (Deep Audio Segmenter): name, start_seconds, stop_seconds, channel."""

from dataclasses import replace

from sedlm_keras.annotations.columns import find_label_key
from sedlm_keras.annotations.fields import MISSING_VALUES
from sedlm_keras.annotations.records import ReadOptions, Status
from sedlm_keras.annotations.table import LABEL, STATUS, Column, Table

PROPOSAL_SUFFIX = "_proposals"


def convert_table(table: Table, options: ReadOptions) -> Table:
    """Drops the rows without times that declare song types. Predictions that await approval are uncertain."""
    if "name" not in table.columns or table.names.get("start") != "start_seconds":
        return table
    onsets = table.get_column("start")
    table = table.select_rows([index for index, onset in enumerate(onsets) if onset.casefold() not in MISSING_VALUES])
    names = table.get_column(find_label_key(table, options.label_column or "name"))
    columns: dict[str, Column] = {LABEL: [name.removesuffix(PROPOSAL_SUFFIX) for name in names]}
    if any(name.endswith(PROPOSAL_SUFFIX) for name in names):
        columns[STATUS] = [Status.UNCERTAIN if name.endswith(PROPOSAL_SUFFIX) else Status.ACCEPTED for name in names]
    return replace(table.drop_columns("name").set_columns(columns), first_channel_number=0)
