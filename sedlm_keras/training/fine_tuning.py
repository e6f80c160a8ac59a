"""Fine-tuning: a run inherits another run's front end, architecture and weights."""

import logging
import math
from pathlib import Path
from typing import TYPE_CHECKING

from sedlm_keras.errors import SedlmError
from sedlm_keras.runs.run import Run
from sedlm_keras.settings import Settings, apply_overrides
from sedlm_keras.settings.loading import FIELDS, flatten_settings

if TYPE_CHECKING:
    from sedlm_keras.models.network import Network

logger = logging.getLogger(__name__)

ARCHITECTURE_NAMES = (
    "channels",
    "pools",
    "kernel_size",
    "context_units",
    "rnn_units",
    "causal",
    "memory",
    "direct_path",
)
INHERITED_KEYS = [key for key in FIELDS if key.startswith("features.")] + [
    f"network.{name}" for name in ARCHITECTURE_NAMES
]
# The data and the use case determine these, so even their defaults must equal the source run's values.
STRICT_KEYS = ("features.ready_made", "network.causal")


def inherit_settings(settings: Settings) -> Settings:
    """An inherited key at its default takes the value of `training.start_from`'s run. Any other value must equal it."""
    if not (source := settings.training.start_from):
        return settings
    source_settings = Run(Path(source)).read_settings()
    for method_settings in (source_settings, settings):
        if not method_settings.method_spec.is_neural:
            raise SedlmError(
                f"{source}: cannot be fine-tuned, since the method {method_settings.method} has no network"
            )
    defaults = flatten_settings(Settings().model_dump())
    requested = flatten_settings(settings.model_dump())
    stored = flatten_settings(source_settings.model_dump())
    for key in INHERITED_KEYS:
        if requested[key] != stored[key] and (key in STRICT_KEYS or requested[key] != defaults[key]):
            raise SedlmError(f"{source}: cannot be fine-tuned, since its {key} is {stored[key]}, not {requested[key]}")
    overrides = {key: stored[key] for key in INHERITED_KEYS}
    if settings.method == "sedlm" and settings.network.members is None:
        overrides["network.members"] = source_settings.network.members
    return apply_overrides(settings, overrides, source)


def inherit_weights(network: "Network", source: Run, labels: list[str]) -> None:
    """Assigns every weight that `source` has too, except the head's if its `labels` differ."""
    arrays = source.read_weights()
    paths = set(arrays)
    if source.read_postprocessor().labels != labels:
        paths -= {weight.path for weight in network.head_weights}
    weights = [weight for weight in network.weights if weight.path in paths]
    for weight in weights:
        weight.assign(arrays[weight.path])
    fraction = sum(math.prod(weight.shape) for weight in weights) / network.count_params()
    logger.info("Fine-tuning %s, which provides %.0f%% of the weights.", source.directory, 100 * fraction)
