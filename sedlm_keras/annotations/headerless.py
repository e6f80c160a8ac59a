"""Tables without a header: DCASE and TUT lists, Audacity label tracks, and ELAN's tab-delimited export.

The columns are [filename, [scene,]] or [tier, [participant,]], then onset, offset, [duration,] label, [confidence].
ELAN may give each time in several formats.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from sedlm_keras.annotations.fields import is_time, is_total, parse_time
from sedlm_keras.annotations.records import ReadOptions
from sedlm_keras.annotations.rows import Row
from sedlm_keras.annotations.table import FILENAME, LABEL, Column, Table, check_row_widths, transpose_rows
from sedlm_keras.audio.discovery import is_audio
from sedlm_keras.audio.reading import read_audio_info
from sedlm_keras.errors import SedlmError

DURATION_TOLERANCE_SECONDS = 0.0025
# In the order of ELAN's columns: hh:mm:ss.ms, ss.msec, msec, timecode.
_TIME_FORMATS = [re.compile(pattern) for pattern in (r"\d+:\d+:\d+[.,]\d+", r"\d+[.,]\d+", r"\d+", r"(\d+:){3}\d+")]
_DECIMAL_NUMBER = re.compile(r"-?\d*[.,]\d+([eE][-+]?\d+)?")


def is_event_row(cells: list[str]) -> bool:
    return _find_onset_index(cells) is not None


def is_filename_row(cells: list[str]) -> bool:
    """Whether `cells` list a recording without events: a filename and, optionally, a scene."""
    return not any(cells[2:]) and not any(map(is_time, cells[1:2])) and is_audio(Path(cells[0]))


def _is_total_row(cells: list[str]) -> bool:
    """An event's label follows its times, whereas the caption of a total precedes them."""
    caption = next(filter(None, cells), "")
    return is_total(caption) and all(is_time(cell) for cell in cells if cell and cell != caption)


def _find_onset_index(cells: list[str]) -> int | None:
    are_times = [is_time(cell) for cell in [*cells[:6], "", "", "", "", ""]]
    if len(cells) >= 5 and are_times[1:4] == [False, True, True]:
        return 2
    if are_times[1] and are_times[2] and ((len(cells) >= 4 and not are_times[0]) or is_audio(Path(cells[0]))):
        return 1
    if are_times[0] and are_times[1] and (not (are_times[2] and any(cells[3:])) or _is_duration(*cells[:3])):
        return 0
    if len(cells) >= 7 and are_times[:5] == [False, False, False, True, True]:
        return 3
    return None


def _is_duration(onset: str, offset: str, duration: str) -> bool:
    if not (is_time(onset) and is_time(offset) and is_time(duration)):
        return False
    return abs(parse_time(offset) - parse_time(onset) - parse_time(duration)) <= DURATION_TOLERANCE_SECONDS


def _count_time_formats(cells: list[str]) -> int:
    """The number of formats in which `cells`, which start at the onset, give each time."""
    formats = [
        next((index for index, pattern in enumerate(_TIME_FORMATS) if pattern.fullmatch(cell)), -1) for cell in cells
    ]
    for count in range(len(_TIME_FORMATS), 1, -1):
        is_ordered = all(0 <= first < second for first, second in pairwise(formats[:count]))
        if is_ordered and len(cells) > 2 * count and formats[:count] == formats[count : 2 * count]:
            return count
    return 1


def create_table(path: Path, rows: list[Row], separator: str, options: ReadOptions) -> Table:
    """A table of `rows`, each of which is an event or only a filename."""
    rows = [row for row in rows if not _is_total_row(row[1])]
    event_rows = [row for row in rows if not is_filename_row(row[1])]
    rows = [(line_number, cells[:1] if is_filename_row(cells) else cells) for line_number, cells in rows]
    line_numbers = [line_number for line_number, _ in rows]
    if not event_rows:
        return Table(path, line_numbers, {FILENAME: [cells[0] for _, cells in rows], LABEL: [""] * len(rows)}, {})
    first_cells = event_rows[0][1]
    onset_index = _find_onset_index(first_cells) or 0
    format_count = _count_time_formats(first_cells[onset_index:])
    label_index = onset_index + 2 * format_count
    columns = transpose_rows(rows, label_index + 1)
    time_columns = [columns[onset_index], columns[onset_index + format_count]]
    if len(first_cells) > label_index + format_count and all(
        _is_duration(*times) for times in zip(*time_columns, columns[label_index], strict=True) if any(times)
    ):
        time_columns.append(columns[label_index])
        label_index += format_count
    if separator != "\t":  # Any other separator may be part of an unquoted label.
        check_row_widths(path, event_rows, len(first_cells) if onset_index > 1 else label_index + 1)
    _check_labels(path, columns[label_index])

    named_columns = {LABEL: columns[label_index]} | _name_trailing_columns(columns[label_index + 1 :])
    unit = ""
    if onset_index and _is_tier_column(columns[:onset_index], label_index > onset_index + 2, options):
        named_columns["tier"] = columns[0]
        unit = "ms" if _are_milliseconds(time_columns, options) else ""
    elif onset_index or len(event_rows) < len(rows):
        named_columns[FILENAME] = columns[0]
    return Table(
        path, line_numbers, named_columns | {f"onset{unit}": time_columns[0], f"offset{unit}": time_columns[1]}, {}
    )


def _check_labels(path: Path, labels: Column) -> None:
    values = [label for label in labels if label]
    if values and all(map(_DECIMAL_NUMBER.fullmatch, values)) and 2 * len(set(values)) > len(values):
        raise SedlmError(
            f"{path}: the column after the times holds measurements such as {values[0]!r}, not labels; "
            "add a header that names the columns"
        )


def _name_trailing_columns(columns: Sequence[Column]) -> dict[str, Column]:
    """BirdNET follows the label with a confidence, and ELAN with the name and path of the .eaf file."""
    document_columns = [column for column in columns if column[0].lower().endswith(".eaf")]
    named_columns = dict(zip(("file", "filepath"), document_columns, strict=False))
    if columns and any(map(_DECIMAL_NUMBER.fullmatch, columns[0])):
        named_columns["confidence"] = columns[0]
    return named_columns


def _is_tier_column(leading_columns: Sequence[Column], has_extra_times: bool, options: ReadOptions) -> bool:
    """Whether the first of the columns before the onset holds ELAN's tiers, and not filenames."""
    names = list(dict.fromkeys(leading_columns[0]))[:20]
    if any(is_audio(Path(name)) for name in names):
        return False
    if len(leading_columns) > 1 and not any(leading_columns[1]):  # ELAN's participant is usually empty.
        return True
    if 2 * sum(bool(options.find_audio(name)) for name in names) >= len(names):
        return False
    return has_extra_times or bool(options.find_audio(""))


def _are_milliseconds(time_columns: Sequence[Column], options: ReadOptions) -> bool:
    """ELAN writes seconds with decimals, but a spreadsheet may remove them, so the audio's duration decides."""
    if not all(cell.isdecimal() for column in time_columns for cell in column):
        return False
    audio_path = options.find_audio("")
    return audio_path is None or max(map(int, time_columns[1])) > read_audio_info(audio_path).seconds + 1
