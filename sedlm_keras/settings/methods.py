"""The registry of methods: which feature extractor, model and objective each value of `method` combines."""

from dataclasses import dataclass
from typing import Literal

MethodName = Literal["sedlm", "cbrnn", "ctc", "nmf"]
Monitor = Literal["val_average_precision", "val_f1", "val_error_rate", "val_loss", "val_token_error_rate"]


@dataclass(frozen=True)
class MethodSpec:
    extractor: Literal["mel", "stft"]
    model: Literal["sedlm", "bilstm", "nmf"]
    objective: Literal["frame", "ctc"]

    @property
    def is_neural(self) -> bool:
        return self.model != "nmf"

    @property
    def needs_timestamps(self) -> bool:
        """False if the order of the events is enough to train on."""
        return self.objective == "frame"

    @property
    def monitors(self) -> tuple[Monitor, ...]:
        """The valid values of `training.monitor`. The first is the default."""
        if self.objective == "ctc":
            return ("val_token_error_rate",)
        return ("val_average_precision", "val_f1", "val_error_rate", "val_loss")


METHODS: dict[MethodName, MethodSpec] = {
    "sedlm": MethodSpec(extractor="mel", model="sedlm", objective="frame"),
    "cbrnn": MethodSpec(extractor="mel", model="bilstm", objective="frame"),
    "ctc": MethodSpec(extractor="mel", model="bilstm", objective="ctc"),
    "nmf": MethodSpec(extractor="stft", model="nmf", objective="frame"),
}
