"""`sedlm inspect`."""

from typing import Any

import sedlm_keras
from sedlm_keras.cli import options
from sedlm_keras.cli.printing import print_json, print_table
from sedlm_keras.console import stdout_console


def run_inspect_command(
    data: options.Data,
    assignments: options.Assignments = None,
    label_column: options.LabelColumn = None,
    tier: options.Tier = None,
    as_json: options.AsJson = False,
) -> None:
    """Show the recordings and labels that annotations contain.

    \b
    Example:
      sedlm inspect selections.txt --label-column Species
    """
    print_result = print_json if as_json else _print_summary
    print_result(sedlm_keras.inspect(data, overrides=options.build_overrides(assignments, label_column, tier)))


def _print_summary(summary: dict[str, Any]) -> None:
    for name, value in summary.items():
        if name != "classes":
            stdout_console.print(f"{name.replace('_', ' ')}: {len(value) if name == 'labels' else value}")
    rows = [[label, totals["events"], totals["seconds"]] for label, totals in summary["classes"].items()]
    print_table(["label", "events", "seconds"], rows)
