"""Presets and settings files, with overrides."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from sedlm_keras.errors import SedlmError
from sedlm_keras.settings.original import OriginalSettings
from sedlm_keras.settings.schema import Settings
from sedlm_keras.settings.yaml_files import (
    build_unknown_key_error,
    find_yaml,
    list_fields,
    parse_yaml,
    read_yaml,
    validate_content,
)

SettingsSource = str | Path | Settings
FIELDS = list_fields(Settings)


def load_settings(source: SettingsSource = "default", overrides: Mapping[str, Any] | None = None) -> Settings:
    """Reads and validates settings.

    Args:
        source: A preset's name, a YAML file or a `Settings`. A file's `extends` key names its base preset or file.
        overrides: Values by dotted key, such as `{"training.epochs": 20}`. Default: none.
    """
    if isinstance(source, Settings):
        return apply_overrides(source, overrides or {})
    path = find_yaml(source, "settings")
    return apply_overrides(_read_settings(path, ()), overrides or {})


def _read_settings(path: Path, extended_by: tuple[Path, ...]) -> Settings:
    if path.resolve() in extended_by:
        raise SedlmError(f"{path}: extends itself")
    content = read_yaml(path)
    base = Settings()
    if "sed_model" in content:
        original = validate_content(OriginalSettings, content, path)
        return apply_overrides(load_settings("paper"), original.to_overrides(), path)
    if parent := content.pop("extends", None):
        sibling = path.parent / str(parent)
        base_path = sibling if sibling.is_file() else find_yaml(str(parent), "settings")
        base = _read_settings(base_path, (*extended_by, path.resolve()))
    return apply_overrides(base, flatten_settings(content), path)


def flatten_settings(content: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the values of nested sections under dotted keys."""
    flat: dict[str, Any] = {}
    for name, value in content.items():
        if isinstance(value, Mapping) and name not in FIELDS:
            flat |= {f"{name}.{key}": section_value for key, section_value in value.items()}
        elif value is not None or name not in Settings.model_fields:
            flat[name] = value
    return flat


def apply_overrides(settings: Settings, overrides: Mapping[str, Any], source: object = "settings") -> Settings:
    content = settings.model_dump()
    for key, value in flatten_settings(overrides).items():
        if key not in FIELDS:
            raise build_unknown_key_error(key, Settings, source)
        section, _, name = key.rpartition(".")
        (content[section] if section else content)[name] = value
    return validate_content(Settings, content, source)


def parse_overrides(assignments: Iterable[str]) -> dict[str, Any]:
    """Parses `key=value` strings."""
    overrides = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise SedlmError(f"an override must have the form key=value; received {assignment!r}")
        overrides[key.strip()] = parse_yaml(value, f"the override of {key}")
    return overrides
