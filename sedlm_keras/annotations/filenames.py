"""Identification of the recording that each row of a table belongs to."""

import logging
import re
from itertools import takewhile
from pathlib import Path

from sedlm_keras.annotations.columns import (
    DIRECTORY_KEYS,
    FILENAME_KEYS,
    LABEL_KEYS,
    OFFSET_KEYS,
    ONSET_KEYS,
    PROVENANCE_KEY,
    find_filled_key,
    is_measurement,
    list_unassigned_keys,
)
from sedlm_keras.annotations.fields import unescape_formula
from sedlm_keras.annotations.records import ReadOptions
from sedlm_keras.annotations.table import FILENAME, LABEL, Table, normalize_name
from sedlm_keras.audio.discovery import is_audio
from sedlm_keras.errors import format_list

log = logging.getLogger(__name__)
_RECORDING_KEY = re.compile(r"(?!endfile|profile|out).*(file|recording|audio|wav|video|media|^clip)(name|id|path)?")
_SITE_KEY = re.compile(r"(site|station|location|recorder|device|deployment)(name|id)?")
MAX_SAMPLED_VALUE_COUNT = 20


def resolve_filenames(table: Table, options: ReadOptions) -> Table:
    """Moves the names of the recordings, joined with their directory columns, to the `FILENAME` column."""
    key = find_filled_key(table, (FILENAME, *FILENAME_KEYS)) or _infer_filename_key(table, options)
    if key is None:
        return table
    names = [unescape_formula(cell) for cell in table.get_column(key)]
    return table.drop_columns(key).set_columns({FILENAME: _join_directories(table, names, options) if names else []})


def _join_directories(table: Table, names: list[str], options: ReadOptions) -> list[str]:
    """Recorders at different sites give their files the same names, so a site column can stand for the directory."""
    directory_keys = [key for key in DIRECTORY_KEYS if key in table.columns]
    keys = directory_keys or [key for key in table.columns if _SITE_KEY.fullmatch(key)][:1]
    if not keys:
        return names
    paths = [_join_path(parts) for parts in zip(*map(table.get_column, keys), names, strict=True)]
    has_paths = len(set(paths)) > len(set(names)) or options.find_audio(paths[0])
    is_name_found = options.find_audio(names[0])
    if directory_keys:
        return paths if has_paths or not is_name_found else names
    return paths if has_paths and not is_name_found else names


def _join_path(parts: tuple[str, ...]) -> str:
    return "/".join(part.rstrip("/\\") for part in parts if part) if parts[-1] else ""


def _infer_filename_key(table: Table, options: ReadOptions) -> str | None:
    """The column of an unknown name whose values identify recordings."""
    unassigned_keys = list_unassigned_keys(table)
    label_key = normalize_name(options.label_column or "")
    keys = [key for key in unassigned_keys if key != label_key and key not in LABEL_KEYS]
    values_by_key = {
        key: list(filter(None, dict.fromkeys(table.columns[key])))[:MAX_SAMPLED_VALUE_COUNT] for key in keys
    }
    text_keys = [key for key in unassigned_keys if not is_measurement(table.columns[key])]
    # If the labels are known and no recording is paired with the table, any other column may identify recordings.
    is_unpaired = keys and (label_key or table.find_key(LABEL, *LABEL_KEYS)) and not options.find_audio("")
    identifier_keys = [key for key in keys if is_unpaired and not PROVENANCE_KEY.fullmatch(key)]
    leading_keys = set(takewhile(lambda key: key not in ONSET_KEYS and key not in OFFSET_KEYS, table.names))
    for key, values in values_by_key.items():
        # The only text column holds the labels, even if recordings are named after them.
        may_hold_names = (
            _RECORDING_KEY.fullmatch(key)
            or (key in identifier_keys and key in leading_keys)
            or (key in text_keys and len(text_keys) > 1)
        )
        if may_hold_names and 2 * sum(bool(options.find_audio(value)) for value in values) > len(values):
            return key
    for key, values in values_by_key.items():
        has_audio_suffixes = 2 * sum(is_audio(Path(value)) for value in values) >= len(values)
        if has_audio_suffixes or (_RECORDING_KEY.fullmatch(key) and len(values) > 1):
            return key
    varying_keys = [key for key in identifier_keys if key in text_keys and len(values_by_key[key]) > 1]
    if varying_keys and varying_keys[0] in leading_keys:
        log.info("%s: reading the column %r as the names of recordings.", table.path, table.names[varying_keys[0]])
        return varying_keys[0]
    if varying_keys:
        message = "%s: read as one recording. If a column identifies recordings (%s), rename it to 'filename'."
        log.warning(message, table.path, format_list(repr(table.names[key]) for key in varying_keys))
    return None
