"""A table in columnar form, which the format modules convert step by step to one layout."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

from sedlm_keras.annotations.records import Origin
from sedlm_keras.annotations.rows import Row
from sedlm_keras.errors import SedlmError

# Keys of derived columns, which take precedence over the file's. `normalize_name` never returns an underscore.
FILENAME = "_filename"
LABEL = "_label"
STATUS = "_status"
Column = Sequence[str]


def normalize_name(name: str) -> str:
    """The key of a column: its `name` in lower case, without punctuation and without a unit of seconds."""
    return re.sub(r"[\W_]", "", re.sub(r"[\W_]+(s|secs?|seconds)\W*$", "", name.casefold()))


@dataclass(frozen=True)
class Table:
    """`columns` and their `names` in the header are keyed by `normalize_name`. `origin` is None until it is known."""

    path: Path
    line_numbers: Sequence[int]
    columns: dict[str, Column]
    names: dict[str, str]
    duplicate_keys: frozenset[str] = frozenset()
    origin: Origin | None = None
    first_channel_number: int = 1

    def find_key(self, *keys: str) -> str | None:
        """The first of `keys` that the table has."""
        return next((key for key in keys if key in self.columns), None)

    def get_column(self, key: str | None) -> Column:
        """The cells of the column `key`, which are all empty if the table has no such column."""
        if key in self.duplicate_keys:
            raise SedlmError(f"{self.path}: two columns are named {self.names[key]!r}")
        return self.columns[key] if key in self.columns else [""] * len(self.line_numbers)

    def get_location(self, row_index: int) -> str:
        return f"{self.path}, line {self.line_numbers[row_index]}"

    def set_columns(self, columns: dict[str, Column]) -> "Table":
        return replace(self, columns=self.columns | columns)

    def drop_columns(self, *keys: str) -> "Table":
        return replace(self, columns={key: column for key, column in self.columns.items() if key not in keys})

    def select_rows(self, row_indices: Sequence[int]) -> "Table":
        """A table of the rows at `row_indices`, which may repeat."""
        columns: dict[str, Column] = {
            key: [column[index] for index in row_indices] for key, column in self.columns.items()
        }
        return replace(self, columns=columns, line_numbers=[self.line_numbers[index] for index in row_indices])

    def expand_labels(self, labels_by_row: Sequence[Sequence[str]]) -> "Table":
        """Repeats each row once for each of its labels, which become the `LABEL` column."""
        table = self.select_rows([index for index, labels in enumerate(labels_by_row) for _ in labels])
        return table.set_columns({LABEL: [label for labels in labels_by_row for label in labels]})


def transpose_rows(rows: list[Row], min_column_count: int = 0) -> list[Column]:
    """The columns of `rows`, with short rows padded with empty cells."""
    padded_columns = zip_longest([""] * min_column_count, *(cells for _, cells in rows), fillvalue="")
    return [column[1:] for column in padded_columns]


def check_row_widths(path: Path, rows: list[Row], column_count: int) -> None:
    for line_number, cells in rows:
        if any(cells[column_count:]):
            raise SedlmError(
                f"{path}, line {line_number}: more than {column_count} fields; "
                "put quotes around a field that contains the separator"
            )


def create_table(path: Path, header: list[str], rows: list[Row]) -> Table:
    """A table of the named columns of `rows`."""
    check_row_widths(path, rows, len(header))
    keys = [normalize_name(name) for name in header]
    return Table(
        path,
        line_numbers=[line_number for line_number, _ in rows],
        columns={key: column for key, column in zip(keys, transpose_rows(rows, len(header)), strict=False) if key},
        names={key: name for key, name in zip(keys, header, strict=True) if key},
        duplicate_keys=frozenset(key for key, count in Counter(keys).items() if key and count > 1),
    )
