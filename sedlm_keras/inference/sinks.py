"""Writers of `detect`'s tables. They hold the events of one recording at a time."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import datetime
from itertools import chain
from pathlib import Path

from sedlm_keras.annotations.rows import remove_delimiters
from sedlm_keras.annotations.writers import OutputFormat, format_events
from sedlm_keras.files import escape_surrogates
from sedlm_keras.inference.destinations import Destination, get_absolute_path, get_recording_name
from sedlm_keras.inference.jobs import DetectionJob, Outcome
from sedlm_keras.inference.progress_log import RecordingResult
from sedlm_keras.survey.clock_times import read_start_time
from sedlm_keras.survey.tables import ERROR_COLUMN, EVENT_COLUMNS, RECORDING_COLUMNS, RecordingStatus
from sedlm_keras.survey.writing import Row, create_event_rows, get_separator, open_table, open_text_output

Outcomes = Iterable[tuple[DetectionJob, Outcome]]


def write_survey(destination: Destination, outcomes: Outcomes) -> None:
    """Writes the table of events and, unless that is a stream, the table of recordings."""
    with ExitStack() as stack:
        write_events = stack.enter_context(open_table(destination.path, EVENT_COLUMNS))
        recordings_path = destination.recordings_path
        recording_columns = (*RECORDING_COLUMNS, ERROR_COLUMN)
        write_recordings = recordings_path and stack.enter_context(open_table(recordings_path, recording_columns))
        for job, outcome in outcomes:
            filename = get_recording_name(job.audio_path, destination.path)
            if isinstance(outcome, RecordingResult):
                write_events(create_event_rows(filename, job.site, outcome.start_time, outcome.events))
            if write_recordings:
                write_recordings([_create_recording_row(filename, job, outcome)])


def _create_recording_row(filename: str, job: DetectionJob, outcome: Outcome) -> Row:
    if isinstance(outcome, RecordingResult):
        return (filename, job.site, _format_time(outcome.start_time), outcome.seconds, RecordingStatus.OK, None)
    cause = remove_delimiters(str(outcome).rpartition(f"{job.audio_path}: ")[2])
    return (filename, job.site, _format_time(read_start_time(job.audio_path)), None, RecordingStatus.FAILED, cause)


def _format_time(time: datetime | None) -> str | None:
    return time.isoformat() if time else None


def write_annotations(
    path: Path | None, output_format: OutputFormat, band_hz: tuple[float, float], outcomes: Outcomes
) -> None:
    """Writes to `path`, or to standard output if that is None. If every recording failed, nothing is written.

    `band_hz` bounds the selections of events that have no frequency bounds, where the format requires them.
    """

    def format_recording(job: DetectionJob, result: RecordingResult) -> str:
        is_raven = output_format is OutputFormat.RAVEN
        name = str(get_absolute_path(job.audio_path)) if is_raven else get_recording_name(job.audio_path, path)
        return format_events({name: result.events}, output_format, band_hz=band_hz, separator=get_separator(path))

    documents = (format_recording(job, outcome) for job, outcome in outcomes if isinstance(outcome, RecordingResult))
    first_document = next(documents, None)
    if first_document is None:
        return
    merge_documents = _merge_json_documents if output_format is OutputFormat.JSON else _merge_tables
    with open_text_output(path) as file:
        for text in merge_documents(first_document, documents):
            print(text, end="", file=file, flush=True)


def _merge_tables(first_table: str, other_tables: Iterable[str]) -> Iterator[str]:
    """Only the first table keeps its header."""
    return chain([first_table], (table.partition("\n")[2] for table in other_tables))


def _merge_json_documents(first_document: str, other_documents: Iterable[str]) -> Iterator[str]:
    """Concatenates the outermost arrays of the documents."""

    def find_items_end(document: str) -> int:
        return document.rindex("}", 0, document.rindex("]")) + 1

    end = find_items_end(first_document)
    yield escape_surrogates(first_document[:end])
    for document in other_documents:
        yield "," + escape_surrogates(document[document.index("[") + 1 : find_items_end(document)])
    yield first_document[end:]
