"""The options, results and errors that all annotation readers share."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from pathlib import Path

from sedlm_keras.errors import SedlmError
from sedlm_keras.events import Event, Span

Annotations = dict[str, list[Event]]
NO_TIME = -1.0  # The onset of an event of which only the order is known. Its offset is its line number.
_STRUCTURE_ERRORS: tuple[type[Exception], ...] = (LookupError, TypeError, ValueError, AttributeError, RecursionError)


class UnknownFormatError(SedlmError):
    """The file is in no supported annotation format, as opposed to being a malformed annotation file."""


class MissingLabelColumnError(SedlmError):
    """The table has a header, but no column named `label_column`."""


class Origin(Enum):
    """What produced the events of a file."""

    MANUAL = auto()
    REVIEWED = auto()
    OWN_DETECTOR = auto()
    OTHER_DETECTOR = auto()


class Status(StrEnum):
    """Whether a row is ground truth. The time of an uncertain row is unannotated; a rejected row is no event."""

    ACCEPTED = auto()
    UNCERTAIN = auto()
    REJECTED = auto()


@dataclass(frozen=True)
class ReadOptions:
    """`find_audio` returns the audio file for a recording's name, and for "" the one paired with the file."""

    label_column: str | None = None
    tier: str | None = None
    find_audio: Callable[[str], Path | None] = lambda name: None


@dataclass
class RecordingAnnotation:
    """What a file states about one recording. The end of an unannotated span may be infinite."""

    events: list[Event] = field(default_factory=list)
    uncertain_events: list[Event] = field(default_factory=list)
    unannotated_spans: list[Span] = field(default_factory=list)
    rejected_count: int = 0

    @property
    def all_events(self) -> list[Event]:
        return self.events + self.uncertain_events

    def add_event(self, event: Event, status: Status) -> None:
        if status == Status.REJECTED:
            self.rejected_count += 1
        else:
            (self.events if status == Status.ACCEPTED else self.uncertain_events).append(event)


@dataclass(frozen=True)
class AnnotationFile:
    """`has_label_column` is whether the file has the column that `ReadOptions.label_column` names."""

    path: Path
    recordings: dict[str, RecordingAnnotation]
    origin: Origin = Origin.MANUAL
    has_label_column: bool = False


def merge_annotations(annotations: Iterable[RecordingAnnotation]) -> RecordingAnnotation:
    merged = RecordingAnnotation()
    for annotation in annotations:
        merged.events += annotation.events
        merged.uncertain_events += annotation.uncertain_events
        merged.unannotated_spans += annotation.unannotated_spans
        merged.rejected_count += annotation.rejected_count
    return merged


@contextmanager
def translate_parse_errors(path: Path, format_name: str, *error_types: type[Exception]) -> Iterator[None]:
    """Raises the errors of a document with an unexpected structure, and `error_types`, as SedlmError."""
    try:
        yield
    except _STRUCTURE_ERRORS + error_types as error:
        raise SedlmError(f"{path}: not a valid {format_name} ({type(error).__name__}: {error})") from error
