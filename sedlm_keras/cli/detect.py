"""`sedlm detect`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import sedlm_keras
from sedlm_keras.cli import options
from sedlm_keras.errors import SedlmError


def run_detect_command(
    run: options.RunOrExport,
    audio: Annotated[
        list[Path], Argument(help="Give audio files or directories, or - for 16-bit mono PCM on standard input.")
    ],
    out: Annotated[
        Path | None,
        Option(help="Write to this file, not to standard output. Several Audacity or Raven files need a directory."),
    ] = None,
    output_format: Annotated[
        str | None,
        Option(
            "--format",
            help="Write dcase (the default), survey, audacity, raven or json. A survey table is CSV, TSV or Parquet, "
            "and has sites, clock times, confidences and frequency bounds.",
        ),
    ] = None,
    min_confidence: options.MinConfidence = None,
    thresholds: options.Thresholds = None,
    sensitivity: options.Sensitivity = 0.5,
    channel: Annotated[
        str,
        Option(metavar="mix|each|N", help="Detect in the mix of the channels, in each, or in channel N, from 1."),
    ] = "mix",
    clips: Annotated[
        Path | None, Option(metavar="DIR", help="Save each event's sound in this directory, by label.")
    ] = None,
    scores: Annotated[
        Path | None, Option(metavar="DIR", help="Save frame scores in this directory, for sed_scores_eval.")
    ] = None,
    plot: Annotated[Path | None, Option(metavar="IMAGE", help="Plot one recording with its events.")] = None,
    workers: Annotated[
        int | None, Option(metavar="N", help="Use this many local processes. By default, a large archive gets up to 8.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Use this Dask cluster, whose workers must see the same files.")
    ] = None,
    sample_rate: Annotated[
        int | None, Option("--rate", metavar="HZ", help="Read standard input at this sample rate.")
    ] = None,
    overwrite: options.OverwriteFiles = False,
    backend: options.Backend = None,
) -> None:
    """Detect the events in recordings or in a live stream.

    An unreadable file is reported, and the others are written. With --out, repeating a command that was interrupted or
    had such failures processes only the remaining files.

    \b
    Example:
      sedlm detect runs/mine recordings --out events.tsv
      sedlm detect runs/mine archive --format survey --out survey.csv --min-confidence 0.8 --clips clips
    """
    if Path("-") in audio:
        has_file_options = len(audio) > 1 or any((out, clips, scores, plot, workers, scheduler, channel != "mix"))
        if not sample_rate or has_file_options or output_format not in (None, "dcase"):
            raise SedlmError("a live stream needs --rate, and prints a DCASE table: it takes no other input or output")
        from sedlm_keras.annotations.thresholds import create_confidence_filter
        from sedlm_keras.inference.live_input import print_live_events

        confidence_filter = create_confidence_filter(min_confidence, thresholds)
        pcm_input: Any = sys.stdin.buffer
        print_live_events(sedlm_keras.load(run), pcm_input, sys.stdout, sample_rate, sensitivity, confidence_filter)
        return
    selected_channel: Any = int(channel) if channel.isdecimal() else channel.lower()
    summary = sedlm_keras.detect_files(
        run,
        audio,
        out,
        format=output_format,
        min_confidence=min_confidence,
        thresholds=thresholds,
        sensitivity=sensitivity,
        channel=selected_channel,
        clips=clips,
        scores=scores,
        plot=plot,
        workers="auto" if workers is None else workers,
        scheduler=scheduler,
        overwrite=overwrite,
    )
    if summary.errors:
        raise Exit(2)
