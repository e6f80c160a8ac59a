"""Parquet files as rows of cells, like those of delimited text."""

from pathlib import Path

from sedlm_keras.annotations.fields import escape_formula
from sedlm_keras.annotations.records import translate_parse_errors
from sedlm_keras.annotations.rows import MAX_ROW_COUNT, Row, create_row_count_error

PARQUET_SUFFIX = ".parquet"


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() == PARQUET_SUFFIX


def read_parquet_rows(path: Path) -> list[Row]:
    """The first row is the header. Formulas are escaped as in a text table, whose readers unescape them."""
    import pyarrow.parquet  # slow to import

    with translate_parse_errors(path, "Parquet table", OSError, pyarrow.ArrowException), path.open("rb") as file:
        parquet_file = pyarrow.parquet.ParquetFile(file)
        if parquet_file.metadata.num_rows > MAX_ROW_COUNT:
            raise create_row_count_error(path)
        columns = parquet_file.read().to_pydict()
    rows = [columns, *zip(*columns.values(), strict=True)]
    return [(number, list(map(_format_cell, row))) for number, row in enumerate(rows, 1)]


def _format_cell(value: object) -> str:
    if isinstance(value, str):
        return escape_formula(value)
    return "" if value is None else str(value)
