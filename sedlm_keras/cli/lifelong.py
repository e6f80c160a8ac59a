"""`sedlm lifelong` and its subcommands."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import sedlm_keras
from sedlm_keras.cli import options
from sedlm_keras.cli.printing import exit_on_errors, print_json, print_table
from sedlm_keras.console import stderr_console, stdout_console

GROUP_HELP = """Classify clips, and learn new tasks without forgetting.

\b
Example:
  sedlm lifelong add learner marsh_clips --task marsh
"""
# Each column's title, and the summary's keys of its values and of their mean.
TRANSFER_COLUMNS = (
    ("accuracy alone", "single_task_accuracies", "single_task_accuracy"),
    ("after all", "final_accuracies", "final_accuracy"),
    ("forward", "forward_transfer", None),
    ("backward", "backward_transfer", None),
    ("efficiency", "transfer_efficiency", "mean_transfer_efficiency"),
)

app = Typer(help=GROUP_HELP, no_args_is_help=True)
LearnerDirectory = Annotated[Path, Argument(help="Give the learner's directory.", show_default=False)]
TaskName = Annotated[
    str, Option(metavar="NAME", help="Name the task, such as a speaker or a site.", show_default=False)
]
MethodName = Annotated[str | None, Option(help="Use synf (forests, the default) or synn (networks).")]
FeatureName = Annotated[str | None, Option(metavar="NAME", help="Use logmel (the default) or the published stft28.")]
TreeCount = Annotated[int | None, Option(help="Train this many trees with synf. The default is 40, or 10 with stft28.")]


@app.command("add")
def run_add_command(
    learner: LearnerDirectory,
    clips: Annotated[
        Path, Argument(help="Give a directory with a subdirectory of clips for each label.", show_default=False)
    ],
    task: TaskName,
    method: MethodName = None,
    features: FeatureName = None,
    trees: TreeCount = None,
    seed: options.Seed = None,
    backend: options.Backend = None,
) -> None:
    """Add a task to a learner, which is created if necessary.

    \b
    Example:
      sedlm lifelong add learner marsh_clips --task marsh
    """
    from sedlm_keras.lifelong.commands import add_task
    from sedlm_keras.outputs.guard import check_output_directory

    check_output_directory(learner, (), ())
    parameters = _omit_unset(method=method, features=features, trees=trees, random_state=seed)
    tasks = add_task(learner, clips, task, parameters).tasks_
    stdout_console.print(f"{learner}: added {task}, with {len(tasks[task])} labels, as task {len(tasks)}.")


@app.command("predict")
def run_predict_command(
    learner: LearnerDirectory,
    audio: Annotated[list[Path], Argument(help="Give clips, or directories of clips.", show_default=False)],
    task: TaskName,
    backend: options.Backend = None,
) -> None:
    """Print each clip's label and its probability.

    \b
    Example:
      sedlm lifelong predict learner new_clips --task marsh
    """
    from sedlm_keras.annotations.rows import format_table
    from sedlm_keras.lifelong.commands import predict_files

    rows, errors = predict_files(learner, audio, task)
    sys.stdout.write(format_table([("filename", "label", "probability"), *rows]))
    exit_on_errors(errors)


@app.command("experiment")
def run_experiment_command(
    tasks: Annotated[
        Path, Argument(help="Give a table of filename, label and task, or a directory of label_task_take.wav files.")
    ],
    out: options.OutputDirectory,
    method: MethodName = None,
    features: FeatureName = None,
    trees: TreeCount = None,
    repetitions: Annotated[int, Option(help="Average over this many random train and test splits.")] = 4,
    shuffle: Annotated[bool, Option("--shuffle", help="Use a random task order in each repetition.")] = False,
    seed: options.Seed = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    backend: options.Backend = None,
) -> None:
    """Measure forward and backward transfer between tasks.

    \b
    Example:
      sedlm lifelong experiment tasks.tsv --out experiment --shuffle
    """
    parameters = _omit_unset(method=method, features=features, trees=trees, seed=seed)
    summary = sedlm_keras.lifelong_experiment(
        tasks, out=out, repetitions=repetitions, shuffle=shuffle, overwrite=overwrite, **parameters
    )
    print_result = print_json if as_json else _print_transfer
    print_result(summary)
    stderr_console.print(f"Plots: {out / 'transfer.png'} and {out / 'spectrograms.png'}.")


def _omit_unset(**parameters: Any) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if value is not None}


def _print_transfer(summary: dict[str, Any]) -> None:
    columns = {"task": [*summary["tasks"], "mean"]}
    for title, values_key, mean_key in TRANSFER_COLUMNS:
        columns[title] = [*summary[values_key], summary[mean_key] if mean_key else None]
    print_table(list(columns), zip(*columns.values(), strict=True))
