"""Praat TextGrids."""

import logging
import math
from pathlib import Path

from sedlm_keras.annotations.fields import create_event
from sedlm_keras.annotations.records import AnnotationFile, RecordingAnnotation, translate_parse_errors
from sedlm_keras.errors import SedlmError, format_list
from sedlm_keras.files import read_text

log = logging.getLogger(__name__)


def read_textgrid(path: Path, tier_name: str | None) -> AnnotationFile:
    """Reads the tier `tier_name`, or the first interval tier.

    Empty intervals are the time between events. Time outside the tier's range is unannotated.
    """
    # A device that only detects does not install praatio.
    from praatio.utilities import textgrid_io
    from praatio.utilities.errors import PraatioException

    with translate_parse_errors(path, "TextGrid", PraatioException):
        tiers = textgrid_io.parseTextgridStr("\n".join(read_text(path).splitlines()) + "\n")["tiers"]
        tier_names = format_list(tier["name"] for tier in tiers)
        matching_tiers = [
            tier for tier in tiers if (tier["name"] == tier_name if tier_name else tier["class"] == "IntervalTier")
        ]
        if not matching_tiers:
            description = f"tier {tier_name!r}" if tier_name else "interval tier"
            raise SedlmError(f"{path}: no {description}; pick one with `tier` from: {tier_names}")
        tier = matching_tiers[0]
        if not tier_name:
            log.info("Reading the TextGrid tier %r, of: %s. `tier` selects another.", tier["name"], tier_names)
        # An interval is (start, end, label), and a point is (time, label).
        events = [
            create_event(f"{path}, entry {number}", float(entry[0]), float(entry[-2]), entry[-1])
            for number, entry in enumerate(tier["entries"], 1)
        ]
        annotation = RecordingAnnotation(
            [event for event in events if event.label],
            unannotated_spans=[(0, float(tier["xmin"])), (float(tier["xmax"]), math.inf)],
        )
    return AnnotationFile(path, {"": annotation})
