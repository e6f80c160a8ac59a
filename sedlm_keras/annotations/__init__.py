"""Readers and writers of annotation files, with a module per format.

Events are keyed by the recording's name as the file gives it, or by the empty name if the file describes one recording
and does not name it.
"""

from pathlib import Path

from sedlm_keras.annotations.elan import read_eaf
from sedlm_keras.annotations.jams import read_jams
from sedlm_keras.annotations.json_events import read_json_events
from sedlm_keras.annotations.records import AnnotationFile, Annotations, ReadOptions, UnknownFormatError
from sedlm_keras.annotations.tables import read_table
from sedlm_keras.annotations.textgrid import read_textgrid

SUFFIXES = {".tsv", ".csv", ".txt", ".ann", ".lab", ".textgrid", ".jams", ".json", ".eaf"}
WORKBOOK_SUFFIXES = {".xlsx", ".xls", ".ods"}


def read_annotation_file(path: Path, options: ReadOptions) -> AnnotationFile:
    """Reads `path` in the format that its extension implies. An unknown extension is read as a table."""
    match path.suffix.lower():
        case ".textgrid":
            return read_textgrid(path, options.tier)
        case ".eaf":
            return read_eaf(path, options)
        case ".jams":
            return read_jams(path)
        case ".json":
            return read_json_events(path)
        case suffix if suffix in WORKBOOK_SUFFIXES:
            raise UnknownFormatError(f"{path}: workbooks are not supported; save the sheet as CSV")
        case _:
            return read_table(path, options)


def read_annotations(path: Path, *, label_column: str | None = None, tier: str | None = None) -> Annotations:
    """The events of each recording in `path`, uncertain ones included."""
    annotation_file = read_annotation_file(path, ReadOptions(label_column, tier))
    return {name: annotation.all_events for name, annotation in annotation_file.recordings.items()}
