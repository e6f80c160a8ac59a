"""Parsing, validation and escaping of the values in annotation files."""

import math
import re
import unicodedata

from sedlm_keras.errors import SedlmError
from sedlm_keras.events import Event

_TIME = re.compile(r"(\d+:){0,2}[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
# A lone sign and a signed integer are common labels, and are not formulas.
_FORMULA = re.compile(r"'*(=|[-+@](?!\d*$))")
_WHITESPACE = re.compile(r"[^\S\t]")
MISSING_VALUES = {"", "nan", "na", "n/a", "none", "null"}


def is_time(cell: str) -> bool:
    """Whether `cell` is a number, with a decimal point or comma, or a time such as 1:02.5."""
    return bool(_TIME.fullmatch(cell))


def is_total(cell: str) -> bool:
    """Whether `cell` is the caption of the row of sums that a spreadsheet appends."""
    return cell.casefold().rstrip(":") in ("total", "totals", "grand total", "sum")


def parse_time(cell: str) -> float:
    """The value of a `cell` that satisfies `is_time`."""
    if ":" not in cell:
        return float(cell.replace(",", "."))
    value = 0.0
    for part in cell.replace(",", ".").split(":"):
        value = 60 * value + float(part)
    return value


def create_event(
    location: str,
    onset: float,
    offset: float,
    label: str,
    confidence: float | None = None,
    low_hz: float | None = None,
    high_hz: float | None = None,
    channel: int | None = None,
) -> Event:
    """An event with validated times, in seconds, and a normalized label. `location` prefixes error messages."""
    if not (math.isfinite(onset) and math.isfinite(offset)):
        raise SedlmError(f"{location}: times must be finite; received {onset} and {offset}")
    if onset < 0:
        raise SedlmError(f"{location}: the onset {onset:g} is negative")
    if offset < onset:
        raise SedlmError(f"{location}: the offset {offset:g} is before the onset {onset:g}")
    return Event(onset, offset, clean_label(label), confidence, low_hz, high_hz, channel)


def clean_label(label: str) -> str:
    """Normalizes whitespace and Unicode composition, so that labels that render identically are equal."""
    return unicodedata.normalize("NFC", _WHITESPACE.sub(" ", label.strip(" \0").strip()))


def escape_formula(text: str) -> str:
    """Prefixes an apostrophe to `text` that a spreadsheet would evaluate as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_formula(cell: str) -> str:
    """The inverse of `escape_formula`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
