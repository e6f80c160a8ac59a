"""The thresholds file, a table of `event_label` and `min_confidence`, and the rule that applies it to detections."""

import logging
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from sedlm_keras.annotations.fields import clean_label, is_time, parse_time, unescape_formula
from sedlm_keras.annotations.rows import format_table, read_rows
from sedlm_keras.annotations.table import create_table, normalize_name
from sedlm_keras.errors import SedlmError, format_list
from sedlm_keras.events import Event
from sedlm_keras.files import write_text
from sedlm_keras.outputs.files import write_output

logger = logging.getLogger(__name__)

HEADER = ("event_label", "min_confidence")
MAX_THRESHOLD = 1.0001  # Above every confidence, so it excludes the class.
_LABEL_KEYS = ("eventlabel", "label", "class", "species")
_THRESHOLD_KEYS = ("minconfidence", "minimumconfidence", "threshold")
ThresholdsSource = str | Path | Mapping[str, float] | None


def read_thresholds(path: Path) -> dict[str, float]:
    """Returns the minimum confidence of each label. A row with an empty `min_confidence` sets no threshold."""
    rows, _ = read_rows(path, _is_header)
    header_index = next((index for index, (_, cells) in enumerate(rows) if _is_header(cells)), None)
    if header_index is None:
        raise SedlmError(f"{path}: not a thresholds file: expected a header with {' and '.join(HEADER)}")
    header = rows[header_index][1]
    table = create_table(path, header, [row for row in rows[header_index + 1 :] if row[1] != header])
    labels = table.get_column(table.find_key(*_LABEL_KEYS))
    cells = table.get_column(table.find_key(*_THRESHOLD_KEYS))
    thresholds: dict[str, float] = {}
    for index, cell in enumerate(cells):
        if not cell:
            continue
        location = table.get_location(index)
        label = clean_label(unescape_formula(labels[index]))
        if not label:
            raise SedlmError(f"{location}: the event_label is empty")
        threshold = _parse_threshold(location, cell)
        if thresholds.setdefault(label, threshold) != threshold:
            raise SedlmError(f"{location}: {label!r} has two thresholds, {thresholds[label]:g} and {threshold:g}")
    return thresholds


def _is_header(cells: list[str]) -> bool:
    keys = set(map(normalize_name, cells))
    return not (keys.isdisjoint(_LABEL_KEYS) or keys.isdisjoint(_THRESHOLD_KEYS))


def _parse_threshold(location: str, cell: str) -> float:
    number = cell.removesuffix("%").strip()
    if is_time(number) and ":" not in number:
        threshold = round(parse_time(number) / 100, 12) if cell.endswith("%") else parse_time(number)
        if 0 <= threshold <= MAX_THRESHOLD:
            return threshold
    raise SedlmError(f"{location}: min_confidence must be a number from 0 to 1; received {cell!r}")


def format_thresholds(thresholds: Mapping[str, float], separator: str = ",") -> str:
    """The text of a thresholds file."""
    return format_table([HEADER, *((label, float(value)) for label, value in thresholds.items())], separator)


def write_thresholds(path: Path, thresholds: Mapping[str, float]) -> None:
    """Writes comma-separated values if `path` ends in .csv, and tab-separated values otherwise."""
    with write_output(path) as temporary_path:
        write_text(temporary_path, format_thresholds(thresholds, "," if path.suffix.lower() == ".csv" else "\t"))


@dataclass(frozen=True)
class ConfidenceFilter:
    """Keeps a detection whose confidence reaches its label's entry in `thresholds`, or else `min_confidence`."""

    min_confidence: float = 0.0
    thresholds: Mapping[str, float] = field(default_factory=dict)

    def get_threshold(self, label: str) -> float:
        return self.thresholds.get(label, self.min_confidence)

    def accepts(self, event: Event) -> bool:
        """An event without a confidence is an annotation, and is always kept."""
        return event.confidence is None or event.confidence >= self.get_threshold(event.label)

    def select_events(self, events: Iterable[Event]) -> list[Event]:
        return list(filter(self.accepts, events))

    def warn_of_labels(self, labels: Collection[str]) -> None:
        """Logs the thresholds that apply to none of the detector's `labels`, and those that exclude a class."""
        if unknown_labels := [label for label in self.thresholds if label not in labels]:
            logger.warning("`thresholds` has labels that match no class: %s.", format_list(unknown_labels))
        if excluded_labels := [label for label in labels if self.thresholds.get(label, 0.0) >= 1]:
            logger.warning(
                "`thresholds` is 1 or more for %s, so a lack of detections does not show absence.",
                format_list(excluded_labels, 20),
            )


def create_confidence_filter(min_confidence: float | None, thresholds: ThresholdsSource) -> ConfidenceFilter:
    """Validates a command's arguments. `thresholds` is the path of a thresholds file, or its content by label."""
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise SedlmError(f"`min_confidence` must be from 0 to 1; received {min_confidence}")
    if isinstance(thresholds, str | Path):
        thresholds = read_thresholds(Path(thresholds))
    for label, threshold in (thresholds or {}).items():
        if not 0 <= threshold <= MAX_THRESHOLD:
            raise SedlmError(f"`thresholds` must be from 0 to 1; received {threshold} for {label!r}")
    return ConfidenceFilter(0.0 if min_confidence is None else min_confidence, dict(thresholds or {}))
