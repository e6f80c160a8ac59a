"""The format and the paths of `detect`'s outputs, and how its tables refer to recordings."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Final, Literal

from sedlm_keras.annotations import WORKBOOK_SUFFIXES
from sedlm_keras.annotations.parquet import PARQUET_SUFFIX, is_parquet
from sedlm_keras.annotations.writers import OutputFormat
from sedlm_keras.audio.discovery import is_audio
from sedlm_keras.errors import SedlmError
from sedlm_keras.outputs.files import is_stream
from sedlm_keras.outputs.guard import resolve_links
from sedlm_keras.survey.sites import name_directories
from sedlm_keras.survey.tables import get_recordings_path

SURVEY: Final = "survey"
TableFormat = OutputFormat | Literal["survey"]
FORMATS: dict[str, TableFormat] = {**{str(name): name for name in OutputFormat}, SURVEY: SURVEY}
FORMATS_BY_SUFFIX = {".json": OutputFormat.JSON, PARQUET_SUFFIX: SURVEY}


@dataclass(frozen=True)
class Destination:
    """Where the events go. `path` is None for standard output.

    With `table_suffix`, `path` is a directory that gets a table with that suffix for each recording.
    """

    path: Path | None
    table_format: TableFormat
    table_suffix: str | None = None

    @property
    def has_channel_column(self) -> bool:
        return self.table_format not in (OutputFormat.DCASE, OutputFormat.AUDACITY)

    @property
    def recordings_path(self) -> Path | None:
        """The path of a survey's table of recordings. A stream has none."""
        if self.table_format == SURVEY and self.path and not is_stream(self.path):
            return get_recordings_path(self.path)
        return None

    @property
    def shared_paths(self) -> list[Path]:
        """The files that hold all recordings."""
        return [] if self.table_suffix else [path for path in (self.path, self.recordings_path) if path]

    @property
    def progress_log_path(self) -> Path | None:
        """A path in a directory to which the command writes anyway. A stream has none."""
        if self.path is None or is_stream(self.path):
            return None
        if self.table_suffix:
            return self.path / ".detect.progress"
        target = resolve_links(self.path)
        return target.with_name(f".{target.name}.progress")

    def get_table_path(self, stem: Path) -> Path | None:
        """The path of one recording's own table, if it has one."""
        return self.path / f"{stem}{self.table_suffix}" if self.path and self.table_suffix else None


def create_destination(out: Path | None, format_name: str | None, recording_count: int) -> Destination:
    """Without `format_name`, the extension of `out` implies the format."""
    name = format_name or FORMATS_BY_SUFFIX.get(out.suffix.lower() if out else "", OutputFormat.DCASE)
    table_format = FORMATS.get(name.lower())
    if table_format is None:
        raise SedlmError(f"`format` must be one of {', '.join(FORMATS)}; received {name!r}")
    if out and is_parquet(out) and table_format != SURVEY:
        raise SedlmError(f"{out}: Parquet holds only `format='survey'`; received `format={name}`")
    if out and out.suffix.lower() in WORKBOOK_SUFFIXES:
        raise SedlmError(f"{out}: workbooks are not supported; a spreadsheet opens an `out` that ends in .csv")
    suffix = table_format.suffix_per_recording if isinstance(table_format, OutputFormat) else None
    if suffix and (recording_count > 1 or (out and out.is_dir())):
        if not out or (out.exists() and not out.is_dir()):
            raise SedlmError(f"`format={table_format}` writes a file for each recording, so `out` must be a directory")
        return Destination(out, table_format, suffix)
    if out and (out.is_dir() or is_audio(out)):
        raise SedlmError(f"{out}: is a directory or an audio file, but `out` must name a table")
    return Destination(out, table_format)


def create_output_stems(audio_paths: Sequence[Path]) -> list[Path]:
    """Each recording's path under the common ancestor of all, without its extension unless two would then be equal."""
    directory_names = name_directories([path.parent for path in audio_paths])
    names = [directory_names[path.parent] / path.name for path in audio_paths]
    stems = [name.with_suffix("") for name in names]
    return stems if len(set(stems)) == len(stems) else names


def get_recording_name(audio_path: Path, table_path: Path | None) -> str:
    """The name by which a reader of the table at `table_path` finds `audio_path`. None is standard output."""
    if table_path is None or is_stream(table_path) or audio_path.is_absolute():
        return audio_path.as_posix()
    absolute_path = get_absolute_path(audio_path)
    if table_path.is_symlink():  # the table can be opened from two directories
        return absolute_path.as_posix()
    try:
        # The operating system resolves ".." from the real directory, not from a link to it.
        return Path(os.path.relpath(absolute_path, resolve_links(table_path.parent))).as_posix()
    except ValueError:  # another drive on Windows
        return absolute_path.as_posix()


def get_absolute_path(audio_path: Path) -> Path:
    """Keeps the names of symbolic links, unless `audio_path` has a ".." that may follow one."""
    return resolve_links(audio_path.parent) / audio_path.name if ".." in audio_path.parts else audio_path.absolute()
