"""Arguments and options that several commands share."""

import os
import sys
import time
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

START_TIME = time.monotonic()
DATA_HELP = "Give a table of events, an annotation file, or a directory of recordings with their annotation files."


class BackendName(StrEnum):
    TENSORFLOW = "tensorflow"
    JAX = "jax"
    TORCH = "torch"


def _select_backend(name: BackendName | None) -> None:
    if name:
        os.environ["KERAS_BACKEND"] = name
    if os.environ.get("KERAS_BACKEND") in (BackendName.JAX, BackendName.TORCH):
        # Keras would import TensorFlow only to seed it, which costs seconds and 0.4 GB. None blocks the import.
        sys.modules.setdefault("tensorflow", None)  # type: ignore[arg-type]


Data = Annotated[Path, Argument(help=DATA_HELP, show_default=False)]
RunDirectory = Annotated[Path, Argument(help="Give the run directory that train wrote.", show_default=False)]
RunOrExport = Annotated[
    Path, Argument(help="Give the run directory that train wrote, or an ONNX export.", show_default=False)
]
OutputDirectory = Annotated[Path, Option(metavar="DIR", help="Write into this directory.", show_default=False)]
Backend = Annotated[
    BackendName | None,
    Option(
        callback=_select_backend,
        help="Use this Keras backend. By default, Keras chooses it for training, and ONNX Runtime detects.",
    ),
]
Validation = Annotated[Path | None, Option(help="Validate on this data. By default, recordings are held out of TRAIN.")]
Negatives = Annotated[
    list[Path] | None,
    Option(
        metavar="AUDIO", help="Train on this file or directory as holding none of the classes. This can be repeated."
    ),
]
Preset = Annotated[
    str,
    Option(
        metavar="PRESET|FILE", help="Use a settings file, or a preset such as default, live, cbrnn, ctc, nmf or paper."
    ),
]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Override a setting. This option can be repeated.")
]
LabelColumn = Annotated[str | None, Option(help="Read the labels from this column.")]
Tier = Annotated[
    str | None, Option(help="Read this annotation tier. Default: Praat's first interval tier, or all of ELAN's.")
]
MaxMinutes = Annotated[
    float | None, Option(help="Limit the whole command to this many minutes. The schedules adapt to the limit.")
]
Seed = Annotated[int | None, Option(help="Use this random seed. The default is 0.")]
StartFrom = Annotated[
    Path | None, Option("--from", metavar="RUN", help="Fine-tune this run, with its front end and its weights.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what an earlier command wrote to --out.")]
OverwriteFiles = Annotated[
    bool,
    Option("--overwrite", help="Also replace files that are not unedited output. Inputs and runs are never replaced."),
]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Collar = Annotated[
    float | None, Option(help="Allow onsets and offsets to differ by this many seconds. The default is 0.2.")
]
Sensitivity = Annotated[float, Option(min=0, max=1, help="Values above 0.5 raise recall and lower precision.")]
MinConfidence = Annotated[
    float | None,
    Option(metavar="P", help="Drop detections of confidence below P, unless --thresholds lists their label."),
]
Thresholds = Annotated[
    Path | None, Option(metavar="FILE", help="Drop detections below their class's min_confidence in this table.")
]


def build_overrides(
    assignments: list[str] | None,
    label_column: str | None = None,
    tier: str | None = None,
    start_from: Path | None = None,
) -> dict[str, Any]:
    """The settings, by dotted key, from `--set` and from the options that stand for one setting each."""
    from sedlm_keras.settings.loading import parse_overrides

    values = {
        "data.label_column": label_column,
        "data.tier": tier,
        "training.start_from": start_from and str(start_from),
    }
    return parse_overrides(assignments or []) | {key: value for key, value in values.items() if value}
