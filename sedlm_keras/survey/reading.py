"""Streaming of named columns from a survey's table, which may be far larger than an annotation file."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import itemgetter
from pathlib import Path

from sedlm_keras.annotations.fields import is_time, parse_time
from sedlm_keras.annotations.parquet import is_parquet
from sedlm_keras.annotations.rows import MAX_TITLE_LINE_COUNT, SEPARATORS
from sedlm_keras.annotations.table import normalize_name
from sedlm_keras.errors import SedlmError

MAX_HEADER_LENGTH = 10_000
NumberedRow = tuple[int, tuple[str, ...]]


def iterate_rows(path: Path, columns: Sequence[str]) -> Iterator[NumberedRow]:
    """Yields each non-empty row's line number (in Parquet, its row number) and the text of its `columns`."""
    try:
        yield from (_iterate_parquet_rows if is_parquet(path) else _iterate_text_rows)(path, columns)
    except OSError as error:
        raise SedlmError(f"{path}: {error.strerror or error}") from error
    except (ValueError, csv.Error) as error:
        raise SedlmError(f"{path}: not a readable table: {error}") from error


def format_location(path: Path, row_number: int) -> str:
    return f"{path}, {'row' if is_parquet(path) else 'line'} {row_number}"


def parse_number(cell: str, column: str, max_value: float) -> float:
    """Raises a ValueError that names `column`, unless `cell` is a number from 0 to `max_value`."""
    try:
        value = float(cell)
    except ValueError:
        value = parse_time(cell.strip()) if is_time(cell.strip()) else float("nan")
    if not 0 <= value <= max_value:
        raise ValueError(f"the {column} must be a number from 0 to {max_value:,.0f}; received {cell!r}")
    return value


def _find_column_indices(header: Iterable[str], columns: Sequence[str]) -> list[int] | None:
    keys = list(map(normalize_name, header))
    expected_keys = list(map(normalize_name, columns))
    return list(map(keys.index, expected_keys)) if all(keys.count(key) == 1 for key in expected_keys) else None


def _create_header_error(path: Path, columns: Sequence[str]) -> SedlmError:
    return SedlmError(
        f"{path}: expected one column for each of {', '.join(columns)}, as detect writes with `format='survey'`"
    )


def _iterate_parquet_rows(path: Path, columns: Sequence[str]) -> Iterator[NumberedRow]:
    from pyarrow.parquet import ParquetFile

    with path.open("rb") as file:
        table = ParquetFile(file)
        indices = _find_column_indices(table.schema_arrow.names, columns)
        if indices is None:
            raise _create_header_error(path, columns)
        names = [table.schema_arrow.names[index] for index in indices]
        batches = (
            [batch[name].cast("string").fill_null("").to_pylist() for name in names]
            for batch in table.iter_batches(columns=names)
        )
        yield from enumerate((row for batch in batches for row in zip(*batch, strict=True)), 1)


def _iterate_text_rows(path: Path, columns: Sequence[str]) -> Iterator[NumberedRow]:
    with path.open("rb") as binary_file:
        encoding = json.detect_encoding(binary_file.read(4))
    with path.open(encoding=encoding, errors="surrogateescape", newline="") as file:
        header_line_number, header, separator, indices = _find_header(path, file, columns)
        select_cells = itemgetter(*indices)
        reader = csv.reader(file, delimiter=separator, strict=True, skipinitialspace=True)
        for cells in reader:
            line_number = header_line_number + reader.line_num
            if any(cells[len(header) :]):
                raise SedlmError(
                    f"{format_location(path, line_number)}: more than {len(header)} fields; "
                    "put quotes around a field that contains the separator"
                )
            # Concatenated tables repeat their header, and some programs omit trailing empty cells.
            if any(cells) and cells != header:
                yield line_number, select_cells(cells + [""] * (len(header) - len(cells)))


def _find_header(path: Path, lines: Iterable[str], columns: Sequence[str]) -> tuple[int, list[str], str, list[int]]:
    """Consumes `lines` through the header. Returns its line number, cells, separator, and the indices of `columns`."""
    for line_number, line in enumerate(islice(lines, MAX_TITLE_LINE_COUNT), 1):
        for separator in SEPARATORS:
            header = next(csv.reader([line[:MAX_HEADER_LENGTH]], delimiter=separator, skipinitialspace=True))
            if indices := _find_column_indices(header, columns):
                return line_number, header, separator, indices
    raise _create_header_error(path, columns)
