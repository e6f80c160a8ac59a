"""ELAN's .eaf documents and tab-delimited exports.

Overlapping events need separate tiers in ELAN, so all tiers are read unless `tier` selects one. A tier whose
annotations are all empty gives them its name as the label.
"""

import logging
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from sedlm_keras.annotations.columns import LABEL_KEYS, find_label_key, is_measurement, list_unassigned_keys
from sedlm_keras.annotations.fields import create_event
from sedlm_keras.annotations.records import AnnotationFile, ReadOptions, RecordingAnnotation, translate_parse_errors
from sedlm_keras.annotations.table import FILENAME, LABEL, Table
from sedlm_keras.audio.discovery import is_audio
from sedlm_keras.errors import SedlmError, format_list
from sedlm_keras.events import Event
from sedlm_keras.files import read_text

log = logging.getLogger(__name__)
_ONSET_KEYS = ("begintimessmsec", "begintimehhmmssms", "begintimemsec")


def _select_tiers(path: Path, tiers: Sequence[str], default_tiers: Sequence[str], tier: str | None) -> Sequence[str]:
    if tier and tier not in tiers:
        raise SedlmError(f"{path}: no tier {tier!r}; pick one with `tier` from: {format_list(tiers)}")
    if not tier and len(tiers) > 1:
        log.info(
            "Reading the ELAN tiers %s, of: %s. `tier` selects one.", format_list(default_tiers), format_list(tiers)
        )
    return [tier] if tier else default_tiers


def _fill_empty_tiers(tiers: Sequence[str], labels: Sequence[str]) -> list[str]:
    labeled_tiers = {tier for tier, label in zip(tiers, labels, strict=True) if label}
    return [label if tier in labeled_tiers else tier for tier, label in zip(tiers, labels, strict=True)]


def convert_table(table: Table, options: ReadOptions) -> Table:
    """Converts an export with a tier column, or with a column for each tier."""
    table = _convert_document_columns(table, options)
    if "tier" in table.columns and table.line_numbers:
        tiers = list(dict.fromkeys(table.columns["tier"]))
        selected_tiers = _select_tiers(table.path, tiers, tiers, options.tier)
        table = table.select_rows([index for index, tier in enumerate(table.columns["tier"]) if tier in selected_tiers])
        labels = table.get_column(find_label_key(table, options.label_column))
        return table.set_columns({LABEL: _fill_empty_tiers(table.columns["tier"], labels)})
    if not table.find_key(*_ONSET_KEYS) or options.label_column:
        return table
    keys_by_tier = {table.names[key]: key for key in list_unassigned_keys(table)}
    text_tiers = [
        tier for tier, key in keys_by_tier.items() if key in LABEL_KEYS or not is_measurement(table.columns[key])
    ]
    selected_tiers = _select_tiers(table.path, list(keys_by_tier), text_tiers, options.tier)
    if not selected_tiers:
        return table
    rows = zip(*(table.columns[keys_by_tier[tier]] for tier in selected_tiers), strict=True)
    return table.expand_labels([[label for label in labels if label] for labels in rows])


def _convert_document_columns(table: Table, options: ReadOptions) -> Table:
    """An export of several documents names each row's .eaf file, which is named after its recording."""
    first_cells = {key: "".join(table.columns.get(key, [])[:1]) for key in ("filepath", "file", "filename")}
    keys = [key for key, cell in first_cells.items() if cell.lower().endswith(".eaf")]
    if not keys:
        return table
    names = [cell.rpartition(".")[0] for cell in table.columns[keys[0]]]
    table = table.drop_columns(*keys)
    return table if len(set(names)) == 1 and options.find_audio("") else table.set_columns({FILENAME: names})


def read_eaf(path: Path, options: ReadOptions) -> AnnotationFile:
    """Reads `options.tier`, or all tiers without a parent."""
    with translate_parse_errors(path, "ELAN file", ElementTree.ParseError):
        document = ElementTree.fromstring(read_text(path))
        if document.tag != "ANNOTATION_DOCUMENT":
            raise ValueError(f"the root element is {document.tag}")
        name, origin_ms = _find_media(document, options)
        tiers = {tier.attrib["TIER_ID"]: tier for tier in document.iter("TIER")}
        independent_tiers = [tier_id for tier_id, tier in tiers.items() if "PARENT_REF" not in tier.attrib]
        selected_tiers = _select_tiers(path, list(tiers), independent_tiers, options.tier)
        events = _read_events(path, document, [tiers[tier_id] for tier_id in selected_tiers], origin_ms)
    return AnnotationFile(path, {name: RecordingAnnotation(events)})


def _find_media(document: ElementTree.Element, options: ReadOptions) -> tuple[str, float]:
    """The name of the linked audio, empty if a recording is paired with the file, and its time origin in ms."""
    for descriptor in document.iter("MEDIA_DESCRIPTOR"):
        urls = [unquote(descriptor.get(key, "")).removeprefix("file://") for key in ("RELATIVE_MEDIA_URL", "MEDIA_URL")]
        if any(is_audio(Path(url)) for url in urls):
            names = (name for name in ("", *urls) if options.find_audio(name))
            return next(names, ""), float(descriptor.get("TIME_ORIGIN", 0))
    return "", 0


def _read_events(
    path: Path, document: ElementTree.Element, tiers: list[ElementTree.Element], origin_ms: float
) -> list[Event]:
    times_ms = {slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE") for slot in document.iter("TIME_SLOT")}
    annotations_by_id = {element.get("ANNOTATION_ID"): element for element in document.iterfind("TIER/ANNOTATION/*")}

    def get_seconds(annotation: ElementTree.Element, slot_attribute: str) -> float:
        if parent_id := annotation.get("ANNOTATION_REF"):
            return get_seconds(annotations_by_id[parent_id], slot_attribute)
        time_ms = times_ms[annotation.attrib[slot_attribute]]
        if time_ms is None:
            raise SedlmError(f"{path}, annotation {annotation.get('ANNOTATION_ID')}: not aligned to a time")
        return (float(time_ms) + origin_ms) / 1000

    tier_ids = {annotation: tier.attrib["TIER_ID"] for tier in tiers for annotation in tier.iterfind("ANNOTATION/*")}
    values = [annotation.findtext("ANNOTATION_VALUE", "").strip() for annotation in tier_ids]
    return [
        create_event(
            f"{path}, annotation {annotation.get('ANNOTATION_ID')}",
            get_seconds(annotation, "TIME_SLOT_REF1"),
            get_seconds(annotation, "TIME_SLOT_REF2"),
            label,
        )
        for annotation, label in zip(tier_ids, _fill_empty_tiers(list(tier_ids.values()), values), strict=True)
    ]
