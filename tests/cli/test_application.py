import shlex
from importlib.metadata import version

import pytest
from typer.main import get_command

from sedlm_keras.cli import app
from sedlm_keras.cli.flag_names import list_flags, parameters_to_flags

COMMAND_NAMES = [[name] for name in get_command(app).commands if name != "lifelong"]
COMMAND_NAMES += [["lifelong", name] for name in get_command(app).commands["lifelong"].commands]


def test_version_prints_the_installed_version(sedlm):
    assert sedlm("--version") == (0, f"sedlm {version('sedlm-keras')}\n", "")


@pytest.mark.parametrize("names", COMMAND_NAMES, ids=" ".join)
def test_help_has_an_example_that_parses(sedlm, names):
    example = shlex.split(sedlm(*names, "--help")[1].partition("Example:\n")[2].splitlines()[0])
    command = get_command(app)
    for name in names:
        command = command.commands[name]
    assert example[: len(names) + 1] == ["sedlm", *names]
    assert command.make_context(names[-1], example[len(names) + 1 :]).params
    assert all(parameter.help.endswith(".") for parameter in command.params)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("pick one with `label_column`", "pick one with --label-column"),
        ("pass `overwrite=True` or another `out`", "pass --overwrite or another --out"),
        ("use `settings='ctc'` or `start_from`", "use --settings ctc or --from"),
        ("`repetitions` must be positive", "--repetitions must be positive"),
        ("`hop_seconds`, `train` and `key: value`", "`hop_seconds`, `train` and `key: value`"),
    ],
)
def test_only_parameters_with_a_flag_are_converted(message, expected):
    assert parameters_to_flags(message, list_flags(app)) == expected


def test_library_errors_are_printed_with_flags(sedlm, tmp_path):
    result = sedlm("train", tmp_path, "--out", tmp_path / "run", "--max-minutes", 0)
    assert result == (2, "", "error: --max-minutes must be finite and above 0; received 0.0\n")
