"""Incremental writing of a survey's tables, as delimited text or as Parquet."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import IO

from sedlm_keras.annotations.parquet import is_parquet
from sedlm_keras.annotations.rows import format_table
from sedlm_keras.events import Event
from sedlm_keras.files import escape_surrogates
from sedlm_keras.outputs.files import write_output
from sedlm_keras.survey.tables import create_parquet_schema

ROWS_PER_GROUP = 1 << 15
Row = Sequence[object]
RowWriter = Callable[[Iterable[Row]], object]


def create_event_rows(filename: str, site: str, start_time: datetime | None, events: Iterable[Event]) -> Iterator[Row]:
    """Yields rows of `EVENT_COLUMNS`. `start_time` is the recording's."""
    for event in events:
        # The precision is constant, because pandas infers one format for a column of times.
        event_time = start_time and (start_time + timedelta(seconds=event.onset)).isoformat(timespec="microseconds")
        measurements = (event.confidence, event.low_hz, event.high_hz)
        yield (filename, site, event.channel, event.onset, event.offset, event.label, *measurements, event_time)


def get_separator(path: Path | None) -> str:
    return "," if path and path.suffix.lower() == ".csv" else "\t"


@contextmanager
def open_text_output(path: Path | None) -> Iterator[IO[str]]:
    """Yields a file that replaces `path` if the block raises no exception, or standard output if `path` is None."""
    if path is None:
        yield sys.stdout
        return
    with (
        write_output(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file,
    ):
        yield file


@contextmanager
def open_table(path: Path | None, columns: Sequence[str]) -> Iterator[RowWriter]:
    """Yields a function that appends rows, in the format that the extension of `path` implies."""
    if path and is_parquet(path):
        with _open_parquet_table(path, columns) as write_rows:
            yield write_rows
        return
    separator = get_separator(path)
    with open_text_output(path) as file:
        file.write(format_table([columns], separator))
        yield lambda rows: print(format_table(rows, separator), end="", file=file, flush=True)


@contextmanager
def _open_parquet_table(path: Path, columns: Sequence[str]) -> Iterator[RowWriter]:
    import pyarrow.parquet

    schema = create_parquet_schema(columns)
    buffered_rows: list[Row] = []

    def write_row_group() -> None:
        values = [list(map(_convert_value, column)) for column in zip(*buffered_rows, strict=True)]
        writer.write_table(pyarrow.table(values, schema=schema))
        buffered_rows.clear()

    def write_rows(rows: Iterable[Row]) -> None:
        for row in rows:
            buffered_rows.append(row)
            if len(buffered_rows) == ROWS_PER_GROUP:
                write_row_group()

    with (
        write_output(path) as temporary_path,
        temporary_path.open("wb") as file,
        pyarrow.parquet.ParquetWriter(file, schema) as writer,
    ):
        yield write_rows
        if buffered_rows:
            write_row_group()


def _convert_value(value: object) -> object:
    """Numbers get the precision of the text formats. Parquet's strings must be valid UTF-8."""
    if isinstance(value, float):
        return round(value, 6)
    return escape_surrogates(value) if isinstance(value, str) and not value.isascii() else value
