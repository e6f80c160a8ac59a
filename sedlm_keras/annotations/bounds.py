"""The frequency bounds and the channel of each row of a table. They are optional, so an invalid cell is no error."""

import re

from sedlm_keras.annotations.columns import ONSET_KEYS
from sedlm_keras.annotations.fields import is_time, parse_time
from sedlm_keras.annotations.table import Table

_HZ_PER_UNIT = {"hz": 1, "": 1, "khz": 1000}


def _list_frequency_keys(*words: str) -> dict[str, int]:
    """Maps column keys such as "lowfreqhz" to the Hz in their unit."""
    nouns = ("freq", "frequency")
    stems = [stem for word in words for noun in nouns for stem in (word + noun, noun + word)]
    keys = {stem + unit: factor for stem in stems for unit, factor in _HZ_PER_UNIT.items()}
    return {word + unit: factor for word in words for unit, factor in _HZ_PER_UNIT.items() if unit} | keys


LOW_KEYS = _list_frequency_keys("low", "min")
HIGH_KEYS = _list_frequency_keys("high", "max")


def parse_bounds(table: Table) -> list[tuple[float | None, float | None]]:
    """The (low_hz, high_hz) of each row. Both are None unless 0 <= low_hz < high_hz."""
    bounds = zip(_parse_frequencies(table, LOW_KEYS), _parse_frequencies(table, HIGH_KEYS), strict=True)
    return [(low, high) if 0 <= low < high < float("inf") else (None, None) for low, high in bounds]


def _parse_frequencies(table: Table, keys: dict[str, int]) -> list[float]:
    key = table.find_key(*keys)
    if key is None:
        return [-1] * len(table.line_numbers)
    has_decimal_comma = any("," in cell for cell in table.get_column(table.find_key(*ONSET_KEYS)))
    thousands_separator = r"\." if has_decimal_comma else ","
    decoration = re.compile(rf"(?i)\s|(?<!k)hz$|{thousands_separator}(?=\d{{3}}(?!\d))")
    cells = [decoration.sub("", cell) for cell in table.columns[key]]
    return [parse_time(cell) * keys[key] if is_time(cell) else -1 for cell in cells]


def parse_channels(table: Table) -> list[int | None]:
    """The channel of each row, counted from 1. A column that holds a 0 is taken to count from 0."""
    column = table.columns.get("channel", table.get_column(None))
    cells = [cell.removesuffix(".0") for cell in column]  # pandas writes floats in a column with empty cells
    first_number = 0 if "0" in cells else table.first_channel_number
    return [int(cell) - first_number + 1 if cell.isdecimal() and len(cell) < 5 else None for cell in cells]
