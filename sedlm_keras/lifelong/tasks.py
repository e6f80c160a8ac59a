"""Reads an experiment's tasks: a table of filename, label and task, or a directory of `label_task_take` files."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sedlm_keras.annotations.columns import find_clip_columns
from sedlm_keras.annotations.fields import clean_label, unescape_formula
from sedlm_keras.annotations.rows import read_rows
from sedlm_keras.audio.discovery import find_audio_files
from sedlm_keras.datasets.pairing import AudioFileResolver
from sedlm_keras.errors import SedlmError

LabelsByTask = dict[str, dict[Path, str]]  # task name -> clip path -> label


class _ClipEntry(NamedTuple):
    path: Path
    label: str
    task: str


def read_tasks(source: Path) -> LabelsByTask:
    """Returns the tasks of a table in order of first occurrence, or those of a directory sorted by name."""
    entries = sorted(_parse_filenames(source), key=lambda entry: entry.task) if source.is_dir() else _read_table(source)
    tasks: LabelsByTask = {}
    assignments: dict[Path, tuple[str, str]] = {}
    for entry in entries:
        # Duplicate rows are merged by resolved path, so that no clip is in both the training and the test split.
        path = entry.path.resolve()
        label = clean_label(entry.label)
        task = clean_label(entry.task)
        if assignments.setdefault(path, (label, task)) != (label, task):
            raise SedlmError(f"{source}: lists {entry.path} with two labels or tasks")
        tasks.setdefault(task, {})[path] = label
    if not tasks:
        raise SedlmError(f"{source}: lists no clips")
    return tasks


def _parse_filenames(directory: Path) -> Iterator[_ClipEntry]:
    for path in find_audio_files(directory):
        parts = path.stem.split("_")
        if len(parts) != 3 or not all(parts):
            raise SedlmError(
                f"{path}: is not named label_task_take; rename it, or give a table of filename, label, task"
            )
        yield _ClipEntry(path, label=parts[0], task=parts[1])


def _read_table(table: Path) -> Iterator[_ClipEntry]:
    rows = read_rows(table, find_clip_columns)[0]
    headers = [
        (index, cells, columns) for index, (_, cells) in enumerate(rows) if (columns := find_clip_columns(cells))
    ]
    if not headers:
        raise SedlmError(f"{table}: needs a header with one column each of filename, label and task")
    header_index, header, columns = headers[0]
    resolver = AudioFileResolver()
    for line_number, cells in rows[header_index + 1 :]:
        if cells == header:
            continue
        filename, label, task = (unescape_formula(cells[column]) if column < len(cells) else "" for column in columns)
        if not (filename and label and task) or "\n" in label + task or any(cells[len(header) :]):
            raise SedlmError(f"{table}, line {line_number}: expected a filename, a label and a task; received {cells}")
        if not (path := resolver.find_table_audio(table, filename)):
            raise SedlmError(f"{table}, line {line_number}: no audio file {table.parent / filename}")
        yield _ClipEntry(path, label, task)
