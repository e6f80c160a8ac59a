import json
import pickle

import numpy as np
import pytest

import sedlm_keras
from tests.support import MINIMAL_SETTINGS, format_set_flags


def test_each_fold_tests_its_share_of_the_recordings(sedlm, scenes, tmp_path):
    status, output, _ = sedlm("train", scenes / "train.tsv", "--folds", 2, "--out", tmp_path, "--settings", "nmf")
    summary = json.loads((tmp_path / "scores.json").read_text())
    folds = summary["folds"].values()
    assert status == 0
    assert "standard deviation" in output
    assert [fold["recordings"] for fold in folds] == [4, 4]
    assert summary["mean"]["frame_f1"] == pytest.approx(np.mean([fold["frame_f1"] for fold in folds]), abs=1e-6)


def write_original_features(root, class_count):
    rng = np.random.default_rng(0)
    for name, width in (("input_features", 40), ("target_values", class_count)):
        arrays = (rng.random((5, 30, width)) > 0.7).astype("float32")
        for split in ("training", "validation", "testing"):
            (root / "synthetic" / split).mkdir(parents=True, exist_ok=True)
            np.save(root / "synthetic" / split / f"{name}.npy", arrays)
        for fold in range(1, 5):
            directory = root / f"real_life_2016/home/fold_{fold}"
            directory.mkdir(parents=True, exist_ok=True)
            (directory / f"train_{name}.p").write_bytes(pickle.dumps(list(arrays)))
            (directory / f"test_{name}.p").write_bytes(pickle.dumps([arrays[0, :7], arrays[1]]))


@pytest.mark.any_backend
@pytest.mark.parametrize(
    ("preset", "class_count", "fold_count", "validation_count"),
    [("tut_2016_home", 11, 4, 1), ("tut_synthetic_2016", 16, 1, 5)],
)
def test_original_experiment_runs_its_folds(
    sedlm, tmp_path, monkeypatch, preset, class_count, fold_count, validation_count
):
    write_original_features(tmp_path / "data", class_count)
    monkeypatch.chdir(tmp_path)
    overrides = {key: value for key, value in MINIMAL_SETTINGS.items() if key != "features.bands"}
    assert sedlm("train", "--config-file", preset, "--baseline", *format_set_flags(overrides))[0] == 0
    directory = tmp_path / f"runs/{preset}_baseline"
    assert len(json.loads((directory / "scores.json").read_text())["folds"]) == fold_count
    assert json.loads((directory / "fold_1/scores.json").read_text())["recordings"] == validation_count
    assert sedlm_keras.load(directory / "fold_1").settings.network.feedback == "none"
