"""Stores a tiny example of everything that users keep, with its expected results, as a format version's fixture.

    KERAS_BACKEND=torch python -m scripts.store_fixtures tests/stored_runs/format_N

Run it once for each new format version. It uses the public API only, so that it also runs on an earlier release.
"""

import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import sedlm_keras
from tests.stored_runs import inputs

# Large, and not read when a run is opened.
SKIPPED_FILES = shutil.ignore_patterns("*.html", "events.out.*", "*.log", ".*")


def describe_results(detector: "sedlm_keras.Detector") -> dict[str, list]:
    probe = inputs.generate_probe()
    return {
        "events": [[event.onset, event.offset, event.label, event.confidence] for event in detector.detect(probe)],
        "probabilities": np.round(detector.probabilities(probe)[::8].astype(float), 4).tolist(),
    }


def store_fixtures(work_directory: Path, output_directory: Path) -> None:
    train, validation = inputs.write_tables(work_directory)
    expected = {}
    for name, (preset, overrides) in inputs.RUNS.items():
        detector = sedlm_keras.train(train, validation, out=work_directory / name, settings=preset, overrides=overrides)
        expected[name] = describe_results(detector)

    preset, overrides = inputs.RUNS["nmf"]
    search = work_directory / "search"
    sedlm_keras.tune(train, validation, out=search, settings=preset, overrides=overrides, tuner="random", max_trials=2)
    expected["search"] = describe_results(sedlm_keras.load(search / "best"))

    learner = sedlm_keras.LifelongClassifier("synn", sample_rate=inputs.SAMPLE_RATE)
    learner.add_task(*inputs.generate_clips(0), "marsh").add_task(*inputs.generate_clips(1), "wood")
    learner.save(work_directory / "synn")
    expected["synn"] = {"probabilities": learner.predict_proba(inputs.generate_clips(2)[0], "marsh").tolist()}

    for name in expected:
        shutil.copytree(work_directory / name, output_directory / name, ignore=SKIPPED_FILES)
    sedlm_keras.export(work_directory / "order", work_directory / "export")
    shutil.copy(work_directory / "export/metadata.json", output_directory / "export_metadata.json")
    (output_directory / "expected_results.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    with TemporaryDirectory() as directory:
        store_fixtures(Path(directory), Path(sys.argv[1]))
