"""Search spaces: YAML files that give a range or choices for any setting."""

import json
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from pydantic import Field, create_model, model_validator

from sedlm_keras.errors import SedlmError
from sedlm_keras.settings import Settings
from sedlm_keras.settings.loading import FIELDS, flatten_settings
from sedlm_keras.settings.schema import Positive, Section
from sedlm_keras.settings.yaml_files import (
    build_unknown_key_error,
    find_yaml,
    get_shipped_directory,
    read_yaml,
    validate_content,
)
from sedlm_keras.training.fine_tuning import INHERITED_KEYS


class Dimension(Section):
    """The domain of one setting: either `choices`, or a range from `min` to `max` with an optional `step` or `log`.

    `when` maps other settings to lists of values. The dimension is active only if each has one of its listed values.
    """

    choices: list[Any] = Field(default_factory=list)
    min: float | None = None
    max: float | None = None
    step: Positive | None = None
    log: bool = False
    when: dict[str, list[Any]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _validate_domain(self) -> Self:
        if self.choices and (self.min is not None or self.max is not None):
            raise ValueError("give either choices, or min and max")
        if not self.choices and (self.min is None or self.max is None or self.min >= self.max):
            raise ValueError("give choices, or a min below a max")
        if self.log and (self.step or self.min is None or self.min <= 0):
            raise ValueError("a log scale needs a min above 0, and takes no step")
        return self

    @property
    def bounds(self) -> tuple[float, float]:
        """`min` and `max`, for a dimension without `choices`."""
        assert self.min is not None and self.max is not None
        return self.min, self.max

    @property
    def encoded_choices(self) -> list[str]:
        return [_encode_choice(value) for value in self.choices]


def _encode_choice(value: Any) -> str:
    """KerasTuner's choices must be scalars of one type, so each is encoded as a string, which TensorBoard displays."""
    return value if isinstance(value, str) else json.dumps(value)


class SearchSpace:
    """A validated search space. Each dimension is widened to include the untuned value, which the first trial uses.

    Args:
        source: A YAML file, or the name of a bundled space. None selects the bundled space that is named after
            `base_settings.method`, or else "default".
        base_settings: The resolved, untuned settings.
    """

    def __init__(self, source: str | Path | None, base_settings: Settings) -> None:
        method_space_path = get_shipped_directory("tuning") / f"{base_settings.method}.yaml"
        source = source or (method_space_path if method_space_path.is_file() else "default")
        self.path = find_yaml(source, "tuning")
        self.base_values = flatten_settings(base_settings.model_dump())
        self.dimensions: dict[str, Dimension] = {}
        for key, content in read_yaml(self.path).items():
            if key not in FIELDS:
                raise build_unknown_key_error(key, Settings, self.path)
            if key.startswith(("data.", "scoring.")):
                raise SedlmError(f"{self.path}: {key} changes what is scored, so trials could not be compared")
            dimension = validate_content(Dimension, content, f"{self.path}: {key}")
            if not (base_settings.training.start_from and key in INHERITED_KEYS):
                update = {"when": self._encode_conditions(key, dimension)} | self._widen_domain(key, dimension)
                self.dimensions[key] = dimension.model_copy(update=update)
        if not self.dimensions:
            raise SedlmError(f"{self.path}: names no setting to search")

    def _parse_value(self, key: str, value: Any) -> Any:
        """Validates `value` as the setting `key` alone. A conflict with other settings fails only its trial."""
        field = FIELDS[key]
        definition: dict[str, Any] = {key: (field.annotation, field)}
        model = create_model("Value", __base__=Section, **definition)
        return getattr(validate_content(model, {key: value}, self.path), key)

    def _encode_conditions(self, key: str, dimension: Dimension) -> dict[str, list[str]]:
        conditions: dict[str, list[str]] = {}
        for parent_key, values in dimension.when.items():
            parent = self.dimensions.get(parent_key)
            choices = [_encode_choice(self._parse_value(parent_key, value)) for value in values] if parent else []
            if not (parent and choices and set(choices) <= set(parent.encoded_choices)):
                raise SedlmError(
                    f"{self.path}: {key} depends on {parent_key}, which must be declared before it with those choices"
                )
            conditions[parent_key] = choices
        return conditions

    def _widen_domain(self, key: str, dimension: Dimension) -> dict[str, Any]:
        """Returns the dimension's `choices`, or its `min` and `max`, in the setting's type and with the base value."""
        base_value = self.base_values[key]
        if dimension.choices:
            values = [base_value, *(self._parse_value(key, value) for value in dimension.choices)]
            return {"choices": list({_encode_choice(value): value for value in values}.values())}
        bounds = [self._parse_value(key, bound) for bound in dimension.bounds]
        values = bounds if base_value is None else [*bounds, base_value]
        if not all(isinstance(value, int | float) for value in values):
            raise SedlmError(f"{self.path}: {key} is not numeric, so it needs choices")
        if dimension.log and min(values) <= 0:
            values = bounds
        return {"min": min(values), "max": max(values)}

    def declare_hyperparameters(self, hp: Any) -> None:
        """Adds the dimensions to `hp`, a `keras_tuner.HyperParameters`, with the base values as defaults."""
        for key, dimension in self.dimensions.items():
            with ExitStack() as scopes:
                for parent_key, values in dimension.when.items():
                    scopes.enter_context(hp.conditional_scope(parent_key, values))
                if dimension.choices:
                    hp.Choice(key, dimension.encoded_choices, ordered=False)
                else:
                    _declare_range(hp, key, dimension, self.base_values[key])

    def decode_overrides(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Converts a trial's hyperparameter `values` to settings overrides, omitting the inactive dimensions."""
        overrides: dict[str, Any] = {}
        for key, dimension in self.dimensions.items():
            conditions = dimension.when.items()
            is_active = all(parent in overrides and values[parent] in allowed for parent, allowed in conditions)
            if is_active and key in values:
                choice_by_encoding = dict(zip(dimension.encoded_choices, dimension.choices, strict=True))
                overrides[key] = choice_by_encoding.get(values[key], values[key])
        return overrides

    def get_fingerprint(self) -> dict[str, Any]:
        """Returns the manifest entries that must be unchanged for a search to resume."""
        return {f"space ({key})": json.dumps(dict(dimension)) for key, dimension in self.dimensions.items()}


def _declare_range(hp: Any, key: str, dimension: Dimension, base_value: float | None) -> None:
    minimum, maximum = dimension.bounds
    is_integer = isinstance(minimum, int)
    declare_range = hp.Int if is_integer else hp.Float
    default = base_value if base_value is not None and minimum <= base_value <= maximum else minimum
    step = int(dimension.step) if dimension.step and is_integer else dimension.step
    declare_range(key, minimum, maximum, step=step, sampling="log" if dimension.log else "linear", default=default)
