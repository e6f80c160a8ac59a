"""Identification of the time and label columns of a table with a header."""

import logging
import re
from collections.abc import Collection
from enum import Enum, auto

from sedlm_keras.annotations.fields import MISSING_VALUES
from sedlm_keras.annotations.records import MissingLabelColumnError
from sedlm_keras.annotations.table import LABEL, Column, Table, normalize_name
from sedlm_keras.errors import SedlmError, format_list

log = logging.getLogger(__name__)


class TimeUnit(Enum):
    SECONDS = auto()
    MILLISECONDS = auto()
    SAMPLES = auto()


_UNIT_SUFFIXES = {
    TimeUnit.SECONDS: ("", "ssmsec", "hhmmssms", "hhmmss", "mmss"),
    TimeUnit.MILLISECONDS: ("ms", "msec", "milliseconds"),
    TimeUnit.SAMPLES: ("sample", "samples", "ind"),
}


def _combine_with_units(*keys: str) -> dict[str, TimeUnit]:
    return {key + suffix: unit for unit, suffixes in _UNIT_SUFFIXES.items() for suffix in suffixes for key in keys}


# Column keys, as `normalize_name` returns them. Earlier keys take precedence.
ONSET_KEYS = _combine_with_units(
    "onset", "eventonset", "onsettime", "begintime", "starttime", "start", "begin", "tmin", "xmin", "from"
)
OFFSET_KEYS = _combine_with_units(
    "offset", "eventoffset", "offsettime", "endtime", "stoptime", "end", "stop", "tmax", "xmax", "to"
)
DURATION_KEYS = _combine_with_units("duration", "deltatime", "length", "dur")
FILENAME_KEYS = (
    "beginpath", "beginfile", "filename", "file", "filepath", "path", "audiofile", "audiofilename", "audiopath",
    "audio", "recording", "wav", "wavfile", "soundfile", "soundfiles", "fname", "infile", "notatedpath",
)  # fmt: skip
SPECIES_KEYS = ("commonname", "scientificname", "speciescode")
LABEL_KEYS = (
    "eventlabel", "label", "labels", "annotation", "annotations", "class", "classname", "eventclass", "event",
    "eventtype", "species", "category", "tag", "sound", "call", "calltype", "syllable", *SPECIES_KEYS,
)  # fmt: skip
DIRECTORY_KEYS = ("indir", "directory", "dir", "folder", "subfolder", "subdirectory")
_METADATA_KEY = re.compile(
    r"view|channel|(low|high|delta|peak|center)freq.*|scene(label)?|notes?|comments?|index|selection"
)
PROVENANCE_KEY = re.compile(
    r"annotator|observer|reviewer|analyst|participant|author|user|site|location|station|recorder|tier|.*(date|path)"
)
_MEASUREMENT = re.compile(
    r"[-+<>~]?[\d.,:/ -]*(e[-+]?\d+)?( ?(%|k?hz|db|m?s))?|[-+]?(inf|infinity|∞)|yes|no|true|false"
)


def is_header(cells: list[str]) -> bool:
    """Whether `cells` name the time columns, or only a filename and a label.

    A table without time columns may have no column of unknown meaning, since that column might hold the times.
    """
    keys = {normalize_name(cell) for cell in cells}
    if sum(not keys.isdisjoint(time_keys) for time_keys in (ONSET_KEYS, OFFSET_KEYS, DURATION_KEYS)) >= 2:
        return True
    other_keys = [key for key in keys if key and key not in FILENAME_KEYS and not _METADATA_KEY.fullmatch(key)]
    return not keys.isdisjoint(FILENAME_KEYS) and len(other_keys) == 1 and other_keys[0] in LABEL_KEYS


def find_clip_columns(header: list[str]) -> tuple[int, int, int] | None:
    """The indices of the filename, label and task columns, or None if `header` is not that of a table of clips."""
    keys = [normalize_name(name) for name in header]
    filename_key = next((key for key in FILENAME_KEYS if key in keys), None)
    label_keys = [key for key in keys if key == "label"] or [key for key in keys if key in LABEL_KEYS]
    if filename_key and len(label_keys) == 1 and keys.count("task") == 1:
        return keys.index(filename_key), keys.index(label_keys[0]), keys.index("task")
    return None


def find_filled_key(table: Table, keys: Collection[str]) -> str | None:
    """The first of `keys` whose column has a value, or else the first that the table has."""
    present_keys = [key for key in keys if key in table.columns]
    return next((key for key in present_keys if any(table.columns[key])), table.find_key(*present_keys))


def list_unassigned_keys(table: Table) -> list[str]:
    """The keys of the non-empty columns that hold no times, filenames or known metadata."""
    assigned_keys = (ONSET_KEYS, OFFSET_KEYS, DURATION_KEYS, FILENAME_KEYS, DIRECTORY_KEYS)
    return [
        key
        for key, column in table.columns.items()
        if key in table.names
        and any(column)
        and not any(key in keys for keys in assigned_keys)
        and not _METADATA_KEY.fullmatch(key)
    ]


def is_measurement(column: Column) -> bool:
    """Whether most values of `column` are numbers, dates, times or booleans."""
    values = [cell.casefold() for cell in column if cell.casefold() not in MISSING_VALUES]
    return 2 * sum(bool(_MEASUREMENT.fullmatch(value)) for value in values) > len(values) or not any(column)


def find_label_key(table: Table, label_column: str | None) -> str | None:
    """The key of the label column. None only for an empty table, or for Raven selections without annotations."""
    if LABEL in table.columns:
        return LABEL
    header = format_list(table.names.values(), 20)
    if label_column:
        if normalize_name(label_column) not in table.columns:
            raise MissingLabelColumnError(f"{table.path}: no label column {label_column!r}; the columns are {header}")
        return normalize_name(label_column)
    keys = _list_label_candidates(table)
    if len(keys) > 1 and set(keys) <= set(SPECIES_KEYS):
        key = min(keys, key=SPECIES_KEYS.index)
        log.info("Reading the labels from the column %r. `label_column` selects another.", table.names[key])
        return key
    if len(keys) > 1:
        names = format_list(repr(table.names[key]) for key in keys)
        raise SedlmError(
            f"{table.path}: the labels could be in any of the columns {names}; pick one with `label_column`"
        )
    if not keys and table.line_numbers and "selection" not in table.columns:
        raise SedlmError(f"{table.path}: no label among the columns {header}; name it with `label_column`")
    return keys[0] if keys else None


def _list_label_candidates(table: Table) -> list[str]:
    if "eventlabel" in table.columns:
        return ["eventlabel"]
    known_keys = [key for key in table.columns if key in LABEL_KEYS]
    if known_keys:
        return [key for key in known_keys if any(table.columns[key])] or known_keys[:1]
    return [
        key
        for key in list_unassigned_keys(table)
        if not PROVENANCE_KEY.fullmatch(key) and not is_measurement(table.columns[key])
    ]
