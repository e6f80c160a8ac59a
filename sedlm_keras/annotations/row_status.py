"""Which rows of a table are ground truth, from its validity and confidence columns."""

import re
from dataclasses import replace

from sedlm_keras.annotations.columns import LABEL_KEYS
from sedlm_keras.annotations.fields import is_time, parse_time
from sedlm_keras.annotations.records import Origin, Status
from sedlm_keras.annotations.table import STATUS, Table, normalize_name
from sedlm_keras.errors import SedlmError

CONFIDENCE_KEYS = ("confidence", "confidencescore", "conf", "score", "probability", "prob", "detprob", "classprob")
MIN_CONFIDENCE = 0.5
MAX_RATING = 10  # A confidence column with larger values holds percentages.
# Our detections have passed a calibrated threshold, which may be below `MIN_CONFIDENCE`.
MIN_OWN_CONFIDENCE = 0.1

_TRUE_VALUES = ("y", "yes", "t", "true", "1", "1.0")
_FALSE_VALUES = ("n", "no", "f", "false", "0", "0.0", "-1")
_UNKNOWN_VALUES = ("?", "u", "unk", "unknown", "unsure", "uncertain", "maybe", "m", "na", "nan", "pending")
_VERDICTS = {
    **dict.fromkeys(("ok", "valid", "correct", "tp", "accept", "accepted", "confirmed", "keep"), Status.ACCEPTED),
    **dict.fromkeys(("invalid", "incorrect", "wrong", "fp", "reject", "rejected", "discard"), Status.REJECTED),
}
_LEGEND = "(yn|yesno|yorn|10|01|tf|truefalse)?"  # as in "Valid (1/0)"
_VALIDITY_KEY = re.compile(
    r"(is|manual(ly)?)?(valid(ity|ated|ation)?|correct|verified|verification|confirmed|keep|accept(ed)?|truepositive|tp)"
    + _LEGEND
)
_REJECTION_KEY = re.compile(r"(is)?(invalid|incorrect|falsepositive|fp|reject(ed)?|exclude|discard)" + _LEGEND)
_REVIEW_KEY = re.compile(r"(is)?(review(ed)?|checked|status|verdict|decision)" + _LEGEND)


def _holds_verdicts(table: Table, key: str) -> bool:
    """Whether the column `key`, whatever its name, holds only words such as TP and FP, and rejects some row."""
    if key not in table.names or key in LABEL_KEYS:
        return False
    values = {cell.casefold() for cell in set(table.columns[key])} - {"", *_UNKNOWN_VALUES}
    return values <= _VERDICTS.keys() and Status.REJECTED in map(_VERDICTS.get, values)


def _get_status_mapping(table: Table, key: str) -> dict[str, Status] | None:
    """The status that each value of the column `key` stands for, or None if it is no validity column."""
    if _VALIDITY_KEY.fullmatch(key):
        statuses = (Status.ACCEPTED, Status.REJECTED, Status.UNCERTAIN)
    elif _REJECTION_KEY.fullmatch(key):
        statuses = (Status.REJECTED, Status.ACCEPTED, Status.ACCEPTED)
    elif _REVIEW_KEY.fullmatch(key) or _holds_verdicts(table, key):
        statuses = (Status.ACCEPTED, Status.UNCERTAIN, Status.UNCERTAIN)
    else:
        return None
    true_status, false_status, empty_status = statuses
    return {
        **_VERDICTS,
        **dict.fromkeys(_TRUE_VALUES, true_status),
        **dict.fromkeys(_FALSE_VALUES, false_status),
        **dict.fromkeys(_UNKNOWN_VALUES, Status.UNCERTAIN),
        "": empty_status,
    }


def apply_validity_columns(table: Table, label_column: str | None) -> Table:
    """Replaces the columns in which a reviewer accepted or rejected rows with the `STATUS` column."""
    status_columns = [[Status(cell or Status.ACCEPTED) for cell in table.get_column(STATUS)]]
    validity_keys = []
    for key, column in table.columns.items():
        mapping = _get_status_mapping(table, key)
        if not mapping or not any(column) or key == normalize_name(label_column or ""):
            continue
        invalid_index = next((index for index, cell in enumerate(column) if cell.casefold() not in mapping), None)
        if invalid_index is None:
            validity_keys.append(key)
            status_columns.append([mapping[cell.casefold()] for cell in column])
        elif not _REVIEW_KEY.fullmatch(key):  # A column of that name may hold a reviewer's initials, or a date.
            raise SedlmError(
                f"{table.get_location(invalid_index)}: the column {table.names[key]!r} must hold y, n, ? or nothing; "
                f"received {column[invalid_index]!r}. Rename the column if it does not mark the valid rows"
            )
    if not validity_keys:
        return table
    statuses = [max(row_statuses, key=list(Status).index) for row_statuses in zip(*status_columns, strict=True)]
    return replace(table.drop_columns(*validity_keys).set_columns({STATUS: statuses}), origin=Origin.REVIEWED)


def parse_confidences(table: Table) -> list[float | None]:
    """The confidence of each row. All are None if the column holds ratings or scores outside [0, 1]."""
    key = table.find_key(*CONFIDENCE_KEYS)
    column = table.get_column(key)
    if key is None:
        return [None] * len(column)
    is_percentage = "%" in table.names.get(key, "") or any(cell.endswith("%") for cell in column)
    cells = [cell.rstrip("% ") for cell in column]
    values = [parse_time(cell) if is_time(cell) else None for cell in cells]
    is_percentage |= key != "score" and max(filter(None, values), default=0) > MAX_RATING
    confidences = [value and value / 100 for value in values] if is_percentage else values
    are_probabilities = all(0 <= confidence <= 1 for confidence in confidences if confidence is not None)
    return confidences if are_probabilities else [None] * len(column)


def infer_origin(confidences: list[float | None]) -> Origin:
    """A detector gives most rows a fractional confidence, whereas an annotator is certain of most."""
    fractional_count = sum(confidence is not None and 0 < confidence < 1 for confidence in confidences)
    return Origin.OTHER_DETECTOR if 2 * fractional_count > len(confidences) else Origin.MANUAL


def confidence_to_status(confidence: float | None, origin: Origin) -> Status:
    min_confidence = MIN_OWN_CONFIDENCE if origin == Origin.OWN_DETECTOR else MIN_CONFIDENCE
    return Status.UNCERTAIN if confidence is not None and confidence < min_confidence else Status.ACCEPTED
