"""crowsetta's generic-seq CSV. Its simple-seq CSV is an ordinary table of onset_s, offset_s and label."""

import re

from sedlm_keras.annotations.columns import OFFSET_KEYS, ONSET_KEYS
from sedlm_keras.annotations.fields import MISSING_VALUES
from sedlm_keras.annotations.records import ReadOptions
from sedlm_keras.annotations.table import FILENAME, Column, Table

_ANNOTATION_SUFFIX = re.compile(r"(\.not)?\.\w+$")


def _clear_missing_values(column: Column) -> Column:
    return ["" if cell.casefold() in MISSING_VALUES else cell for cell in column]


def convert_table(table: Table, options: ReadOptions) -> Table:
    """A row without an audio path belongs to the recording that its annotation file is named after."""
    annotation_key = table.find_key("annotpath", "annotfile")
    if annotation_key is None:
        return table
    audio_paths = _clear_missing_values(table.get_column(table.find_key("notatedpath", "audiopath", "audiofile")))
    names = [
        audio_path or _ANNOTATION_SUFFIX.sub("", annotation_path)
        for audio_path, annotation_path in zip(audio_paths, table.get_column(annotation_key), strict=True)
    ]
    # Before version 3, the columns of sample indices are named onset_Hz and offset_Hz.
    table = table.set_columns(
        {f"{key}sample": table.columns[f"{key}hz"] for key in ("onset", "offset") if f"{key}hz" in table.columns}
    )
    time_keys = [key for key in table.columns if key in ONSET_KEYS or key in OFFSET_KEYS]
    time_columns = {key: _clear_missing_values(table.columns[key]) for key in time_keys}
    # The column "annotation" holds an index, not a label.
    return table.drop_columns("annotation").set_columns(time_columns | {FILENAME: names})
