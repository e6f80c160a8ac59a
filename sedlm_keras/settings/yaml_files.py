"""YAML for settings: plain data of bounded size, with every scalar left as a string for the schema to parse.

So the labels `01` and `no` stay strings, and `1e-3` is a number where the schema expects one.
"""

from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from sedlm_keras.errors import SedlmError, find_nearest_name, format_list
from sedlm_keras.files import read_text

MAX_BYTES = 1_000_000
MAX_DEPTH = 16
MAX_VALUE_COUNT = 50_000
Schema = TypeVar("Schema", bound=BaseModel)


def parse_yaml(text: str, source: object) -> Any:
    value_counter = iter(range(MAX_VALUE_COUNT))

    def convert_node(node: yaml.Node, depth: int) -> Any:
        location = f"{source}, line {node.start_mark.line + 1}"
        if depth > MAX_DEPTH or next(value_counter, None) is None:
            raise SedlmError(
                f"{location}: over the limit of {MAX_DEPTH} levels of nesting or {MAX_VALUE_COUNT:,} values"
            )
        if isinstance(node, yaml.SequenceNode):
            return [convert_node(item, depth + 1) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            keys = [str(key.value) for key, _ in node.value]
            if len(set(keys)) < len(keys):
                raise SedlmError(f"{location}: the key {max(keys, key=keys.count)!r} is given twice")
            return {key: convert_node(value, depth + 1) for key, (_, value) in zip(keys, node.value, strict=True)}
        return None if node.tag.endswith(":null") else node.value

    try:
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        location = f"{source}, line {mark.line + 1}" if mark else source
        raise SedlmError(f"{location}: not valid YAML: {getattr(error, 'problem', error)}") from error
    except RecursionError as error:
        raise SedlmError(f"{source}: over the limit of {MAX_DEPTH} levels of nesting") from error
    return convert_node(root, 0) if root else None


def read_yaml(path: Path) -> dict[str, Any]:
    content = parse_yaml(read_text(path, max_bytes=MAX_BYTES), path) or {}
    if not isinstance(content, dict):
        raise SedlmError(f"{path}: expected lines of `key: value`")
    return content


def format_yaml(content: Any) -> str:
    return yaml.safe_dump(content, sort_keys=False, allow_unicode=True)


def get_shipped_directory(name: str) -> Path:
    """Returns the directory `settings` or `tuning`, in the wheel or in a checkout."""
    package = Path(__file__).parents[1]
    return package / "shipped" / name if (package / "shipped").is_dir() else package.parent / name


def find_yaml(name: str | Path, directory_name: str) -> Path:
    """Returns the file `name`, or the file of that name in a shipped directory."""
    directory = get_shipped_directory(directory_name)
    for path in (Path(name), directory / f"{name}.yaml", directory / name):
        if path.is_file():
            return path
    names = sorted(path.stem for path in directory.glob("*.yaml"))
    raise SedlmError(
        f"{name}: no such file, and none of {format_list(names, 20)}; nearest is {find_nearest_name(str(name), names)}"
    )


def list_fields(schema: type[BaseModel]) -> dict[str, FieldInfo]:
    """Returns the definition of every leaf field by its dotted key."""
    fields: dict[str, FieldInfo] = {}
    for name, field in schema.model_fields.items():
        key = field.alias or name
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            fields |= {f"{key}.{leaf_key}": leaf for leaf_key, leaf in list_fields(field.annotation).items()}
        else:
            fields[key] = field
    return fields


def build_unknown_key_error(key: str, schema: type[BaseModel], source: object) -> SedlmError:
    keys = list_fields(schema)
    same_name_keys = [valid_key for valid_key in keys if valid_key.rpartition(".")[2] == key.rpartition(".")[2]]
    suggestion = find_nearest_name(key, same_name_keys or keys)
    return SedlmError(f"{source}: unknown key {key!r}; the nearest valid key is {suggestion!r}")


def validate_content(schema: type[Schema], content: Any, source: object) -> Schema:
    try:
        return schema.model_validate(content)
    except ValidationError as error:
        first_error = min(error.errors(), key=lambda details: details["type"] != "extra_forbidden")
        key = ".".join(map(str, first_error["loc"]))
        if first_error["type"] == "extra_forbidden":
            raise build_unknown_key_error(key, schema, source) from error
        cause = first_error["msg"].removeprefix("Value error, ")
        received = (
            "" if first_error["type"] in ("value_error", "missing") else f"; received {first_error['input']!r:.100}"
        )
        raise SedlmError(f"{source}: {key}{key and ': '}{cause}{received}") from error
