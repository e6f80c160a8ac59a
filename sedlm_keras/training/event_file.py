"""TensorBoard event files, written without TensorFlow."""

import time
import uuid
from collections.abc import Mapping
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter


class EventFileWriter:
    """Appends each record at once, so that a killed process loses at most the last one."""

    def __init__(self, directory: Path) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self.path = directory / f"events.out.tfevents.{int(time.time())}.{uuid.uuid4().hex[:8]}"
        self._append_event(Event(wall_time=time.time(), file_version="brain.Event:2"))

    def _append_event(self, event: Event) -> None:
        with self.path.open("ab") as file:
            RecordWriter(file).write(event.SerializeToString())

    def write_summary(self, summary: Summary, step: int = 0) -> None:
        self._append_event(Event(wall_time=time.time(), step=step, summary=summary))

    def write_scalars(self, scalars: Mapping[str, float], step: int = 0) -> None:
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
        self.write_summary(Summary(value=values), step)

    def write_image(self, tag: str, png: bytes, step: int) -> None:
        self.write_summary(Summary(value=[Summary.Value(tag=tag, image=Summary.Image(encoded_image_string=png))]), step)
