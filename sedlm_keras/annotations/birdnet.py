"""BirdNET's results, which it writes as CSV, as Raven or Kaleidoscope tables, or as Audacity labels."""

from dataclasses import replace

from sedlm_keras.annotations.columns import SPECIES_KEYS
from sedlm_keras.annotations.records import Origin, ReadOptions
from sedlm_keras.annotations.table import Table


def convert_table(table: Table, options: ReadOptions) -> Table:
    """Marks BirdNET's tables as detector output, even those without a row of fractional confidence."""
    species_column_count = sum(key in table.columns for key in SPECIES_KEYS)
    if species_column_count >= 2 and "confidence" in table.columns and table.origin is None:
        return replace(table, origin=Origin.OTHER_DETECTOR)
    return table


def is_placeholder(label: str, confidence: float | None) -> bool:
    """Whether a row is the "nocall" that BirdNET writes for audio without detections."""
    return confidence is not None and label.replace("_", ",").split(",")[0].casefold() == "nocall"
