"""Typed settings, and the YAML files that hold them."""

from sedlm_keras.settings.loading import SettingsSource, apply_overrides, load_settings
from sedlm_keras.settings.resolved import ResolvedSettings
from sedlm_keras.settings.schema import Settings

__all__ = ["ResolvedSettings", "Settings", "SettingsSource", "apply_overrides", "load_settings"]
