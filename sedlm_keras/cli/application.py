"""The Typer application, with its subcommands and `--version`."""

from typing import Annotated

from typer import Exit, Option, Typer

from sedlm_keras.cli import demo, detect, evaluate, export, inspect, lifelong, score, summarize, synthesize, train, tune

app = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command("demo")(demo.run_demo_command)
app.command("train")(train.run_train_command)
app.command("detect")(detect.run_detect_command)
app.command("evaluate")(evaluate.run_evaluate_command)
app.command("score")(score.run_score_command)
app.command("summarize")(summarize.run_summarize_command)
app.command("inspect")(inspect.run_inspect_command)
app.command("tune")(tune.run_tune_command)
app.command("export")(export.run_export_command)
app.command("synthesize")(synthesize.run_synthesize_command)
app.add_typer(lifelong.app, name="lifelong")


def _print_version(requested: bool) -> None:
    if requested:
        from importlib.metadata import version

        print(f"sedlm {version('sedlm-keras')}")
        raise Exit


@app.callback()
def parse_global_options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Detect sound events in your own recordings: which sounds occur, and from when to when.

    \b
    Example:
      sedlm train train.tsv --out runs/mine --max-minutes 5
      sedlm detect runs/mine recordings --out events.tsv
    """
