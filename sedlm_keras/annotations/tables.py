"""The reader of delimited annotation tables. Each format's module converts its layout to the common one."""

from itertools import filterfalse
from pathlib import Path

from sedlm_keras.annotations import (
    audacity,
    birdnet,
    crowsetta,
    das,
    dcase,
    elan,
    headerless,
    kaleidoscope,
    raven,
    survey,
)
from sedlm_keras.annotations.bounds import parse_bounds, parse_channels
from sedlm_keras.annotations.columns import find_label_key, is_header
from sedlm_keras.annotations.fields import MISSING_VALUES, clean_label, create_event, is_total, unescape_formula
from sedlm_keras.annotations.filenames import resolve_filenames
from sedlm_keras.annotations.parquet import is_parquet, read_parquet_rows
from sedlm_keras.annotations.records import (
    NO_TIME,
    AnnotationFile,
    ReadOptions,
    RecordingAnnotation,
    Status,
    UnknownFormatError,
)
from sedlm_keras.annotations.row_status import (
    apply_validity_columns,
    confidence_to_status,
    infer_origin,
    parse_confidences,
)
from sedlm_keras.annotations.rows import Row, read_rows
from sedlm_keras.annotations.table import FILENAME, STATUS, Table, create_table, normalize_name
from sedlm_keras.annotations.times import TimeParser
from sedlm_keras.errors import SedlmError
from sedlm_keras.events import Event, Span

# Each returns a table of another format unchanged.
_CONVERTERS = (
    survey.convert_table,
    elan.convert_table,
    das.convert_table,
    crowsetta.convert_table,
    dcase.convert_few_shot_table,
    kaleidoscope.convert_table,
    birdnet.convert_table,
    raven.convert_table,
)


def read_table(path: Path, options: ReadOptions) -> AnnotationFile:
    table = _load_table(path, options)
    has_label_column = normalize_name(options.label_column or "") in table.names
    for convert in _CONVERTERS:
        table = convert(table, options)
    table = resolve_filenames(apply_validity_columns(table, options.label_column), options)
    return _parse_events(table, options, has_label_column)


def _load_table(path: Path, options: ReadOptions) -> Table:
    if is_parquet(path):
        return _convert_rows(path, read_parquet_rows(path), "\t", options)
    rows, separator = read_rows(path, lambda cells: is_header(cells) or headerless.is_event_row(cells))
    table = _convert_rows(path, list(filterfalse(audacity.is_frequency_row, rows)), separator, options)
    return audacity.add_frequency_columns(table, rows)


def _convert_rows(path: Path, rows: list[Row], separator: str, options: ReadOptions) -> Table:
    for index, (_, cells) in enumerate(rows):
        if is_header(cells):
            # Concatenated tables repeat their header.
            return create_table(path, cells, [row for row in rows[index + 1 :] if row[1] != cells])
        if headerless.is_event_row(cells):
            preceding_rows = [row for row in rows[:index] if not headerless.is_filename_row(row[1])]
            # A title may precede the first event, but a row of several cells is a malformed event or header.
            if malformed_rows := [row for row in preceding_rows if sum(map(bool, row[1])) > 1]:
                raise _create_format_error(path, malformed_rows[0])
            filename_rows = [row for row in rows[:index] if headerless.is_filename_row(row[1])]
            return headerless.create_table(path, filename_rows + rows[index:], separator, options)
    if text_rows := [row for row in rows if not headerless.is_filename_row(row[1])]:
        raise _create_format_error(path, max(text_rows[:5], key=lambda row: len(row[1])))
    return headerless.create_table(path, rows, separator, options)


def _create_format_error(path: Path, row: Row) -> UnknownFormatError:
    line_number, cells = row
    return UnknownFormatError(
        f"{path}, line {line_number}: expected a header with onset and offset in seconds, one with only filename and "
        f"label, or a row of [filename,] onset, offset, label; received {' '.join(cells)[:100]!r}"
    )


def _parse_events(table: Table, options: ReadOptions, has_label_column: bool) -> AnnotationFile:
    label_key = find_label_key(table, options.label_column)
    table = _drop_total_rows(table, label_key)
    names = table.get_column(FILENAME)
    labels = table.get_column(label_key)
    statuses = table.get_column(STATUS)
    selections = table.get_column("selection")
    confidences = parse_confidences(table)
    bounds = parse_bounds(table)
    channels = parse_channels(table)
    origin = table.origin or infer_origin(confidences)
    time_parser = TimeParser(table, options)
    row_indices = range(len(labels))
    is_timed = any(map(time_parser.has_times, row_indices))
    recordings: dict[str, RecordingAnnotation] = {}
    seen_selections: set[tuple[str, str, Span, str]] = set()
    for index in row_indices:
        location = table.get_location(index)
        name = names[index]
        label = unescape_formula(labels[index])
        if "\n" in label:
            raise SedlmError(f"{location}: the label spans several lines; a quote may be unclosed")
        if FILENAME in table.columns and not name:
            raise SedlmError(f"{location}: the filename is empty")
        if name not in recordings:
            recordings[name] = RecordingAnnotation()
        if not (label or time_parser.has_times(index)) or birdnet.is_placeholder(label, confidences[index]):
            continue
        if label.casefold() in MISSING_VALUES and time_parser.has_missing_times(index):
            continue  # R and pandas fill the empty cells of a recording without events.
        if is_timed:
            span = time_parser.parse_span(index)
            event = create_event(location, *span, label, confidences[index], *bounds[index], channels[index])
        else:
            event = Event(NO_TIME, table.line_numbers[index], clean_label(label))
        if selections[index]:  # Raven lists a selection once per view and channel.
            selection = (name, selections[index], event.span, event.label)
            if selection in seen_selections:
                continue
            seen_selections.add(selection)
        status = Status(statuses[index]) if statuses[index] else confidence_to_status(event.confidence, origin)
        recordings[name].add_event(event, status)
    raven.check_file_sequence(table, recordings, options)
    raven.split_selections(table, recordings, options)
    return AnnotationFile(table.path, recordings, origin, has_label_column)


def _drop_total_rows(table: Table, label_key: str | None) -> Table:
    labels = table.get_column(label_key)
    row_indices = [index for index, label in enumerate(labels) if label or not _is_total_row(table, index)]
    return table if len(row_indices) == len(labels) else table.select_rows(row_indices)


def _is_total_row(table: Table, row_index: int) -> bool:
    return any(is_total(column[row_index]) for column in table.columns.values())
