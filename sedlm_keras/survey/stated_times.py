"""Parsing of a table's `start_time` column: ISO 8601, or the forms in which spreadsheets save it."""

import re
from collections.abc import Mapping
from datetime import datetime

from sedlm_keras.annotations.fields import MISSING_VALUES
from sedlm_keras.errors import SedlmError

_SPREADSHEET_TIME = re.compile(
    r"(?P<date>\d{1,4}[./-]\d\d?[./-]\d{1,4}),?\s+"
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(:(?P<second>\d\d)([.,]\d+)?)?\s*(?P<period>[AP]M)?",
    re.IGNORECASE,
)
_DAY_FIRST_FORMATS = ("%Y/%m/%d", "%d/%m/%Y", "%d/%m/%y")
_MONTH_FIRST_FORMATS = ("%Y/%m/%d", "%m/%d/%Y", "%m/%d/%y")
_ISO_ADVICE = "write it as 2024-05-31T05:30:00"


def parse_start_times(locations: Mapping[str, str]) -> dict[str, datetime | None]:
    """Returns the time of each cell, or None if it is empty. `locations` has each cell's location, for errors.

    The order of day and month is the one that is valid for all cells. It is an error if both are.
    """
    times: dict[str, datetime | None] = {}
    day_first: dict[str, datetime | None] = {}
    month_first: dict[str, datetime | None] = {}
    for cell, location in locations.items():
        try:
            times[cell] = None if cell.casefold() in MISSING_VALUES else datetime.fromisoformat(cell)
        except ValueError:
            day_first[cell] = _parse_spreadsheet_time(cell, _DAY_FIRST_FORMATS)
            # Dates with periods are never month-first.
            is_dotted = "." in cell.split()[0]
            month_first[cell] = day_first[cell] if is_dotted else _parse_spreadsheet_time(cell, _MONTH_FIRST_FORMATS)
            if not (day_first[cell] or month_first[cell]):
                raise SedlmError(f"{location}: the start_time {cell!r} is not a date and time; {_ISO_ADVICE}") from None
    valid_readings = [reading for reading in (day_first, month_first) if all(reading.values())]
    if not valid_readings or valid_readings[0] != valid_readings[-1]:
        cell = next(cell for cell in day_first if day_first[cell] != month_first[cell])
        raise SedlmError(f"{locations[cell]}: the order of day and month in {cell!r} is ambiguous; {_ISO_ADVICE}")
    return times | valid_readings[0]


def _parse_spreadsheet_time(cell: str, date_formats: tuple[str, ...]) -> datetime | None:
    match = _SPREADSHEET_TIME.fullmatch(cell)
    if not match:
        return None
    hour = int(match["hour"])
    if match["period"]:
        hour = hour % 12 + 12 * (match["period"].upper() == "PM")
    for date_format in date_formats:
        try:
            date = datetime.strptime(re.sub("[.-]", "/", match["date"]), date_format)
            return date.replace(hour=hour, minute=int(match["minute"]), second=int(match["second"] or "0"))
        except ValueError:
            continue
    return None
