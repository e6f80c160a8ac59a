"""Conversion of the parameter names in library messages to command-line flags."""

import re
from collections.abc import Collection
from typing import Any

from typer import Typer
from typer.main import get_command

PARAMETER_PATTERN = re.compile(r"`(?P<name>[a-z_]+)(?:=(?P<value>[^`]+))?`")
IRREGULAR_FLAGS = {"start_from": "--from", "overrides": "--set", "random_state": "--seed"}


def list_flags(app: Typer) -> set[str]:
    """The flags of `app` and of all its subcommands."""
    flags: set[str] = set()
    commands: list[Any] = [get_command(app)]
    while commands:
        command = commands.pop()
        flags.update(name for parameter in command.params for name in parameter.opts if name.startswith("--"))
        commands.extend(getattr(command, "commands", {}).values())
    return flags


def parameters_to_flags(message: str, flags: Collection[str]) -> str:
    """Rewrites `name` as --name, `name=True` as --name and `name='value'` as --name value, for names in `flags`."""

    def replace_match(match: re.Match[str]) -> str:
        flag = IRREGULAR_FLAGS.get(match["name"], "--" + match["name"].replace("_", "-"))
        if flag not in flags:
            return match[0]
        return flag if match["value"] in (None, "True") else f"{flag} " + match["value"].strip("'\"")

    return PARAMETER_PATTERN.sub(replace_match, message)
