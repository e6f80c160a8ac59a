"""Conversion between delimited text and rows of cells."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from sedlm_keras.annotations.fields import escape_formula
from sedlm_keras.audio.discovery import is_audio
from sedlm_keras.errors import SedlmError
from sedlm_keras.files import read_text

MAX_ROW_COUNT = 2_000_000
MAX_TITLE_LINE_COUNT = 1000
SEPARATORS = "\t;,| "
Row = tuple[int, list[str]]  # The line number and the cells.


def read_rows(path: Path, is_first_row: Callable[[list[str]], object]) -> tuple[list[Row], str]:
    """The rows and the separator. `is_first_row` returns whether a list of cells can start the table."""
    text = read_text(path)
    # Counted before splitting, since a list of lines takes many times the memory of the text.
    if max(text.count("\n"), text.count("\r")) > MAX_ROW_COUNT:
        raise create_row_count_error(path)
    lines = io.StringIO(text, newline=None).readlines()
    separator = _detect_separator(lines, is_first_row)
    return list(_split_lines(path, lines, separator)), separator


def create_row_count_error(path: Path) -> SedlmError:
    return SedlmError(f"{path}: more than the limit of {MAX_ROW_COUNT:,} rows; split the table")


def _detect_separator(lines: list[str], is_first_row: Callable[[list[str]], object]) -> str:
    """The separator with which the earliest line starts the table."""
    candidate_lines = (line.rstrip() for line in lines if line.strip() and not is_audio(Path(line.strip())))
    for line in islice(candidate_lines, MAX_TITLE_LINE_COUNT):
        for separator in "\t" if "\t" in line else SEPARATORS:
            cells = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True))
            if is_first_row([cell.strip() for cell in cells]):
                return separator
    return "\t"


def _split_lines(path: Path, lines: list[str], separator: str) -> Iterator[Row]:
    """Yields the non-empty rows, except comments."""
    index = 0
    while index < len(lines):
        raw_cells, line_count = _split_row(path, lines, index, separator)
        cells = list(map(str.strip, raw_cells))
        if any(cells) and not _is_comment(cells):
            yield index + 1, cells
        index += line_count


def _split_row(path: Path, lines: list[str], index: int, separator: str) -> tuple[list[str], int]:
    """The cells of the row that starts at `lines[index]`, and the number of lines that it spans."""
    line = lines[index]
    if '"' not in line and separator != " ":
        return line.split(separator), 1
    remaining_lines = (lines[line_index] for line_index in range(index, len(lines)))
    reader = csv.reader(remaining_lines, delimiter=separator, strict=True, skipinitialspace=True)
    # Audacity and Raven do not escape quotes, so in a tab-separated row an unbalanced quote is literal text.
    try:
        cells = next(reader)
    except csv.Error as error:
        if separator != "\t":
            raise SedlmError(f"{path}, line {index + 1}: a quote is misplaced ({error})") from error
        return line.split("\t"), 1
    if separator == "\t" and reader.line_num > 1 and _is_complete_row(lines, index):
        return line.split("\t"), 1
    return cells, reader.line_num


def _is_complete_row(lines: list[str], index: int) -> bool:
    """Whether `lines[index]` has as many tabs as the lines before and after it."""
    return len({line.count("\t") for line in lines[max(index - 1, 0) : index + 2]}) == 1


def _is_comment(cells: list[str]) -> bool:
    if not cells[0].startswith(("#", "```")) or any(cells[1:]):
        return False
    return cells[0].startswith("#file:") or not is_audio(Path(cells[0]))


def _format_cell(value: object) -> str:
    if isinstance(value, str):
        return escape_formula(value)
    return "" if value is None else f"{value:.6f}" if isinstance(value, float) else str(value)


def format_table(rows: Iterable[Sequence[object]], separator: str = "\t") -> str:
    """Delimited text with CSV quoting, escaped formulas, and floats to six decimals."""
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, lineterminator="\n").writerows(map(_format_cell, row) for row in rows)
    return buffer.getvalue()


def format_unquoted_table(rows: Iterable[Sequence[object]]) -> str:
    """Like `format_table` with tabs, for programs that do not interpret CSV quoting."""
    return "".join("\t".join(remove_delimiters(_format_cell(value)) for value in row) + "\n" for row in rows)


def remove_delimiters(text: str) -> str:
    """Replaces tabs and line breaks, which an unquoted cell cannot contain, with spaces."""
    return re.sub(r"[\t\r\n]", " ", text)
