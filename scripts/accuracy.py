"""Trains on each data set with several seeds, and prints the mean and the range of the test scores.

DATA has a directory for each data set, with train.tsv, validation.tsv and test.tsv. By default all six of
`DEFAULT_DATASETS` are run. Finished runs are reused. With `--set training.epochs=N` there is no time limit.

False positives are the detections in audio that holds none of a run's classes, and that no run is trained on:
DATA/clips/outdoor, and the validation audio of the other data sets among field, finch and office.

    python scripts/accuracy.py DATA
    python scripts/accuracy.py DATA office:0.2 --set network.feedback=none
"""

import argparse
import json
import statistics
from pathlib import Path

import pandas as pd
from measuring import measure_sedlm, print_header, print_row

DEFAULT_DATASETS = ["finch:0.01", "office:0.2", "field:0.2", "lungs:0.2", "drums:0.05", "mice:0.01"]
DISJOINT_DATASETS = ("field", "finch", "office")  # none of them holds a class of another, or of the outdoor clips
METRIC_NAMES = ("frame_error", "sequence_error", "segment_f1", "segment_er", "event_f1")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("datasets", nargs="*", metavar="NAME:COLLAR", default=DEFAULT_DATASETS)
    parser.add_argument("--out", type=Path, default=Path("runs/accuracy"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--settings", default="default")
    parser.add_argument("--set", action="append", default=[], dest="assignments", metavar="KEY=VALUE")
    parser.add_argument("--share", type=float, default=1, help="train on this leading fraction of the recordings")
    parser.add_argument("--order-alone", action="store_true", help="train without the annotations' times")
    return parser.parse_args()


def write_reduced_table(source: Path, destination: Path, options: argparse.Namespace) -> Path:
    """Applies `--share` and `--order-alone` to the table at `source`."""
    rows = pd.read_csv(source, sep="\t", dtype=str, keep_default_na=False)
    filenames = rows.filename.unique()
    rows = rows[rows.filename.isin(filenames[: round(options.share * len(filenames))])]
    rows = rows.assign(filename=[source.resolve().parent / filename for filename in rows.filename])
    destination.parent.mkdir(parents=True, exist_ok=True)
    rows.drop(columns=["onset", "offset"] if options.order_alone else []).to_csv(destination, sep="\t", index=False)
    return destination


def train_detector(name: str, seed: int, options: argparse.Namespace) -> Path:
    """Returns the directory of the finished run."""
    variants = [f"share={options.share}"] * (options.share < 1) + ["order"] * options.order_alone
    run = options.out / "_".join([name, options.settings, *options.assignments, *variants, str(seed)]).replace("/", "-")
    if not (run / "scores.json").exists():
        table = options.data / name / "train.tsv"
        flags = ["--validation", table.with_name("validation.tsv"), "--out", run, "--seed", seed]
        if variants:
            table = write_reduced_table(table, run.with_name(f"{run.name}.tsv"), options)
        overrides = dict(assignment.split("=", 1) for assignment in options.assignments)
        if "training.epochs" not in overrides:
            flags += ["--max-minutes", options.minutes]
        measurement = measure_sedlm("train", table, *flags, "--settings", options.settings, overrides=overrides)
        (run / "wall_seconds.txt").write_text(f"{measurement.seconds:.1f}\n")
    return run


def write_detections(run: Path, table_name: str, *audio: Path) -> Path:
    if not (run / table_name).exists():
        measure_sedlm("detect", run, *audio, "--out", run / table_name)
    return run / table_name


def score_test_split(run: Path, dataset: Path, collar: str) -> dict[str, float]:
    detections = write_detections(run, "test_detections.tsv", dataset / "test")
    return json.loads(measure_sedlm("score", dataset / "test.tsv", detections, "--collar", collar, "--json").output)


def count_false_positives(run: Path, dataset: Path) -> int:
    audio = [dataset.with_name(name) / "validation" for name in DISJOINT_DATASETS if name != dataset.name]
    detections = write_detections(run, "false_positives.tsv", dataset.with_name("clips") / "outdoor", *audio)
    return int(pd.read_csv(detections, sep="\t").onset.count())


def format_summary(values: list[float], digit_count: int) -> str:
    mean, low, high = (f"{function(values):.{digit_count}f}" for function in (statistics.mean, min, max))
    return f"{mean} ({low} to {high})"


def main() -> None:
    options = parse_options()
    print_header("data", *METRIC_NAMES, "false_positives")
    for argument in options.datasets:
        name, collar = argument.split(":")
        dataset = options.data / name
        runs = [train_detector(name, seed, options) for seed in options.seeds]
        scores = [score_test_split(run, dataset, collar) for run in runs]
        cells = [format_summary([run_scores[metric] for run_scores in scores], 4) for metric in METRIC_NAMES]
        counts = [count_false_positives(run, dataset) for run in runs] if name in DISJOINT_DATASETS else None
        print_row(name, *cells, format_summary(counts, 0) if counts else "")


if __name__ == "__main__":
    main()
