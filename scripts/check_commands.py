"""Runs every command of an installed wheel on generated audio, in the working directory, and checks its output.

scripts/check_wheel.sh starts it. Arguments name the checks to run, such as `inspect`; the default is all of them.
"""

import csv
import importlib.util
import json
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import numpy as np
import onnxruntime
import soundfile

import sedlm_keras

SAMPLE_RATE = 8000
HZ_BY_LABEL = {"low": 400, "high": 2000}
TASKS = ("north", "south")
CLIPS_PER_LABEL = 8
COMMAND_TIMEOUT_SECONDS = 600
SCENES = "synthetic/scenes.tsv"
TINY_SETTINGS = {
    "features.bands": 32,
    "network.channels": [8],
    "network.pools": [8],
    "network.context_units": 0,
    "network.rnn_units": 16,
    "network.members": 1,
    "training.sequence_frames": 48,
    "training.batch_size": 16,
    "training.epochs": 2,
    "training.steps_per_epoch": 60,
    "training.learning_rate": 0.01,
}


def run_sedlm(*arguments: object) -> str:
    """Runs the installed `sedlm` executable, and returns its standard output."""
    command = [str(Path(sysconfig.get_path("scripts"), "sedlm")), *map(str, arguments)]
    process = subprocess.run(command, capture_output=True, text=True, timeout=COMMAND_TIMEOUT_SECONDS)
    assert process.returncode == 0, f"{command} exited with status {process.returncode}:\n{process.stderr}"
    return process.stdout


def parse_table(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(text.splitlines(), delimiter="\t"))


def write_clips() -> None:
    """Writes tones to clips/TASK/LABEL/, and their table to clips.tsv."""
    rng = np.random.default_rng(0)
    rows = ["filename\tlabel\ttask"]
    for task in TASKS:
        for label, hz in HZ_BY_LABEL.items():
            Path("clips", task, label).mkdir(parents=True)
            for index in range(CLIPS_PER_LABEL):
                times = np.arange(rng.uniform(0.4, 0.7) * SAMPLE_RATE) / SAMPLE_RATE
                path = Path("clips", task, label, f"{index}.wav")
                soundfile.write(path, 0.3 * np.sin(2 * np.pi * hz * rng.uniform(0.97, 1.03) * times), SAMPLE_RATE)
                rows.append(f"{path}\t{label}\t{task}")
    Path("clips.tsv").write_text("\n".join(rows) + "\n")


def check_environment() -> None:
    package_path = Path(sedlm_keras.__file__).resolve()
    assert package_path.is_relative_to(Path(sysconfig.get_path("purelib")).resolve()), f"imported {package_path}"
    assert not package_path.is_relative_to(Path(__file__).resolve().parents[1]), f"imported {package_path}"
    assert importlib.util.find_spec("pkg_resources") is None, "setuptools is not the newest: it has pkg_resources"


def check_synthesize() -> None:
    table_path = Path(run_sedlm("synthesize", "clips/north", "--out", "synthetic", "--minutes", 2).strip())
    assert {row["event_label"] for row in parse_table(table_path.read_text())} >= set(HZ_BY_LABEL)
    assert table_path.samefile(SCENES)


def check_inspect() -> None:
    summary = json.loads(run_sedlm("inspect", SCENES, "--json"))
    assert summary["labels"] == sorted(HZ_BY_LABEL)
    assert summary["events"] == sum(bool(row["event_label"]) for row in parse_table(Path(SCENES).read_text()))


def check_score() -> None:
    header = "filename\tonset\toffset\tevent_label\n"
    Path("reference.tsv").write_text(header + "a.wav\t0\t1\tlow\na.wav\t2\t3\thigh\n")
    Path("estimate.tsv").write_text(header + "a.wav\t0.1\t1\tlow\na.wav\t4\t5\thigh\n")
    scores = json.loads(run_sedlm("score", "reference.tsv", "estimate.tsv", "--json"))
    assert scores["event_f1"] == scores["segment_f1"] == 0.5


def check_train() -> None:
    flags = [argument for key, value in TINY_SETTINGS.items() for argument in ("--set", f"{key}={value}")]
    run_sedlm("train", SCENES, "--out", "run", *flags)
    assert json.loads(Path("run/scores.json").read_text())["segment_f1"] > 0.7
    assert "<img" in Path("run/report.html").read_text(encoding="utf-8")


def check_detect() -> None:
    run_sedlm("detect", "run", "synthetic/scenes", "--out", "detections.tsv")
    assert json.loads(run_sedlm("score", SCENES, "detections.tsv", "--json"))["segment_f1"] > 0.7


def check_summarize() -> None:
    run_sedlm("detect", "run", "synthetic/scenes", "--out", "survey.parquet", "--workers", 2)
    totals = json.loads(run_sedlm("summarize", "survey.parquet", "--out", "summary", "--json"))
    assert totals["event_count"] == sum(
        bool(row["event_label"]) for row in parse_table(Path("detections.tsv").read_text())
    )
    assert "high" in Path("summary/summary.html").read_text(encoding="utf-8")


def check_evaluate() -> None:
    scores = json.loads(run_sedlm("evaluate", "run", SCENES, "--json"))
    assert scores["segment_f1"] > 0.7
    assert scores["psds2"] > 0.3


def check_export() -> None:
    run_sedlm("export", "run", "--format", "onnx", "--out", "exported")
    metadata = json.loads(Path("exported/metadata.json").read_text())
    waveform = np.random.default_rng(0).normal(0, 0.1, (1, 2 * metadata["sample_rate"])).astype("float32")
    probabilities = onnxruntime.InferenceSession("exported/model.onnx").run(None, {"waveform": waveform})[0]
    assert probabilities.shape[-1] == len(HZ_BY_LABEL)
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    assert run_sedlm("detect", "exported", "synthetic/scenes") == run_sedlm("detect", "run", "synthetic/scenes")


def check_tune() -> None:
    run_sedlm(
        "tune", SCENES, "--out", "search", "--settings", "nmf", "--tuner", "random", "--max-trials", 2, "--workers", 2
    )
    trials = parse_table(Path("search/results.tsv").read_text())
    assert len(trials) == 2
    assert all(float(trial["mean_f1"]) > 0 for trial in trials)
    assert Path("search/best.yaml").is_file()


def check_lifelong() -> None:
    for task in TASKS:
        run_sedlm("lifelong", "add", "learner", Path("clips", task), "--task", task, "--trees", 10)
    rows = parse_table(run_sedlm("lifelong", "predict", "learner", "clips/north/high", "--task", "south"))
    assert [row["label"] for row in rows] == ["high"] * CLIPS_PER_LABEL
    flags = ["--out", "experiment", "--repetitions", 1, "--trees", 10, "--json"]
    assert json.loads(run_sedlm("lifelong", "experiment", "clips.tsv", *flags))["final_accuracy"] > 0.7
    assert Path("experiment/transfer.png").is_file()


def check_demo() -> None:
    assert "F1" in run_sedlm("demo", "--out", "demo", "--max-minutes", 2)
    assert "<img" in Path("demo/report.html").read_text(encoding="utf-8")


# In order: a check may read what an earlier one wrote.
CHECKS = (
    check_synthesize,
    check_inspect,
    check_score,
    check_train,
    check_detect,
    check_summarize,
    check_evaluate,
    check_export,
    check_tune,
    check_lifelong,
    check_demo,
)


def main() -> None:
    check_environment()
    write_clips()
    # A user's file must not shadow a module, in a command or in its subprocesses.
    Path("random.py").write_text("raise SystemExit('imported random.py from the working directory')\n")
    checks_by_name = {check.__name__.removeprefix("check_"): check for check in CHECKS}
    for name in sys.argv[1:] or checks_by_name:
        start_time = time.monotonic()
        checks_by_name[name]()
        print(f"{name}: passed in {time.monotonic() - start_time:.0f} s", flush=True)


if __name__ == "__main__":
    main()
