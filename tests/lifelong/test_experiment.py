import json
import shutil

import numpy as np

from sedlm_keras.lifelong.ensemble import TransformerEnsemble, sample_holdout_mask
from sedlm_keras.lifelong.experiment import run_repetition
from sedlm_keras.lifelong.transformer import LearnerConfig
from tests.lifelong.support import HZ_BY_TASK, generate_datasets


def test_stage_errors_match_an_incrementally_trained_ensemble():
    datasets = generate_datasets(3)
    result = run_repetition(datasets, LearnerConfig(trees=5, seed=4), repetition_index=1, shuffle=False)
    rng = np.random.default_rng([4, 1])
    test_masks = {name: sample_holdout_mask(labels, 0.45, rng) for name, (_, labels) in datasets.items()}
    ensemble = TransformerEnsemble(LearnerConfig(trees=5, seed=rng.integers(2**31)))
    test_spectrograms, test_labels = (array[test_masks["0"]] for array in datasets["0"])
    for stage, name in enumerate(datasets):
        ensemble.add_task(name, *(array[~test_masks[name]] for array in datasets[name]))
        predictions = np.unique(test_labels)[ensemble.compute_votes("0", test_spectrograms).mean(0).argmax(1)]
        assert result.stage_errors[0, stage] == np.mean(predictions != test_labels)
    assert result.test_clip_counts.tolist() == [54] * 3


def test_related_tasks_reduce_the_error():
    result = run_repetition(generate_datasets(3), LearnerConfig(trees=5, seed=4), repetition_index=1, shuffle=False)
    assert result.stage_errors[:, -1].mean() < result.single_task_errors.mean()


def test_command_writes_results_and_does_not_overwrite_them(sedlm, sites, tmp_path):
    clip_directory = tmp_path / "clips"
    output_directory = tmp_path / "out"
    clip_directory.mkdir()
    for path in sites.rglob("*.wav"):
        task, label = path.parts[-3:-1]
        shutil.copy(path, clip_directory / f"{label}_{task}_{path.name}")
    command = ("lifelong", "experiment", clip_directory, "--out", output_directory, "--features", "stft28", "--shuffle")
    summary = json.loads(sedlm(*command, "--repetitions", 2, "--json")[1])
    assert summary["tasks"] == sorted(HZ_BY_TASK)
    assert summary["final_accuracy"] > 0.9
    assert json.loads((output_directory / "results.json").read_text()) == summary
    assert {"transfer.png", "spectrograms.png"} < {path.name for path in output_directory.iterdir()}
    assert "--overwrite" in sedlm(*command)[2]
