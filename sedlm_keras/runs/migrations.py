"""Upgrades of stored content to the current format version. They run in memory, and never change a file."""

from collections.abc import Callable
from typing import Any

from sedlm_keras.outputs.manifest import FORMAT_VERSION
from sedlm_keras.settings.methods import METHODS

FlatSettings = dict[str, Any]  # by dotted key

# Version 1 omits these keys, or stores null, for a run that was trained without them.
_VERSION_1_ABSENT_VALUES = {
    "network.members": 1,
    "decoding.boundary_gap_seconds": 0,
    "training.presence_weight": 0,
    "training.edge_weight": 0,
    "augmentation.distractor_share": 0,
    "augmentation.synthetic_negative_share": 0,
    "augmentation.warp_speed": 0,
    "augmentation.warp_bands": 0,
    "augmentation.foreground_db": 0,
    "augmentation.elsewhere_share": 0,
    "augmentation.mask_bands": 0,
    "augmentation.mask_frames": 0,
    "augmentation.contrast": 0,
}


def _migrate_settings_from_version_1(settings: FlatSettings) -> FlatSettings:
    """Version 2 stores every derived value, and `augmentation.recipe`, which has nothing left to derive here."""
    defaults: FlatSettings = {**_VERSION_1_ABSENT_VALUES, "augmentation.recipe": "none"}
    if method := METHODS.get(settings.get("method", "sedlm")):
        defaults["training.monitor"] = method.monitors[0]
    return settings | {key: value for key, value in defaults.items() if settings.get(key) is None}


# By the version that each one upgrades from.
SETTINGS_MIGRATIONS: dict[int, Callable[[FlatSettings], FlatSettings]] = {1: _migrate_settings_from_version_1}


def migrate_settings(settings: FlatSettings, format_version: int) -> FlatSettings:
    """Upgrades the content of a run's `settings.yaml`."""
    for version in range(format_version, FORMAT_VERSION):
        settings = SETTINGS_MIGRATIONS[version](settings)
    return settings
